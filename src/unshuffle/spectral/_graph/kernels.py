"""Graphs over all pairs of points, and over those within a radius."""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.graphs import check_edges
from unshuffle._runtime.parallel import runs_of

MIN_WEIGHT = 1e-12
_BLOCK = 500


def squared_distances(first: Floats, second: Floats) -> Floats:
    origin = np.sort(second[:: 1 + len(second) // 15], axis=0)
    origin = origin[len(origin) // 2]  # products lose the detail of points far from the origin
    return euclidean_distances(first - origin, second - origin, squared=True)


def all_pairs(points: Floats, widths: Floats) -> Sparse:
    """exp(-distance² / (width_i width_j)), without the diagonal and negligible weights."""
    check_edges(len(points) ** 2)
    blocks = []
    for rows in runs_of(len(points), _BLOCK):
        weights = np.exp(-squared_distances(points[rows], points) / np.outer(widths[rows], widths))
        np.fill_diagonal(weights[:, rows], 0)
        weights[weights < MIN_WEIGHT] = 0
        blocks.append(sparse.csr_array(weights))
    return sparse.vstack(blocks, "csr")


def pairs_within(points: Floats, radius: float) -> Sparse:
    points = points - np.median(points, axis=0)
    search = NearestNeighbors(radius=radius).fit(points)
    sample = search.radius_neighbors(points[:: 1 + len(points) // 50], return_distance=False)
    check_edges(round(len(points) * np.mean([len(near) for near in sample])))
    graph = sparse.csr_array(search.radius_neighbors_graph())
    return graph.maximum(graph.T)
