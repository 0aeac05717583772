"""Principal coordinates of a table of all pairs."""

import numpy as np
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist

from unshuffle.similarity import principal_coordinates


@given(st.integers(0, 1000), st.integers(1, 4))
def test_coordinates_give_back_the_distances_even_from_a_kernel(seed, dimensions):
    X = np.random.default_rng(seed).normal(size=(60, dimensions))
    distances = cdist(X, X)
    for table, is_distance in [
        (distances, True),
        (X @ X.T, False),
        (np.exp(-(distances**2) / 2), False),
    ]:
        points = principal_coordinates(table, distances=is_distance)
        np.testing.assert_allclose(cdist(points, points), distances, atol=1e-5)
