"""The scatter that groups explain."""

import numpy as np
import pytest
from helpers import IRIS, SPECIES, seeds
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import sparse

from unshuffle.metrics import explain_scatter
from unshuffle.preprocessing import TableScaler


def test_scatter_that_the_species_explain():
    scaler = TableScaler().fit(IRIS)
    total, by_feature, explained, centres = explain_scatter(scaler.transform(IRIS), SPECIES)
    assert 100 * explained.sum() / total == pytest.approx(81.049, abs=1e-3)
    assert_allclose(100 * explained.sum(axis=1) / total, [47.026, 3.039, 30.983], atol=1e-3)
    shares = explained.sum(axis=0) / by_feature
    assert_allclose(shares, [0.61871, 0.40078, 0.94137, 0.92888], atol=1e-5)
    assert_allclose(100 * explained[0] / total, [6.571, 2.897, 18.394, 19.164], atol=1e-3)
    petal_width = scaler.inverse_transform(centres)[0, 3]
    assert 1 - petal_width / IRIS[:, 3].mean() == pytest.approx(0.795, abs=1e-3)


@given(seeds)
def test_explained_and_unexplained_scatter_add_up(seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.7, (25, 4))
    labels, weights = rng.choice([-1, 0, 2, 3], 25), rng.random(25)
    Y = X - np.average(X, axis=0, weights=weights)
    dense = explain_scatter(Y, labels, weights)
    residuals = Y - np.where(labels[:, None] >= 0, dense.centres[labels], 0)
    assert_allclose(dense.explained.sum(axis=0) + weights @ residuals**2, dense.by_feature)
    assert not dense.centres[1].any()
    for a, b in zip(dense, explain_scatter(sparse.csr_matrix(X), labels, weights), strict=True):
        assert_allclose(a, b, atol=1e-12)


def test_no_group_explains_nothing():
    assert explain_scatter(IRIS, np.full(150, -1)).explained.shape == (0, 4)
