"""Ward's and the divisive tree, and their linkage matrices."""

import numpy as np
import pytest
from helpers import SCALED, agree, within
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from unshuffle import InputError
from unshuffle.hierarchy import Divisive, linkage_of, ward_increments

SCATTER = np.sum(SCALED**2)


@parametrize_with_checks([Divisive()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_ward_on_iris():
    model = AgglomerativeClustering(3, compute_distances=True).fit(SCALED)
    increments = ward_increments(linkage_of(model))
    assert_allclose(increments[-3:], [1.42933, 4.97065, 29.03832], atol=5e-6)
    assert increments.sum() == pytest.approx(SCATTER)
    assert sorted(np.bincount(model.labels_)) == [33, 50, 67]
    assert increments[-2:].sum() / SCATTER == pytest.approx(0.82614, abs=5e-6)


def test_divisive_on_iris():
    model = Divisive().fit(SCALED)
    assert_allclose(model.increments_, [29.03832, 5.14557], atol=5e-6)
    assert np.bincount(model.labels_).tolist() == [61, 50, 39]
    assert model.increments_.sum() / SCATTER == pytest.approx(0.83039, abs=5e-6)
    assert model.linkage_[-2:, 3].tolist() == [100, 150]
    assert ward_increments(linkage_of(model))[-1] == pytest.approx(SCATTER)


@given(st.integers(0, 10_000), st.integers(2, 25), st.sampled_from([1, 3, 40]))
def test_the_tree_holds_every_smaller_fit(seed, k, width):
    X = np.random.default_rng(seed).lognormal(size=(25, width))
    model = Divisive(k).fit(X)
    assert hierarchy.is_valid_linkage(model.linkage_)
    assert hierarchy.is_monotonic(model.linkage_)
    assert agree(hierarchy.cut_tree(model.linkage_, k).ravel(), model.labels_)
    for count in (k, k // 2):
        cut = hierarchy.fcluster(model.linkage_, count, "maxclust")
        assert agree(cut, Divisive(n_clusters=count).fit_predict(X))
    assert model.increments_.sum() + within(X, model.labels_) == pytest.approx(25 * X.var(0).sum())
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(("unit", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_units_change_nothing(unit, shift):
    X, groups = make_blobs(90, centers=[[0, 0], [12, 0], [0, 19]], random_state=0)
    model = Divisive().fit(X * unit + shift)
    assert agree(model.labels_, groups)
    assert_allclose(model.linkage_[:, 2] / unit, Divisive().fit(X).linkage_[:, 2])


def test_duplicates():
    groups = np.repeat([0, 1, 2], [6, 3, 1])
    X = np.array([[0.1, 7], [0.3, 7], [0.9, 7]])[groups]
    assert_array_equal(Divisive(n_clusters=3).fit_predict(X), groups)
    assert Divisive().fit(X[:6]).n_clusters_ == 1
    assert Divisive().fit(X[:1]).linkage_.shape == (0, 4)
    with pytest.raises(InputError, match="3 distinct rows"):
        Divisive(n_clusters=4).fit(X)


def test_a_large_tree_can_be_drawn():
    model = Divisive(n_clusters=4).fit(make_blobs(5000, random_state=0)[0])
    leaves = hierarchy.dendrogram(model.linkage_, no_plot=True)["leaves"]
    assert np.count_nonzero(np.diff(model.labels_[leaves])) == 3


@pytest.mark.parametrize("method", ["ward", "average"])
def test_the_linkage_is_that_of_scipy(method):
    model = AgglomerativeClustering(3, linkage=method, compute_distances=True).fit(SCALED)
    assert_allclose(linkage_of(model), hierarchy.linkage(SCALED, method))


@pytest.mark.parametrize(
    ("model", "advice"),
    [(AgglomerativeClustering(), "compute_distances=True"), (KMeans(2), "builds no tree")],
)
def test_models_without_a_linkage(model, advice):
    with pytest.raises(InputError, match=advice):
        linkage_of(model.fit(SCALED))
