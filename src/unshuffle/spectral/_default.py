"""Our default spectral clustering."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.labels import indicators
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._base import EmbeddingClusterer, Partition
from unshuffle.spectral._discrete_features import has_clearer_eigengap, shrink_factors
from unshuffle.spectral._embedding import Embedding
from unshuffle.spectral._outliers import round_past_outliers
from unshuffle.spectral._rounding import round_by_directions
from unshuffle.spectral._workspace import Workspace

_OUTLIER_SIZE = 0.1  # an outlier cluster is under this share of the mean size of a cluster
_DANGLING_VOLUME = 0.05  # a dangling tree is under this share of the mean volume of a cluster


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SpectralClustering(EmbeddingClusterer):
    """Finds clusters of any shape by normalised cuts, on a graph that needs no bandwidth.

    Each sample is linked to its nearest neighbours, and the lowest eigenvectors of that graph
    are clustered by k-means. The result depends neither on the units of X nor on the order of
    its rows. Small inputs are solved exactly, and large ones in time and memory nearly
    proportional to their size.

    A few outliers, or a tree that dangles from a network, do not take a cluster from a real
    group. Nor do the layers into which a discrete-valued feature splits the points.

    Notes
    -----
    With s a point's mean distance to its neighbours and g the median of s, an edge of length δ
    weighs max(exp(−δ² / 1.5g²), 0.1 exp(−δ² / s₁s₂)), and a tenth of that unless its ends are
    mutual neighbours. A spanning tree keeps the graph connected. Duplicate rows count as one
    heavier point. On large data in over four dimensions the neighbours are approximate, and other
    units can then move a few points on a border.

    A long group beside a small one may be cut in half, and groups that cross are not told apart.
    The suggested number of clusters tends to be low where groups touch. `predict` places every
    point, however far away it is. Sparse features are made dense.

    References
    ----------
    After Shi and Malik (2000), for the normalised cut.

    Damle, Minden and Ying (2019), for the start of k-means by pivoted QR.

    Qin and Rohe (2013), for the regularised Laplacian of a network.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from unshuffle.metrics import misplaced
    >>> from unshuffle.spectral import SpectralClustering
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> model = SpectralClustering(n_clusters=2).fit(X)
    >>> misplaced(y, model.labels_)
    0
    >>> model.transform([[0.0, 1.0]]).shape
    (1, 2)
    """

    def _workspace(self, X: Any, seed: int) -> Workspace:
        self._factors: Floats | None = None
        workspace = super()._workspace(X, seed)
        self._shrunk: tuple[Floats, Workspace] | None = None
        if self.affinity == "neighbours":
            factors = shrink_factors(workspace.vertices, self.n_neighbors)
            if factors is not None:
                self._shrunk = factors, super()._workspace(self._points(X) * factors, seed)
        return workspace

    def _fit_at(self, workspace: Workspace, k: int | None) -> Self:
        self._factors = None
        with one_blas_thread():
            if self._shrunk is not None:
                factors, shrunk = self._shrunk
                if has_clearer_eigengap(shrunk, workspace, k):
                    self._factors = factors
                    workspace = shrunk
        return super()._fit_at(workspace, k)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        super().fit(X)
        self._shrunk = None
        return self

    def _points(self, X: Any) -> Floats:
        points = super()._points(X)
        return points if self._factors is None else points * self._factors

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        embedding = workspace.solve(graph, k)
        if self.affinity == "precomputed":
            return self._store_embedding(*_round_network(workspace, graph, embedding))
        if self.n_clusters is None:
            return self._store_embedding(embedding, round_by_directions(embedding))

        def are_outliers(labels: Ints) -> Mask:
            sizes = np.bincount(labels[workspace.vertices.vertex_of])
            return (sizes <= self.n_neighbors) & (sizes < _OUTLIER_SIZE * sizes.mean())

        rounded = round_past_outliers(
            graph, embedding, partial(workspace.solve, graph), are_outliers
        )
        return self._store_embedding(rounded.embedding, rounded.labels, rounded.confidence)


def _round_network(
    workspace: Workspace, graph: Sparse, embedding: Embedding
) -> tuple[Embedding, Ints]:
    """Round. If a dangling tree takes a cluster, try the regularised Laplacian as well."""
    labels = round_by_directions(embedding)
    volumes = np.bincount(labels, embedding.masses)
    if volumes.min() < _DANGLING_VOLUME * volumes.mean() and embedding.values.any():
        regularised = workspace.solve(graph, len(volumes), "regularised")
        other = round_by_directions(regularised)
        if _modularity(graph, other) > _modularity(graph, labels):
            return regularised, other
    return embedding, labels


def _modularity(graph: Sparse, labels: Ints) -> float:
    members = indicators(labels)
    between = members.T @ graph @ members / graph.sum()
    return float(between.trace() - np.sum(between.sum(axis=1) ** 2))
