"""R's .rds and .RData files. `r_files/make.R` wrote those that are read here."""

import gzip
import struct
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import unshuffle
from unshuffle import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file, read_sheets
from unshuffle.io._stream import opened

FILES = Path(__file__).with_name("r_files")
COUNTS = pd.DataFrame(
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 70_000, 11]],
    ["a", "b", "é"],
    ["ENSG1", "ENSG2", "ENSG3", "ENSG4"],
    float,
)
SHEET = {
    "sex": ["M", "", "F"],
    "age": ["50", "", "70"],
    "ill": ["True", "False", ""],
    "day": ["2020-02-28", "2020-02-29", "2020-03-01"],
}
PLAIN = "gzip bzip2 xz zstd version2 dgC dgR dgT frame tibble data_table sorted"
CLASSES = "summarized single_cell seurat4 seurat5 dge_list expression_set phyloseq"
WITH_SHEETS = [*(f"{name}.rds" for name in CLASSES.split()), "workspace.RData"]
HEADER = b"X\n" + struct.pack(">3i", 2, 0x40000, 0x20300)


def dense(frame):
    return pd.DataFrame(frame.to_numpy(), frame.index, frame.columns)


@pytest.mark.parametrize("name", [*(f"{name}.rds" for name in PLAIN.split()), *WITH_SHEETS])
def test_the_counts_come_back_however_they_were_held(name):
    pd.testing.assert_frame_equal(dense(unshuffle.read(FILES / name)), COUNTS)


@pytest.mark.parametrize("name", ["dgC.rds", "dgT.rds", "single_cell.rds", "seurat5.rds"])
def test_sparse_matrices_stay_sparse(name):
    assert read_file(FILES / name).values.nnz == 11


@pytest.mark.parametrize("name", ["gzip.rds", "dgC.rds", "summarized.rds"])
def test_the_other_way_round(name):
    dataset = read_file(FILES / name, Request(samples_in="rows"))
    pd.testing.assert_frame_equal(dense(dataset.frame()), COUNTS.T)
    assert not dataset.annotations


@pytest.mark.parametrize("name", WITH_SHEETS)
def test_the_sheet_beside_a_matrix_is_kept(name):
    (about,) = read_file(FILES / name).annotations
    np.testing.assert_array_equal(about["age"], [50, np.nan, 70])
    assert about["sex"].dropna().to_dict() == {"a": "M", "é": "F"}


@pytest.mark.parametrize("name", ["sheet.rds", "several.RData", "delayed.RData", *WITH_SHEETS])
def test_as_a_file_of_annotations(name):
    sheet = unshuffle.read_annotations(FILES / name, COUNTS.index)
    assert sheet.loc[COUNTS.index, list(SHEET)].to_dict("list") == SHEET


def test_layer_picks_among_several_objects():
    path = FILES / "several.RData"
    with pytest.raises(InputError, match=r"several matrices: halves and study/counts\. layer="):
        unshuffle.read(path)
    with pytest.raises(InputError, match="'tpm', only halves, study/counts and study/sheet"):
        unshuffle.read(path, layer="tpm")
    pd.testing.assert_frame_equal(unshuffle.read(path, layer="halves"), COUNTS / 2)
    dataset = read_file(path, Request(layer="counts"))
    pd.testing.assert_frame_equal(dataset.frame(), COUNTS)
    assert dataset.annotations[0]["day"].tolist() == SHEET["day"]  # its rows are in another order
    assert dataset.notes[-1] == "Used the object 'study/counts', and not 'halves'."


def test_layer_picks_another_assay():
    halves = unshuffle.read(FILES / "summarized.rds", layer="halves")
    pd.testing.assert_frame_equal(halves, COUNTS / 2)
    scaled = unshuffle.read(FILES / "seurat5.rds", layer="scale.data")
    pd.testing.assert_frame_equal(scaled, COUNTS[["ENSG2", "ENSG4"]] / 2)


def test_columns_that_r_stores_in_ways_of_its_own():
    frame = unshuffle.read(FILES / "odd_columns.rds")
    assert frame.index.tolist() == ["a", "é", "c"]
    assert frame.columns.tolist() == ["falling", "whole", "real", "deferred", "scaled"]
    expected = [[3, 1, 0.5, 7, -1], [2, np.nan, 1.5, 8, 0], [1, 3, np.nan, 9, 1]]
    np.testing.assert_array_equal(frame, expected)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("delayed.RData", r"class SummarizedExperiment.*saveRDS\(as.matrix\(assay\(x\)\)"),
        ("dist.rds", r"class dist.*saveRDS\(as.matrix\(x\)"),
        ("ascii.rds", "saved as text.*saveRDS"),
    ],
)
def test_what_is_not_read_gets_its_line_of_r(name, advice):
    with pytest.raises(InputError, match=advice):
        unshuffle.read(FILES / name)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (struct.pack(">2i", 14, 250_000_001), "values in one vector or matrix are over the limit"),
        (struct.pack(">2iq", 14, -1, 2**33), "8,589,934,592 values"),
        (struct.pack(">2i", 16, 10_000_001), "strings and other objects are over the limit"),
        (struct.pack(">2id", 14, 2, 1.0), "cut short"),
    ],
    ids=["numbers", "a long vector", "strings", "fewer than declared"],
)
def test_declared_sizes_are_checked_before_the_values_are_read(table, declared, cause):
    with pytest.raises(InputError, match=cause):
        table(gzip.compress(HEADER + declared))


def test_a_wrong_checksum_is_noticed(table):
    content = bytearray((FILES / "gzip.rds").read_bytes())
    content[-6] ^= 1
    with pytest.raises(InputError, match="damaged"):
        table(bytes(content))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(InputError, match="needs the extra 'r'"):
        unshuffle.read(FILES / "gzip.rds")


@settings(max_examples=150)
@given(
    st.sampled_from(["dgC.rds", "dgT.rds", "odd_columns.rds", "several.RData", "phyloseq.rds"]),
    st.lists(st.tuples(st.integers(14, 5000), st.binary(min_size=1, max_size=2)), max_size=3),
)
def test_a_changed_file_gives_a_table_or_a_clear_error(tmp_path_factory, name, changes):
    with opened(FILES / name) as stream:
        content = bytearray(stream.read())
    for place, new in changes:
        start = place % len(content)
        content[start : start + len(new)] = new
    (path := tmp_path_factory.getbasetemp() / "changed.rds").write_bytes(content)
    with suppress(InputError):
        dataset = read_file(path)
        assert dataset.values.shape == (len(dataset.samples), len(dataset.features))
    with suppress(InputError):
        read_sheets(path)
