"""Choosing features by metagene, by shrunken centroids and by ClaNC; and the criteria for k."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle.analyses.criteria import gap_statistic, residuals
from unshuffle.centroid import ClaNC, ShrunkenCentroids
from unshuffle.metrics import dunn_index
from unshuffle.nmf import metagene_features
from unshuffle.search.settings import check_settings


@parametrize_with_checks([ShrunkenCentroids(), ClaNC(), ClaNC(None)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.floats(0.1, 2))
def test_shrunken_centroids_are_those_of_scikit_learn(seed, threshold):
    rng, y = np.random.default_rng(seed), np.arange(25) % 3
    X = rng.normal(size=(25, 40)) + rng.normal(size=(3, 40))[y]
    peer = NearestCentroid(shrink_threshold=threshold).fit(X, y)
    np.testing.assert_allclose(ShrunkenCentroids(threshold).fit(X, y).centroids_, peer.centroids_)


@given(st.integers(0, 1000), st.integers(1, 6))
def test_clanc_gives_each_class_its_own_features(seed, count):
    rng, y = np.random.default_rng(seed), np.arange(30) % 3
    X = rng.normal(size=(30, 60))
    X[:, :18] += 6 * (np.arange(18) % 3 == y[:, None])
    X[:, -1] = 1e-9 * y  # nearly constant, and so never chosen
    model = ClaNC(count).fit(X, y)
    classes, features = np.nonzero(model.scores_)
    assert (len(set(features)), model.transform(X).shape[1]) == (3 * count, 3 * count)
    assert (features < 18).all()
    assert (features % 3 == classes).all()
    unused = model.scores_ == 0
    assert (model.centroids_ == X.mean(axis=0))[unused].all()


@pytest.mark.parametrize("model", [ShrunkenCentroids(), ClaNC(), ClaNC(None)], ids=repr)
def test_few_genes_tell_the_leukemias_apart(golub, model):
    logs = np.log2(golub[0])
    assert cross_val_score(model, logs, golub[1], cv=4).mean() >= 0.85
    assert "M27891_at" in model.fit(logs, golub[1]).get_feature_names_out()  # CST3
    assert model.get_support().sum() < 500


def test_features_of_one_metagene_are_selected_and_those_of_two_are_shared():
    components = np.random.default_rng(0).uniform(1, 2, (3, 200))
    components[:, :3], components[:, 3] = 50 * np.eye(3), [40, 0, 30]
    found = metagene_features(components)
    np.testing.assert_allclose(
        found.score, 1 - entropy(components, base=2) / np.log2(3), atol=1e-12
    )
    assert (found.selected[:3].all(), found.metagene[:3].tolist()) == (True, [0, 1, 2])
    assert (found.shared[:4].tolist(), found.loads_on[:, 3].tolist()) == ([0, 0, 0, 1], [1, 0, 1])


@pytest.mark.parametrize("k", [1, 2, 4])
def test_the_gap_statistic_finds_k_and_one_in_a_box(k):
    rng = np.random.default_rng(0)
    points = rng.random((120, 4)) + 5 * np.eye(4)[np.arange(120) % k]
    assert gap_statistic(points, range(2, 7), 0)["gap_pick"].idxmax() == k


def test_residuals_vanish_and_bend_at_the_true_rank():
    rng = np.random.default_rng(0)
    values = np.eye(4)[np.arange(40) % 4] @ rng.gamma(0.5, 1, (4, 100))
    table = residuals(values, "log", range(2, 7), check_settings())
    assert (table["rss_bend"].idxmax(), table["rss"][4] < 1e-4 * table["rss"][3]) == (4, True)
    assert table["rmse"][2] == pytest.approx(np.sqrt(table["rss"][2] / 4000))


def test_dunn_index():
    points = np.array([[0], [1], [5], [7], [20]])
    assert dunn_index(cdist(points, points), np.array([0, 0, 1, 1, 2])) == 4 / 2


@pytest.mark.parametrize("method", [None, "nsnmf"])
def test_every_criterion_is_in_the_survey(cohort, method):
    survey = unshuffle.discover(cohort, k=range(2, 5), method=method, runs=5).survey
    names = "cophenetic dispersion pac rmse rss rss_bend gap silhouette dunn weight_sparseness"
    assert np.isfinite(survey[names.split()]).all(axis=None)
    assert survey["rss"].is_monotonic_decreasing
