"""The scatter that each group explains, and its description in words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

import unshuffle
from unshuffle.analyses.pair_scatter import explain_distances
from unshuffle.analyses.scatter import Units, explain_features

IRIS = load_iris()
NAMES = [name.removesuffix(" (cm)") for name in IRIS.feature_names]


def test_the_species_of_iris_are_explained_as_published():
    scaled = (IRIS.data - IRIS.data.mean(axis=0)) / np.ptp(IRIS.data, axis=0)
    found = explain_features(scaled, IRIS.target, 3, Units(IRIS.data, pd.Index(NAMES)))
    assert list(100 * found.descriptions["share"]) == pytest.approx(
        [47.026, 3.039, 30.983], abs=1e-3
    )
    explained = found.scatter["explained"][NAMES]
    assert list(explained) == pytest.approx([0.61871, 0.40078, 0.94137, 0.92888], abs=1e-5)
    assert "petal width 79% below the mean" in found.descriptions["description"][1]
    setosa = found.contributions.query("group == 1").set_index("feature").loc[NAMES]
    assert list(100 * setosa["share"]) == pytest.approx([6.571, 2.897, 18.394, 19.164], abs=1e-3)


def test_discover_explains_its_groups_from_their_centres():
    found = unshuffle.discover(pd.DataFrame(IRIS.data, columns=NAMES), k=3)
    plain = (found.samples["flag"] == "").to_numpy()
    X, labels = IRIS.data[plain], found.labels[plain].to_numpy(int) - 1
    direct = explain_features(X / X.std(axis=0), labels, 3, Units(X, pd.Index(NAMES)))
    pd.testing.assert_frame_equal(found.descriptions, direct.descriptions)
    pd.testing.assert_frame_equal(found.scatter, direct.scatter)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_distances_explain_as_much_as_their_points(seed, k):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(25, 3)), rng.integers(-1, k, 25)
    by_points = explain_features(X, labels, k, None).descriptions["share"]
    by_pairs = explain_distances(squareform(pdist(X)), labels, k, lambda _: "").descriptions
    np.testing.assert_allclose(by_pairs["share"], by_points, atol=1e-10)


@pytest.mark.parametrize(
    ("inside", "outside", "phrase"),
    [
        ([-40_000] * 2, [9000] * 2, "a 24,500 below the mean"),
        ([0] + [1] * 999, [0] * 1000, "a in 99.9% (50% overall)"),
        ([0.1] * 2, [100] * 2, "a 99.8% below the mean"),
        ([2009] * 2, [2007] * 2, "a 1 above the mean"),
        ([0.1] * 3, [0.1] * 4, "near the mean throughout"),
        ([np.nan] * 2, [1, 2], "near the mean throughout"),
    ],
)
def test_the_wording_of_a_mean(inside, outside, phrase):
    values = np.array([inside + outside], float).T
    labels = np.repeat([0, 1], [len(inside), len(outside)])
    found = explain_features(np.nan_to_num(values), labels, 2, Units(values, pd.Index(["a"])))
    assert found.descriptions["description"][1] == phrase
