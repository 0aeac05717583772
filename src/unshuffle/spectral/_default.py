"""Our default spectral clustering."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.labels import indicators
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.spectral._base import Division, EmbeddingClusterer
from unshuffle.spectral._embedding import Embedding
from unshuffle.spectral._rounding import by_directions
from unshuffle.spectral._sheets import is_clearer, squeezing
from unshuffle.spectral._source import Source
from unshuffle.spectral._strays import round_past_strays

_STRAY = 0.1  # of the mean size of a cluster
_DANGLING = 0.05  # of the mean volume of a cluster


@dataclass(eq=False, repr=False, kw_only=True)
class SpectralClustering(EmbeddingClusterer):
    """Normalised cuts on a neighbour graph that needs no bandwidth.

    The result depends neither on the units of X nor on the order of its rows. Small inputs are
    solved exactly, and large ones in time and memory nearly proportional to their size. A few
    outliers, or a twig of a network, do not take a cluster from a real group, nor do the sheets
    into which a feature of a few values cuts the points.

    It has the parameters and attributes of `EmbeddingClusterer`.

    Attributes
    ----------
    spectrum_ : ndarray
        Only if `n_clusters` is None: the eigenvalues that suggested it.
    """

    def _source(self, X: Any, seed: int) -> Source:
        self._factors: Floats | None = None
        source = super()._source(X, seed)
        self._squeezed: tuple[Floats, Source] | None = None
        if self.affinity == "neighbours":
            factors = squeezing(source.vertices, self.n_neighbors)
            if factors is not None:
                self._squeezed = factors, super()._source(self._points(X) * factors, seed)
        return source

    def _fit_at(self, source: Source, k: int | None) -> Self:
        self._factors = None
        with one_blas_thread():
            if self._squeezed and is_clearer(self._squeezed[1], source, k):
                self._factors, source = self._squeezed
        return super()._fit_at(source, k)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        super().fit(X)
        self._squeezed = None
        return self

    def _points(self, X: Any) -> Floats:
        points = super()._points(X)
        return points if self._factors is None else points * self._factors

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        embedding = source.solve(graph, k)
        if self.affinity == "precomputed":
            return self._kept(*_past_twigs(source, graph, embedding))
        if self.n_clusters is None:
            return self._kept(embedding, by_directions(embedding))

        def are_strays(labels: Ints) -> Mask:
            sizes = np.bincount(labels[source.vertices.vertex_of])
            return (sizes <= self.n_neighbors) & (sizes < _STRAY * sizes.mean())

        rounded = round_past_strays(graph, embedding, partial(source.solve, graph), are_strays)
        return self._kept(rounded.embedding, rounded.labels, rounded.confidence)


def _past_twigs(source: Source, graph: Sparse, embedding: Embedding) -> tuple[Embedding, Ints]:
    labels = by_directions(embedding)
    volumes = np.bincount(labels, embedding.masses)
    if volumes.min() < _DANGLING * volumes.mean() and embedding.values.any():
        regularised = source.solve(graph, len(volumes), "regularised")
        other = by_directions(regularised)
        if _modularity(graph, other) > _modularity(graph, labels):
            return regularised, other
    return embedding, labels


def _modularity(graph: Sparse, labels: Ints) -> float:
    members = indicators(labels)
    between = members.T @ graph @ members / graph.sum()
    return float(between.trace() - np.sum(between.sum(axis=1) ** 2))
