"""`unshuffle.discover`: its answers, its containers and what it refuses."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, agree
from scipy import sparse
from sklearn import datasets
from sklearn.cluster import BisectingKMeans
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.metrics import misplaced


def test_golub_has_three_leukemias(golub, golub_found):
    assert golub_found.k == 3
    assert misplaced(golub[1], golub_found.labels) <= 2
    assert golub_found.sizes.is_monotonic_decreasing
    assert golub_found.confidence.between(0, 1).all()
    assert len(golub_found.disagreements) <= 3


@pytest.mark.slow
def test_brunets_procedure_on_golub(golub):
    found = unshuffle.discover(golub[0], k=range(2, 6), method="nmf")
    assert (found.k, found.chosen_by) == (3, "cophenetic")
    assert misplaced(golub[1], found.labels) <= 2
    assert (found.survey["cophenetic"][:2] > 0.99).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [None, *(n for n in CATALOG if CATALOG[n].discovers), BisectingKMeans()]
)
def test_any_method_finds_groups_and_none_in_noise(cohort, method):
    found = unshuffle.discover(cohort, k=range(2, 5), method=method, runs=10)
    assert found.labels.tolist() == TRUTH
    assert unshuffle.discover(cohort.iloc[:, 30:], k=range(2, 5), method=method, runs=10).k == 1


@pytest.mark.slow
def test_units_of_a_table_do_not_matter():
    X, cultivar = load_wine(return_X_y=True)
    found, rescaled = (unshuffle.discover(X * unit) for unit in (1, 10.0 ** np.arange(-6, 7)))
    assert adjusted_rand_score(cultivar, found.labels.fillna(0)) > 0.8
    assert found.labels.equals(rescaled.labels)


def test_same_answer_whatever_the_threads(golub):
    one, three = (unshuffle.discover(golub[0], random_state=5, n_jobs=jobs) for jobs in (1, 3))
    for table in ("samples", "survey", "markers", "evidence", "metagenes"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(three, table), check_exact=True)


def test_containers_agree_and_are_left_unchanged():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.beta(1, 1, (2, 300))[np.arange(24) % 2])
    floats = X.astype(float)
    floats.flags.writeable = False
    found = [unshuffle.discover(data) for data in (X, floats, sparse.csr_array(X), pd.DataFrame(X))]
    assert found[0].k == 2
    assert all(other.samples.equals(found[0].samples) for other in found)


@pytest.mark.slow
def test_a_cohort_larger_than_what_is_tested_and_stored():
    rng = np.random.default_rng(0)
    truth = (rng.random(1300) < 0.12).astype(int)
    found = unshuffle.discover(rng.normal(size=(1300, 100)) + np.outer(truth, rng.normal(size=100)))
    assert misplaced(truth, found.labels.fillna(0)) == 0
    assert found.consensus[2].shape == (1000, 1000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 31}, "too many groups for 30"),
        ({"k": range(2, 30)}, "too many groups for 30"),
        ({"k": 1}, "2 or more"),
        ({"k": 2.5}, "whole number"),
        ({"runs": 1}, "comparing runs"),
        ({"method": "kmaens"}, "Did you mean 'kmeans'"),
        ({"method": 3}, "no clusterer"),
        ({"n_jobs": 0}, "threads"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_before_any_work(cohort, options, cause):
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(cohort, progress=lambda *_: pytest.fail("work began"), **options)


def test_bad_matrices_are_refused_with_the_place(cohort):
    for data, cause in [
        (cohort.assign(g5="high"), "'g5' holds 'high' in sample 's0'"),
        (cohort.assign(g5=-np.inf), "'g5' in sample 's0' is infinite"),
        (cohort.rename(index={"s1": "s0"}), "repeat: s0"),
        (cohort[:1], "1 sample"),
        (np.outer(np.arange(1, 11), np.geomspace(1, 999, 60)), "only in their overall level"),
        (np.ones((10, 10)), "nothing to group by"),
        (sparse.csr_array((6_000_000, 50)), "limit"),
        (sparse.csr_array((30_000, 50)), "nothing to group by"),
        (np.arange(10), "must be a matrix"),
    ]:
        with pytest.raises(InputError, match=cause):
            unshuffle.discover(data)


def test_integers_and_floats_agree_and_stay_unchanged():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.beta(1, 1, (2, 300))[np.arange(24) % 2]).astype(np.int8)
    before = X.copy()
    whole, real = unshuffle.discover(X), unshuffle.discover(X.astype(float))
    pd.testing.assert_frame_equal(whole.markers, real.markers, check_exact=True)
    pd.testing.assert_frame_equal(whole.predict(X), real.predict(X.astype(float)), check_exact=True)
    np.testing.assert_equal(X, before)


@pytest.mark.slow
def test_group_numbers_follow_a_rule_and_the_seed_is_recorded(cohort, tmp_path):
    for seed in (1, 2):
        found = unshuffle.discover(cohort[6:], random_state=seed)
        assert found.labels.tolist() == [1] * 12 + [2] * 12
    unshuffle.save(found, tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["seed"], summary["versions"]["unshuffle"]) == (2, unshuffle.__version__)


@pytest.mark.slow
def test_discover_finds_rings_and_predicts_by_their_members(tmp_path):
    points, truth = datasets.make_circles(400, noise=0.03, factor=0.15, random_state=0)
    found = unshuffle.discover(points[:300], range(2, 7), method="spectral", runs=10)
    unshuffle.save(found, tmp_path / "out")
    placed = unshuffle.load(tmp_path / "out").predict(points[300:])["group"]
    assert agree([*found.labels, *placed], truth)
