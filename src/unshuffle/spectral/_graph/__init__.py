"""The first stage: from points, or from given affinities, to a graph."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from unshuffle._core.arrays import Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_graph, as_points, check_edges
from unshuffle._core.parameters import check_above, check_count
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._graph.edges import as_matrix
from unshuffle.spectral._graph.kernels import squared_distances
from unshuffle.spectral._graph.points import AFFINITIES, PointCloud
from unshuffle.spectral._graph.precomputed import PrecomputedGraph, in_large_components

__all__ = [
    "PointCloud",
    "PrecomputedGraph",
    "Vertices",
    "as_matrix",
    "as_points",
    "between_samples",
    "build_graph",
    "check_graph_settings",
    "in_large_components",
    "squared_distances",
]

Vertices = PointCloud | PrecomputedGraph


def build_graph(
    X: Any,
    affinity: str = "neighbours",
    *,
    n_neighbors: int = 10,
    bandwidth: float | None = None,
    n_jobs: int | None = -1,
) -> Sparse:
    """Return the affinity matrix of the rows of X.

    A graph of points is always connected, by the edges of a spanning tree.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The points; for "precomputed", their affinities.
    affinity : str, default="neighbours"
        "neighbours" links the `n_neighbors` nearest, weighted by density; "radius" gives 1 within
        `bandwidth`; "gaussian" is exp(-distance² / (2 bandwidth²)); "self-tuning" is the local
        scaling of Zelnik-Manor and Perona (2004); and "precomputed" checks and symmetrises X.
    n_neighbors : int, default=10
        The number of nearest neighbours of each sample.
    bandwidth : float or None, default=None
        In the units of X. By default it follows the distance to the last of the neighbours.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    Returns
    -------
    sparse array of shape (n_samples, n_samples)
        Symmetric, with no diagonal.
    """
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    check_graph_settings(X.shape[0], affinity, n_neighbors, bandwidth)
    if affinity == "precomputed":
        return as_graph(X)
    with one_blas_thread():
        cloud = PointCloud(as_points(X), n_neighbors, 0, n_jobs)
        return between_samples(cloud, cloud.graph(affinity, bandwidth))


def check_graph_settings(n: int, affinity: str, n_neighbors: int, bandwidth: float | None) -> None:
    check_choice("affinity", affinity, [*AFFINITIES, "precomputed"])
    check_count("n_neighbors", n_neighbors)
    if bandwidth is not None:
        check_above("bandwidth", bandwidth, 0)
        if affinity not in ("radius", "gaussian"):
            raise InputError("Only the affinities 'radius' and 'gaussian' take a bandwidth.")
    if affinity in ("gaussian", "self-tuning"):
        check_edges(n * n)
    elif affinity != "precomputed":
        check_edges(n * min(n, 2 * n_neighbors))


def between_samples(vertices: Vertices, graph: Sparse) -> Sparse:
    """The graph in the order of the samples. A duplicate row is linked only to its first copy."""
    inside = np.flatnonzero(vertices.vertex_of >= 0).astype(np.int32)
    firsts = np.empty(vertices.size, np.int32)
    n = len(vertices.vertex_of)
    firsts[vertices.vertex_of[inside[::-1]]] = inside[::-1]
    originals = firsts[vertices.vertex_of[inside]]
    pairs = graph.tocoo()
    copies = originals != inside
    weights = np.where(pairs.row != pairs.col, pairs.data, 0)
    moved = sparse.csr_array((weights, (firsts[pairs.row], firsts[pairs.col])), (n, n))
    return moved + as_matrix(n, (inside[copies], originals[copies], np.ones(copies.sum())))
