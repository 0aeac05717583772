"""Shifts, kernels and the Laplacian's pseudo-inverse of a table of all pairs."""

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import rbf_kernel

from unshuffle.similarity import (
    gaussian_kernel,
    lapin,
    threshold_shift,
)


def test_mean_similarity_of_consonants(shared_data):
    A = pd.read_csv(shared_data / "structures/consonants.csv", index_col=0).to_numpy()
    assert_allclose((A - threshold_shift(A))[~np.eye(16, dtype=bool)], 0.0581583, atol=1e-7)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_shift_symmetrises_and_ignores_the_diagonal(container):
    A = container(np.array([[np.nan, 4, 0], [2, 9, 0], [0, 0, np.inf]]))
    assert_array_equal(threshold_shift(A), [[0, 2, -1], [2, 0, -1], [-1, -1, 0]])
    assert threshold_shift(A, 0.5)[0, 1] == 2.5


def test_gaussian_kernel():
    sigma = np.median(pdist(IRIS)[pdist(IRIS) > 0])
    expected = rbf_kernel(IRIS, gamma=0.5 / sigma**2)
    assert_allclose(gaussian_kernel(cdist(IRIS, IRIS) * 1e200), expected)
    assert_allclose(gaussian_kernel(cdist(IRIS, IRIS), 1), rbf_kernel(IRIS, gamma=0.5))
    assert_array_equal(gaussian_kernel(np.zeros((3, 3))), 1)


def test_lapin_of_a_path_and_of_components():
    path = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0.0]])
    inverse = lapin(path)
    assert_allclose(inverse[[0, 1, 0, 0], [0, 1, 1, 2]], [0.625, 0.25, -0.17678, -0.375], atol=1e-5)
    apart = lapin(sparse.block_diag([path, np.zeros((1, 1)), path * 1e-30]))
    assert_allclose(apart, sparse.block_diag([inverse, np.zeros((1, 1)), inverse]).toarray())
