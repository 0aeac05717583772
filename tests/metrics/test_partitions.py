"""Measures of one partition, and of a consensus matrix."""

import numpy as np
import pytest
from helpers import rngs
from hypothesis import given
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from unshuffle.metrics import cophenetic, dispersion, dunn_index, pac, silhouettes


def test_consensus_measures_on_known_matrices():
    blocks = np.kron(np.eye(2), np.ones((3, 3)))
    assert (cophenetic(blocks), dispersion(blocks), pac(blocks)) == pytest.approx((1, 1, 0))
    undecided = np.full((4, 4), 0.5) + np.eye(4) / 2
    assert np.isnan(cophenetic(undecided))
    assert (dispersion(undecided), pac(undecided)) == (0.25, 1)
    chain = np.array([[1, 0.9, 0.2], [0.9, 1, 0.6], [0.2, 0.6, 1]])
    assert cophenetic(chain) == pytest.approx(np.corrcoef([0.1, 0.8, 0.4], [0.1, 0.6, 0.6])[0, 1])


@given(rngs)
def test_silhouettes_match_scikit_learn(rng):
    points, labels = rng.normal(size=(15, 2)), np.r_[0, 1, rng.integers(0, 5, 13)]
    expected = silhouette_samples(points, labels)
    np.testing.assert_allclose(silhouettes(cdist(points, points), labels), expected, atol=1e-7)


def test_dunn_index():
    points = np.array([[0], [1], [5], [7], [20]])
    assert dunn_index(cdist(points, points), np.array([0, 0, 1, 1, 2])) == 4 / 2
