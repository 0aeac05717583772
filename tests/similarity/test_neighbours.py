"""Exact and approximate nearest neighbours."""

import numpy as np
import shapes
from helpers import seeds
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist

from unshuffle.similarity import nearest_neighbours, neighbour_index


@given(seeds, st.integers(2, 700), st.sampled_from([1, 2, 4, 5, 33]), st.integers(1, 40))
def test_few_points_get_their_exact_neighbours(seed, n, d, count):
    rng, count = np.random.default_rng(seed), min(count, n - 1)
    X, new = rng.normal(50, 1, (n, d)), rng.normal(50, 2, (9, d))
    index = neighbour_index(X, n_jobs=2)
    points = X[index.order]
    for queries, found, skip in [
        (points, index.neighbours(count), 1),
        (new, index.query(new, count), 0),
    ]:
        lengths = cdist(queries, points)
        np.testing.assert_allclose(
            found.distances, np.sort(lengths)[:, skip : skip + count], 1.1e-3
        )
        np.testing.assert_allclose(
            found.distances, np.take_along_axis(lengths, found.indices, 1), 1.1e-3
        )


def test_many_points_get_most_of_theirs_with_any_number_of_threads():
    X = shapes.blobs(30_000, 6)[0]
    indexes = [neighbour_index(X, n_jobs=n_jobs) for n_jobs in (1, 3)]
    near, again = (index.neighbours(10).indices for index in indexes)
    np.testing.assert_array_equal(near, again)
    points = X[indexes[0].order]
    exact = cdist(points[::150], points).argsort()[:, :11]
    asked = indexes[0].query(points[::150], 11).indices
    for found, true in [(near[::150], exact[:, 1:]), (asked, exact)]:
        assert np.mean([np.isin(a, b) for a, b in zip(true, found, strict=True)]) > 0.9


def test_neighbours_are_exact_across_blocks():
    points = np.random.default_rng(0).normal(size=(1100, 4))
    expected = cdist(points, points).argsort(axis=1)[:, 1:4]
    np.testing.assert_array_equal(nearest_neighbours(points, 3, n_jobs=2).indices, expected)
