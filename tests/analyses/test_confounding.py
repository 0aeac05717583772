"""What the verdict says of depth, of sex genes, and of what went with a batch."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, agree
from scipy import sparse

import unshuffle
from unshuffle.analyses.associations import associate, confounders, related
from unshuffle.analyses.confounding import with_incidental
from unshuffle.analyses.sex import sex_tables
from unshuffle.data.wrapping import as_dataset
from unshuffle.preprocessing import prepare
from unshuffle.search.statistics import GroupStatistics


def depth_tests(counts, labels):
    """Of these groups against depth, before and after they are compared at equal depth."""
    depths = pd.DataFrame({"depth": counts.sum(axis=1)}, dtype=float)
    values = np.log1p(counts / depths.to_numpy() * depths["depth"].median())
    tests = associate(depths, ["depth"], [], pd.Series(labels), 0)
    return tests, with_incidental(tests, depths, pd.Series(labels), lambda: pd.DataFrame(values))


def test_kinds_of_cells_may_differ_in_depth(rng):
    kinds = np.repeat([0, 1], 150)
    means = np.outer(rng.lognormal(kinds, 0.4), rng.lognormal(-1, 1, 500))
    means[kinds == 1, :50] *= 6
    before, after = depth_tests(rng.poisson(means), kinds)
    assert (confounders(before), confounders(after), related(after)) == (["depth"], [], [])


def test_groups_that_are_only_depth_are_called_so(rng):
    depths = rng.lognormal(0, 0.8, 300)
    counts = rng.poisson(np.outer(depths, rng.lognormal(-1, 1, 500)))
    _, after = depth_tests(counts, depths * rng.lognormal(0, 0.2, 300) > 1)
    assert confounders(after) == ["depth"]


@pytest.mark.parametrize("name", ["cbmc", "pbmc3k"])
def test_real_kinds_of_cells_are_not_blamed_on_depth(shared_data, name):
    stored = np.load(shared_data / "cells" / f"{name}.npz")
    parts = stored["data"], stored["indices"].astype(np.int32), stored["indptr"]
    counts = sparse.csr_array(parts, tuple(stored["shape"]))
    counts = counts[:, np.argsort(-counts.sum(axis=0))[:2000]].toarray()
    before, after = depth_tests(counts, stored["y"])
    assert (confounders(before), confounders(after)) == (["depth"], [])


@pytest.mark.parametrize(
    "names",
    [
        ["XIST", "RPS4Y1", "DDX3Y", "KDM5D"],
        ["Xist", "Eif2s3y", "ddx3y", "Uty"],
        ["ENSG00000229807.12", "ENSG00000129824.3", "ENSG00000067048", "ENSG00000012817"],
        ["ENSMUSG00000086503", "ENSMUSG00000069049.11", "DDX3Y|8653", "UTY (7404)"],
    ],
)
@pytest.mark.parametrize("as_descriptions", [False, True])
def test_sex_genes_are_known_by_any_name(rng, names, as_descriptions):
    male = np.arange(20) % 2
    X = rng.normal(8, 0.5, (20, 300))
    X[:, :4] += 6 * np.outer(male, [-1, 1, 1, 1])
    names = [*names, *(f"SRY-box {number}" for number in range(296))]
    dataset = as_dataset(pd.DataFrame(X, columns=None if as_descriptions else names))
    dataset = replace(dataset, descriptions=names if as_descriptions else None)
    splits = sex_tables(GroupStatistics(X, male), dataset, np.arange(300))["sex_splits"]
    assert len(set(splits["gene"])) == 4
    X[:, 4:104] += 3 * male[:, None]  # now they differ in much else
    assert not sex_tables(GroupStatistics(X, male), dataset, np.arange(300))


@pytest.mark.parametrize("name", ["gtex_cortex", "montpick"])
def test_real_sexes_are_called_so_and_other_real_classes_are_not(shared_data, name):
    stored = np.load(shared_data / "omics" / f"{name}.npz")
    dataset = as_dataset(pd.DataFrame(stored["X"], columns=stored["feature_names"]))
    prepared = prepare(stored["X"])
    for classes in ("y_sex", "y"):
        labels = pd.factorize(stored[classes][prepared.samples])[0]
        statistics = GroupStatistics(prepared.values, labels)
        tables = sex_tables(statistics, dataset, np.flatnonzero(prepared.features))
        assert bool(tables) == (classes == "y_sex")


def test_the_verdict_names_the_groups_that_differ_by_sex(cohort, tmp_path):
    cohort.iloc[:9, -4:] += 9
    cohort.columns = [*cohort.columns[:-4], "RPS4Y1", "DDX3Y", "KDM5D", "UTY"]
    found = unshuffle.cluster(cohort, 3, method="ward")
    assert "Groups 2 and 3 differ mainly in sex genes" in found.verdict
    unshuffle.save(found, tmp_path / "out")
    assert unshuffle.load(tmp_path / "out").verdict == found.verdict


def test_discover_calls_sex_by_its_name(shared_data):
    found = unshuffle.discover(shared_data / "reported" / "sex.csv.gz", runs=10, n_jobs=1)
    assert "The groups differ mainly in sex genes" in found.verdict


def test_nothing_is_claimed_of_a_diagnosis_that_went_with_the_batch(shared_data):
    stored = np.load(shared_data / "biology" / "bladder.npz")
    sheet = pd.DataFrame({"cancer": stored["y"], "batch": stored["y_batch"]})
    found = unshuffle.discover(stored["X"], annotations=sheet, adjust="batch", runs=10, n_jobs=1)
    assert "Removing 'batch' also removed much of 'cancer'" in found.verdict
    assert "cancer" not in list(found.associations.get("annotation", []))


def test_an_annotation_that_survives_the_batch_is_tested(cohort):
    sheet = pd.DataFrame({"kind": TRUTH, "batch": np.arange(30) % 2}, cohort.index)
    found = unshuffle.discover(cohort, annotations=sheet, adjust="batch", runs=10, n_jobs=1)
    assert agree(found.labels, TRUTH)
    assert related(found.associations) == ["kind"]
    assert "removed" not in found.verdict
