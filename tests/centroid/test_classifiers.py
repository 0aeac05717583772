"""Choosing features by shrunken centroids and by ClaNC."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import parametrize_with_checks

from unshuffle.centroid import ClaNC, ShrunkenCentroids


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("model", [ShrunkenCentroids(), ClaNC(), ClaNC(None)], ids=repr)
def test_few_genes_tell_the_leukemias_apart(golub, model):
    logs = np.log2(golub[0])
    assert cross_val_score(model, logs, golub[1], cv=4).mean() >= 0.85
    assert "M27891_at" in model.fit(logs, golub[1]).get_feature_names_out()  # CST3
    assert model.get_support().sum() < 500
