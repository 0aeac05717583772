"""A given affinity matrix as a graph."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.graphs import as_weights, undirected
from unshuffle._core.labels import places_of
from unshuffle.spectral._graph.kernels import MIN_WEIGHT

_TINY_COMPONENT = 0.05  # of the mean size of a cluster


class PrecomputedGraph:
    """The vertices that can be clustered.

    A component far smaller than a cluster would cost nothing to cut, and so take one for itself.
    Such components, isolated vertices too, are set aside, unless k is the number of components.

    Attributes
    ----------
    vertex_of : ndarray of shape (n_samples,)
        -1 for a sample that was set aside.
    """

    def __init__(self, affinity: Any, k: int | None) -> None:
        weights = as_weights(affinity)
        hashes = _row_hashes(weights)
        graph = undirected(weights)
        del weights  # as large as the graph
        self.unit = float(graph.data.max(initial=0)) or 1.0
        graph.data /= self.unit
        graph.data[graph.data < MIN_WEIGHT**2] = 0
        graph.eliminate_zeros()
        self._kept = np.flatnonzero(in_large_components(graph, k))
        self.size = len(self._kept)
        self.rank = np.arange(len(self._kept))
        self.vertex_of = np.full(graph.shape[0], -1)
        self.vertex_of[self._kept] = self.rank
        self._row_hashes = hashes[self._kept]
        self._graph = graph if self.size == graph.shape[0] else graph[self._kept][:, self._kept]

    def graph(self, affinity: str = "", bandwidth: float | None = None) -> Sparse:
        return self._graph

    def links(self, X: Any) -> tuple[Sparse, Ints]:
        """As `PointCloud.links`, from the affinities of new samples to the fitted ones."""
        weights = as_weights(X)
        hashes = _row_hashes(weights)
        same = np.where(hashes > 0, places_of(hashes, self._row_hashes), -1)
        return weights[:, self._kept] / self.unit, same

    def drop_caches(self) -> None:
        pass


def _row_hashes(weights: Sparse) -> Floats:
    """A random projection of each row, which tells it from all others."""
    return weights @ np.random.default_rng(0).random(weights.shape[1])


def in_large_components(graph: Sparse, k: int | None) -> Mask:
    """Mark the vertices outside tiny components; all, if the components are the k clusters."""
    count, components = connected_components(graph, directed=False)
    sizes = np.bincount(components)
    mean = sizes[sizes > 1].sum() / k if k else sizes.max() / 3
    kept = ((sizes > 1) & (sizes >= min(_TINY_COMPONENT * mean, sizes.max())))[components]
    return kept if count != k and kept.sum() >= (k or 1) else np.ones(len(components), bool)
