"""The range of k, and the rule that chooses one."""

import numpy as np
import pytest
from helpers import agree
from hypothesis import given, settings, strategies as st
from labels_only import discovered_labels
from simulate import PLAIN_DESIGNS, plain_groups, without_groups
from sklearn.datasets import make_circles

import unshuffle
from unshuffle import InputError
from unshuffle.search.survey import eigengaps


@pytest.mark.parametrize("k", [2, 4, 7])
def test_eigengap_counts_separate_clouds(k):
    points = np.random.default_rng(0).normal(size=(140, 10)) + 12 * np.eye(10)[np.arange(140) % k]
    assert eigengaps(points)[1:9].argmax() + 2 == k


def test_fixed_k_still_reports_the_evidence(cohort):
    found = unshuffle.discover(cohort.iloc[:, 30:], k=3)
    assert (found.k, found.structure, found.survey["k"].tolist()) == (3, "none", [3])
    assert "arbitrary" in found.verdict


def test_k_is_capped_by_default_and_refused_at_once_if_impossible(cohort):
    assert unshuffle.discover(cohort[14:22]).survey["k"].max() <= 5
    with pytest.raises(InputError, match="at most 5"):
        unshuffle.discover(cohort[:8], range(2, 13), progress=lambda *_: pytest.fail("work began"))


def replicated(rng):
    return np.repeat(rng.normal(7, 1, (8, 500)), 3, axis=0) + rng.normal(size=(24, 500))


def rings(rng):
    return make_circles(400, noise=0.03, factor=0.4, random_state=0)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "rule", "words"),
    [
        (rings, "isolation", "isolated pieces"),
        (replicated, "replicates", "tight sets of replicates"),
    ],
)
def test_the_rule_that_really_chose_k_is_named(tmp_path, make, rule, words):
    found = unshuffle.discover(make(np.random.default_rng(0)), runs=10)
    assert found.chosen_by == rule
    unshuffle.save(found, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert words in page
    assert "sets of samples that significant gaps" not in page


def test_a_range_that_rules_the_real_groups_out_says_so():
    X, _ = plain_groups("3 of 15", 1)
    found = unshuffle.discover(X, k=range(7, 10), runs=10)
    assert "hold 3 groups, a number that you ruled out" in found.verdict
    assert "fall into" not in found.verdict
    chosen = found.groups.query("level == 'chosen'")
    assert (chosen["support"] == "cut").sum() >= found.k - 2


@pytest.mark.slow
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("design", PLAIN_DESIGNS)
def test_plain_groups_come_out_exactly(design, counts):
    X, truth = plain_groups(design, 10_001, counts=counts)
    assert agree(truth, discovered_labels(X, runs=10, n_jobs=1))


@given(st.integers(0, 1000))
@settings(max_examples=5)
def test_the_order_of_rows_and_columns_changes_no_group(seed):
    X = without_groups("skewed_factors", seed, 50, 300)
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(50), rng.permutation(300)
    first = discovered_labels(X, k=4, runs=5)
    assert agree(first[rows], discovered_labels(X[rows][:, columns], k=4, runs=5))


@pytest.mark.slow
def test_a_few_foreign_samples_do_not_get_the_rest_cut_up(shared_data):
    with np.load(shared_data / "expression" / "lymphoma.npz") as cohort:
        X, classes = cohort["X"], cohort["y"]
    alone = discovered_labels(X[classes == "DLBCL"], runs=30)
    for foreign in np.flatnonzero(classes == "CLL")[:9].reshape(3, 3):
        labels = discovered_labels(np.vstack([X[classes == "DLBCL"], X[foreign]]), runs=30)
        assert len(set(labels[:42]) - {0}) <= alone.max()
        assert not set(labels[:42]) & (set(labels[42:]) - {0})


def test_a_handful_of_strays_among_many_are_outliers(rng):
    X = rng.normal(7, 1, (400, 200))
    X[:4, :60] += 3
    found = unshuffle.discover(X, runs=5)
    assert found.k == 1
    assert (found.samples["flag"] == "outlier").tolist() == [True] * 4 + [False] * 396


@pytest.mark.slow
def test_a_fixed_k_may_leave_samples_alone(cohort, tmp_path):
    found = unshuffle.discover(cohort[10:26], k=11, runs=10)
    assert found.sizes.min() == 1
    assert unshuffle.save(found, tmp_path / "out") == found.failures == []
