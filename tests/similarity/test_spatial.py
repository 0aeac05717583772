"""The graph of adjacent places."""

import numpy as np
import pytest
from helpers import seeds
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics.pairwise import haversine_distances

from unshuffle.similarity import (
    spatial_graph,
)


def cells(*shape):
    return np.argwhere(np.ones(shape)).astype(float)


@pytest.mark.parametrize(
    "placed",
    [
        lambda grid: grid * [0.1, 25] + 1000,
        lambda grid: (grid / 3).round(3),
        lambda grid: grid @ [[0.8, 0.6], [-0.6, 0.8]],
    ],
)
def test_a_grid_links_adjacent_cells(placed):
    mask = np.ones((7, 9), dtype=bool)
    mask[2:4, 3:6] = False
    expected = grid_to_graph(7, 9, mask=mask).toarray() - np.eye(mask.sum())
    order = np.random.default_rng(0).permutation(mask.sum())
    graph = spatial_graph(placed(np.argwhere(mask)[order]))
    assert_array_equal(graph.toarray(), expected[order][:, order])


def test_a_hexagonal_grid_links_adjacent_cells():
    grid = cells(6, 6) @ [[1, 0], [0.5, np.sqrt(0.75)]]
    assert_array_equal(spatial_graph(grid).toarray(), np.isclose(cdist(grid, grid), 1))


def test_the_globe_has_no_seam():
    world = cells(36, 5) * [10, 20] - [180, 10]
    graph = spatial_graph(world, geographic=True)
    assert graph[0, 35 * 5] == 1
    assert graph.nnz == 2 * (36 * 5 + 36 * 4)
    places = np.random.default_rng(0).uniform([170, 60], [190, 89], (80, 2))
    places[places[:, 0] > 180, 0] -= 360
    nearest = haversine_distances(np.radians(places[:, ::-1])).argsort(axis=1)[:, 1:7]
    assert np.take_along_axis(spatial_graph(places, geographic=True).toarray(), nearest, 1).all()


@given(seeds)
def test_islands_are_joined_by_their_shortest_links(seed):
    points = np.random.default_rng(seed).normal(size=(60, 2))
    tree = minimum_spanning_tree(cdist(points, points)).toarray() > 0
    assert_array_equal(spatial_graph(points, n_neighbours=1).toarray(), tree | tree.T)


@given(seeds, st.integers(0, 3), st.integers(1, 8))
def test_every_ward_cluster_is_connected(seed, decimals, k):
    rng = np.random.default_rng(seed)
    places = (rng.normal(size=(70, 2)) + 20 * rng.integers(3, size=(70, 1))).round(decimals)
    graph = spatial_graph(places)
    assert (graph != graph.T).nnz == 0
    assert not graph.diagonal().any()
    assert connected_components(graph)[0] == 1
    labels = AgglomerativeClustering(k, connectivity=graph).fit_predict(rng.normal(size=(70, 3)))
    for group in range(k):
        assert connected_components(graph[labels == group][:, labels == group])[0] == 1


@pytest.mark.parametrize("n", [1, 2, 5000])
def test_rows_at_one_place_stay_sparse(n):
    graph = spatial_graph(np.ones((n, 2)))
    assert connected_components(graph)[0] == 1
    assert graph.nnz <= 12 * n
