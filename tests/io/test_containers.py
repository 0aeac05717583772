"""HDF5 and the other containers that libraries read, on small files written here."""

import bz2
import gzip
import json
import lzma
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings, strategies as st
from optional import anndata, h5py
from scipy import sparse
from scipy.io import mmwrite, savemat

import unshuffle
from unshuffle import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file

DATA = pd.DataFrame([[1, 0, 30], [0, 5, 60]], ["01005", "NA"], ["g1", "g2", "g3"], float)
VALUES = DATA.to_numpy()
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"


def same(dataset):
    frame = dataset.frame()
    pd.testing.assert_frame_equal(pd.DataFrame(frame.to_numpy(), frame.index, frame.columns), DATA)


def write_hdf5(path, parts):
    with h5py.File(path, "w") as file:
        for name, content in parts.items():
            file[name] = content
    return path


def by_columns(group, values):
    """The parts of a sparse matrix of features by samples."""
    matrix = sparse.csr_array(values.astype(np.int32))
    return {f"{group}/{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")}


def cell_ranger_2(genome, values=VALUES):
    lists = {"barcodes": list(DATA.index), "genes": ["E1", "E2", "E3"], "gene_names": list(DATA)}
    named = {f"{genome}/{name}": np.array(ids, "S") for name, ids in lists.items()}
    return {**by_columns(genome, values), **named, f"{genome}/shape": [3, 2]}


CELL_RANGER_3 = {
    **by_columns("matrix", np.column_stack([[7, 7], VALUES])),
    "matrix/shape": [4, 2],
    "matrix/barcodes": np.array(DATA.index, "S"),
    "matrix/features/id": np.array(["CD3", "E1", "E2", "E3"], "S"),
    "matrix/features/name": np.array(["CD3", *DATA], "S"),
    "matrix/features/feature_type": np.array(["Antibody Capture", *["Gene Expression"] * 3], "S"),
}
BIOM_2 = {
    **by_columns("sample/matrix", VALUES),
    "sample/ids": list(DATA.index),
    "sample/metadata/site": ["gut", "skin"],
    "observation/ids": list(DATA),
    "observation/metadata/taxonomy": [["k__A", "p__B"], ["k__A", ""], ["k__C", "p__D"]],
}
BIOM_1 = {
    "rows": [
        {"id": "g1", "metadata": {"taxonomy": ["k__A", "p__B"]}},
        {"id": "g2", "metadata": {"taxonomy": "k__A"}},
        {"id": "g3", "metadata": {"taxonomy": ["k__C", "p__D"]}},
    ],
    "columns": [
        {"id": "01005", "metadata": {"site": "gut"}},
        {"id": "NA", "metadata": {"site": "skin"}},
    ],
    "data": [[0, 0, 1], [1, 1, 5], [2, 0, 30], [2, 1, 60]],
    "comment": "." * 600,  # so that the keys which tell the format come late
    "matrix_type": "sparse",
}
ARFF = """% Two flowers
@RELATION flowers
@attribute 'petal length' numeric
@ATTRIBUTE width REAL
@attribute class {red, 'sky blue'}
@data
1.5,?,red
% a remark
2,4,'sky blue'
"""
MATRIX_MARKET = "%%MatrixMarket matrix coordinate real general\n3 5 3\n1 1 1.5\n2 5 2\n3 2 4\n"


@pytest.mark.parametrize("parts", [cell_ranger_2("hg19"), CELL_RANGER_3], ids=["2", "3"])
def test_cell_rangers_h5(tmp_path, table, parts):
    path = write_hdf5(tmp_path / "filtered_feature_bc_matrix.h5", parts)
    (tmp_path / "raw_feature_bc_matrix.h5").touch()
    for dataset in (read_file(path), read_file(tmp_path), table(bz2.compress(path.read_bytes()))):
        same(dataset)
        assert dataset.values.nnz == 4
        assert dataset.descriptions == ["E1", "E2", "E3"]
        assert ("Antibody Capture (1)" in dataset.notes[-1]) == (parts is CELL_RANGER_3)


def test_layer_picks_a_genome(tmp_path):
    path = write_hdf5(tmp_path / "h5", cell_ranger_2("hg19", 2 * VALUES) | cell_ranger_2("mm10"))
    with pytest.raises(InputError, match=r"hg19 and mm10\. layer="):
        read_file(path)
    same(read_file(path, Request(layer="mm10")))


@pytest.mark.parametrize(
    "change",
    [
        {"matrix/indices": [0, 1, 3, 0, 2, 10**8]},
        {"matrix/indptr": [0, 10**6, 0]},
        {"matrix/shape": [4, 9]},
    ],
)
def test_a_damaged_h5_is_refused(tmp_path, change):
    with pytest.raises(InputError, match="damaged"):
        read_file(write_hdf5(tmp_path / "h5", CELL_RANGER_3 | change))


@pytest.mark.parametrize(
    ("parts", "name", "shape"),
    [
        (CELL_RANGER_3, "matrix/data", (10**10,)),
        (CELL_RANGER_3, "matrix/barcodes", (10**7,)),
        (BIOM_2, "sample/matrix/indices", (10**10,)),
        ({"matrix": 0, "col_attrs/CellID": ["a"]}, "matrix", (10**5, 10**5)),
    ],
    ids=["values", "barcodes", "BIOM", "loom"],
)
def test_an_hdf5_file_that_declares_too_much_is_refused(tmp_path, parts, name, shape):
    with h5py.File(path := write_hdf5(tmp_path / "h5", parts), "r+") as file:
        del file[name]
        file.create_dataset(name, shape, "i4", chunks=True)
    with pytest.raises(InputError, match="over the limit"):
        read_file(path)


@pytest.mark.parametrize(
    ("parts", "advice"),
    [
        ({"mod/rna": 0, "obs": 0, "var": 0}, "MuData.*write_h5ad"),
        ({"0/DATA/0/matrix": 0}, "GCTX.*gctx2gct"),
        ({"weights": 0}, "It holds weights"),
    ],
)
def test_other_hdf5_files_are_named(tmp_path, parts, advice):
    with pytest.raises(InputError, match=advice):
        read_file(write_hdf5(tmp_path / "h5", parts))


def test_of_an_h5ad_file_only_what_is_needed_is_read(tmp_path, monkeypatch):
    obs, var = (pd.DataFrame(index=ids.astype(object)) for ids in DATA.axes)
    cells = anndata.AnnData(VALUES, obs, var, layers={"new": VALUES}, uns={"note": "x"})
    cells.obsm["pca"] = VALUES
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        for part in ("uns/note", "obsm/pca", "layers/new"):
            file[part].attrs["encoding-type"] = "unheard-of"
    same(read_file(path))
    with pytest.raises(InputError, match="'layers/new' is too new for anndata"):
        read_file(path, Request(layer="new"))
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match="needs the extra 'h5ad'"):
        read_file(path)


def test_an_h5ad_file_from_before_its_parts_had_types(tmp_path):
    obs = np.array([("01005", 0), ("NA", 1)], [("index", "S5"), ("site", "i1")])
    var = np.array([(name,) for name in DATA], [("index", "S5")])
    parts = {"X": VALUES, "obs": obs, "var": var, "uns/site_categories": ["gut", "skin"]}
    same(dataset := read_file(write_hdf5(tmp_path / "old.h5ad", parts)))
    assert dataset.annotations[0]["site"].tolist() == ["gut", "skin"]


def test_loom(tmp_path):
    parts = {
        "matrix": VALUES.T,
        "layers/spliced": 2 * VALUES.T,
        "row_attrs/Gene": list(DATA),
        "col_attrs/CellID": list(DATA.index),
        "col_attrs/site": ["gut", "skin"],
        "col_attrs/umap": np.eye(2),
    }
    same(dataset := read_file(path := write_hdf5(tmp_path / "loom", parts)))
    assert dataset.annotations[0].to_dict("list") == {"site": ["gut", "skin"]}
    np.testing.assert_array_equal(unshuffle.read(path, layer="spliced"), 2 * VALUES)
    write_hdf5(path, parts | {"col_attrs/CellID": ["a", "a"]})
    assert read_file(path).samples.tolist() == ["a", "a (2)"]


@pytest.mark.parametrize("form", ["sparse", "dense", "hdf5", "qza"])
def test_biom(tmp_path, form):
    path = tmp_path / "table"
    if form in ("sparse", "dense"):
        data = BIOM_1["data"] if form == "sparse" else VALUES.T.tolist()
        path.write_text(json.dumps(BIOM_1 | {"matrix_type": form, "data": data}))
    else:
        content = write_hdf5(path, BIOM_2).read_bytes()
    if form == "qza":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{UUID}/metadata.yaml", "type: FeatureTable[Frequency]")
            archive.writestr(f"{UUID}/data/feature-table.biom", content)
    same(dataset := read_file(path))
    assert dataset.descriptions == ["k__A; p__B", "k__A", "k__C; p__D"]
    assert unshuffle.read_annotations(path)["site"].to_dict() == {"01005": "gut", "NA": "skin"}


def test_biom_in_json_has_a_limit(table, monkeypatch):
    monkeypatch.setattr("unshuffle.io._formats.biom.MAX_JSON_BYTES", 100)
    with pytest.raises(InputError, match="biom convert --to-hdf5"):
        table(json.dumps({"format": "Biological Observation Matrix 1.0.0", **BIOM_1}))


def test_another_qiime_artifact_is_named(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tree.qza", "w") as archive:
        archive.writestr(f"{UUID}/data/tree.nwk", "(a,b);")
    with pytest.raises(InputError, match="qiime tools export"):
        read_file(path)


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
def test_matlab(tmp_path, container):
    path = tmp_path / "data.mat"
    savemat(path, {"X": container(VALUES), "Y": [[1], [2]], "title": "x"}, do_compression=True)
    np.testing.assert_array_equal(unshuffle.read(path), VALUES)
    savemat(path, {"X": container(VALUES), "twice": 2 * VALUES})
    np.testing.assert_array_equal(unshuffle.read(path, layer="twice"), 2 * VALUES)
    with pytest.raises(InputError, match=r"X and twice\. layer="):
        unshuffle.read(path)
    savemat(path, {"s": {"X": VALUES}})
    with pytest.raises(InputError, match="'-struct'"):
        unshuffle.read(path)


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
def test_a_matlab_file_that_would_crash_its_reader(tmp_path, container):
    savemat(path := tmp_path / "data.mat", {"X": container(VALUES)})
    content = bytearray(path.read_bytes())
    content[176] = 0  # the type of the first array of numbers
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged.*'X' cannot be loaded"):
        unshuffle.read(path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_arff(table, line_end):
    dataset = table(ARFF.replace("\n", line_end))
    assert dataset.features.tolist() == ["petal length", "width"]
    np.testing.assert_array_equal(dataset.values, [[1.5, np.nan], [2, 4]])
    assert dataset.annotations[0]["class"].tolist() == ["red", "sky blue"]
    for row, cause in [("{0 2}", "sparse rows"), ("2,4,red,1", "line 10 has 4 cells")]:
        with pytest.raises(InputError, match=f"{cause}.*Save it as CSV"):
            table(ARFF + row)


WRITERS = {
    "Feather": lambda frame, path: frame.to_feather(path),
    "SPSS": pyreadstat.write_sav,
    "Stata": lambda frame, path: frame.to_stata(path, write_index=False),
    "Stata 14": pyreadstat.write_dta,
    "XPORT": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", WRITERS)
def test_tables_with_typed_columns(tmp_path, monkeypatch, name):
    WRITERS[name](DATA.rename_axis("sample").reset_index(), path := tmp_path / "table")
    same(read_file(path))
    assert unshuffle.read_annotations(path)["g3"].to_dict() == {"01005": "30", "NA": "60"}
    monkeypatch.setattr("unshuffle.io._tables.frames.MAX_CELLS", 7)
    with pytest.raises(InputError, match="over the limit of 7"):
        read_file(path)


def test_codes_in_spss_become_their_labels_if_all_have_one(tmp_path):
    frame = pd.DataFrame({"sample": ["a", "b", "c"], "status": [1, 2, None], "pain": [1, 2, 5]})
    labels = {"status": {1: "alive", 2: "dead"}, "pain": {1: "none", 5: "worst"}}
    pyreadstat.write_sav(frame, path := tmp_path / "sheet.sav", variable_value_labels=labels)
    sheet = unshuffle.read_annotations(path).to_dict("list")
    assert sheet == {"status": ["alive", "dead", ""], "pain": ["1", "2", "5"]}


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_a_table_may_have_any_compression(table, pack):
    content = pack(DATA.rename_axis("sample").to_csv().encode())
    same(table(content))
    with pytest.raises(InputError, match="damaged or cut short"):
        table(content[:-9])


@pytest.mark.parametrize("container", [np.asarray, sparse.coo_array])
def test_a_matrix_market_file_is_a_matrix(tmp_path, container):
    values = np.arange(15).reshape(3, 5)
    mmwrite(path := tmp_path / "matrix.mtx", container(values))
    np.testing.assert_array_equal(unshuffle.read(path), values)
    np.testing.assert_array_equal(unshuffle.read(path, samples_in="columns"), values.T)
    with pytest.raises(InputError, match="3 × 5, but that of a graph is square"):
        unshuffle.read_edges(path)


def test_a_matrix_beside_misnamed_barcodes_is_not_read_with_genes_for_samples(tmp_path):
    (path := tmp_path / "GSE1_counts.mtx").write_text(MATRIX_MARKET)
    (tmp_path / "GSE1_barcodes.txt").touch()
    with pytest.raises(InputError, match=r"needs .*barcodes\.tsv.*samples_in='columns'"):
        unshuffle.read(path)
    assert unshuffle.read(path, samples_in="columns").shape == (5, 3)


def test_a_square_matrix_market_file_as_a_graph_keeps_its_lone_vertices(table):
    text = "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 2\n2 1\n3 2"
    dataset = table(text, edges=True)
    assert dataset.graph.sum(axis=0).tolist() == [1, 2, 1, 0]
    assert len(dataset.notes) == 1  # of no loop, and of no repeated pair


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("3 5 3", "9000000 5 3", "over the limit"), ("1.5", "1,5", "decimal point")],
)
def test_matrix_market_files_that_are_refused(table, old, new, cause):
    with pytest.raises(InputError, match=cause):
        table(MATRIX_MARKET.replace(old, new))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"FCS3.1         256", "FCS.*export a CSV"),
        (b"IDAT\x03\0\0\0\0\0\0\0", "IDAT.*minfi"),
        (b"[CEL]\r\nVersion=3", "CEL.*rma"),
        (b"@\0\0\0\x04\0\0\0", "CEL.*rma"),
        (b";\x01\0\0\0\x01\0\0\x1f\n\0\0\0\x1baffymetrix-calvin-intensity", "CEL.*rma"),
        (b'<?xml version="1.0"?>\n<indexedmzML xmlns="">', "mzML.*Quantify"),
        (gzip.compress(b"BAM\x01", mtime=0), "BAM.*featureCounts"),
        (b"@read 1\nACGT\n+\nIIII\n", "FASTQ.*FASTA"),
        (b"MATLAB 7.3 MAT-file", "7.3.*'-v7'"),
        (b"\x80\x04\x95", "pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formats_that_are_not_read_are_named_with_a_remedy(table, content, advice):
    with pytest.raises(InputError, match=advice):
        table(content)


@settings(max_examples=200)
@given(
    st.sampled_from([ARFF, MATRIX_MARKET, json.dumps(BIOM_1 | {"comment": ""})]),
    st.lists(st.tuples(st.integers(0, 500), st.integers(0, 3), st.binary(max_size=3)), max_size=3),
)
def test_a_changed_text_gives_a_table_or_a_clear_error(tmp_path_factory, text, changes):
    content = bytearray(text.encode())
    for place, length, new in changes:
        start = place % len(content)
        content[start : start + length] = new
    (path := tmp_path_factory.getbasetemp() / "changed").write_bytes(content)
    with suppress(InputError):
        dataset = read_file(path)
        assert dataset.values.shape == (len(dataset.samples), len(dataset.features))


@pytest.mark.parametrize("name", ["Feather", "SPSS"])
def test_a_long_table_with_typed_columns_is_pivoted(tmp_path, name):
    wide = pd.DataFrame(np.arange(48.0).reshape(6, 8), list("abcdef"), list("stuvwxyz"))
    long = wide.stack().rename_axis(["sample", "gene"]).reset_index(name="value")
    WRITERS[name](long, path := tmp_path / "long")
    pd.testing.assert_frame_equal(unshuffle.read(path), wide)


def test_a_feather_file_that_declares_an_absurd_size_is_refused(table, tmp_path):
    pd.DataFrame({"a": np.arange(20.0)}).to_feather(path := tmp_path / "sound", compression="lz4")
    size = (8 * 20).to_bytes(8, "little") + b'\x04"M\x18'  # before the column's LZ4 frame
    with pytest.raises(InputError, match="damaged"):
        table(path.read_bytes().replace(size, (2**62).to_bytes(8, "little") + size[8:]))
