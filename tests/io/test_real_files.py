"""Files from other projects, against readings that were made independently."""

import json

import numpy as np
import pandas as pd
import pytest

import unshuffle

pytestmark = pytest.mark.slow

GENOMES = "presence_absence.Rtab.gz"  # all 1,837 of them take a minute
GROUPED = """
    all_aml_train.gct all_aml_train.res BRCA_minimal_60x19.gct test_p100.gct
    GSE51280_series_matrix.txt.gz featurecounts_all_features.out pbmc_raw.txt r_write_csv_counts.csv
    cbioportal_data_expression_median.txt sncRNA_counts.xlsx 10x_v2 10x_v3 pbmc_scaled_nan.h5ad
    layers_and_raw.h5ad salmonella_gene_presence_absence.Rtab.gz presence_absence.Rtab.gz
    sheep_genotypes.raw similarity_subset.tsv.gz
    ANIb_percentage_identity.tab counts_versioned_ids.gct
""".split()  # noqa: SIM905
REFUSED = {
    "all_aml_train.cls": "--annotations",
    "Leukemia.cls": "--annotations",
    "GSE99709_series_matrix.txt.gz": "supplementary files",
    "featurecounts_one_sample.out": "1 sample",
    "htseq_counts_twocolumns.tsv": "2 samples",
    "cells_in_rows.xlsx": "3 samples",
    "presence_absence_all_ones.Rtab": "nothing to group by",
}


@pytest.fixture
def files(shared_data):
    return shared_data / "files"


def test_every_file_is_covered(files):
    assert set(json.loads((files / "expected.json").read_text())) == {*GROUPED, *REFUSED}


@pytest.mark.parametrize("name", [*GROUPED, *REFUSED])
def test_read_as_expected(files, run, name):
    expected = json.loads((files / "expected.json").read_text())[name]
    facts = json.loads(run("inspect", files / name, "--json").stdout)
    for key, value in expected.items():
        assert facts[key] == (pytest.approx(value, rel=1e-6) if key == "sum" else value)
    assert run("inspect", files / name).exit_code == 0
    if "sum" in expected:
        assert np.nansum(unshuffle.read(files / name).to_numpy()) == pytest.approx(expected["sum"])


def test_discover_finishes_on_bacterial_genomes(files):
    found = unshuffle.discover(unshuffle.read(files / GENOMES)[::10], runs=20)
    assert found.k > 1
    assert not found.failures


@pytest.mark.parametrize("name", [name for name in GROUPED if name != GENOMES])
def test_discover_finishes(files, run, name):
    assert run("discover", files / name, "--runs", 20, "-o", "out").exit_code == 0
    found = unshuffle.load("out")
    assert not found.failures
    assert found.labels.index.tolist() == unshuffle.read(files / name).index.tolist()


@pytest.mark.parametrize("name", REFUSED)
def test_discover_refuses_with_the_reason(files, run, name):
    result = run("discover", files / name, "-o", "out")
    assert result.exit_code == 2
    assert REFUSED[name] in result.stderr.splitlines()[-1]


def test_res_and_gct_of_one_study_agree(files):
    gct, res = (unshuffle.read(files / f"all_aml_train.{kind}") for kind in ("gct", "res"))
    pd.testing.assert_frame_equal(gct, res)


def test_annotations_inside_files_are_kept(files, run):
    geo = unshuffle.read_annotations(files / "GSE51280_series_matrix.txt.gz")
    assert geo.loc["GSM1241792", ["pam50_call", "age"]].tolist() == ["Her2", "58"]
    assert unshuffle.read_annotations(files / "test_p100.gct")["pert_iname"].iloc[0] == "DMSO"
    assert "louvain" in unshuffle.read_annotations(files / "pbmc_scaled_nan.h5ad")
    assert "go with FID" in run("discover", files / "sheep_genotypes.raw").stdout
