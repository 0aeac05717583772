"""Clusters from a non-negative factor of the normalised affinities."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_count, check_number
from unshuffle.spectral._base import GraphClusterer, Partition
from unshuffle.spectral._rounding import argmax_nonempty, round_by_directions
from unshuffle.spectral._workspace import Workspace

_BACKGROUND = 0.2  # a zero in the start would never recover


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SpectralNMF(GraphClusterer):
    """Clusters by symmetric NMF of a graph.

    It fits H Hᵀ, with H ≥ 0, to the normalised affinities, starting from the spectral clusters.
    A sample's label is the largest entry of its row of H.

    Parameters
    ----------
    max_iter : int, default=500
        The most updates of H.
    tol : float, default=1e-6
        The updates stop when H changes by less than this share of its norm.

    Attributes
    ----------
    memberships_ : ndarray of shape (n_samples, n_clusters_)
        The rows of H, scaled to sum to 1.
    n_iter_ : int
        The number of updates made.

    Notes
    -----
    This is a reconstruction from a description of the method, not checked against its code.

    References
    ----------
    After Wang and Fu (2011), reconstructed from a description of the method.

    Ding, He and Simon (2005), for the update rule.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import SpectralNMF
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = SpectralNMF(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.memberships_.shape
    (90, 3)
    """

    max_iter: int = 500
    tol: float = 1e-6

    def _check_parameters(self, n: int) -> None:
        super()._check_parameters(n)
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        embedding = workspace.solve(graph, k)
        scales = sparse.diags_array(embedding.masses**-0.5)
        start = indicators(round_by_directions(embedding)).toarray() + _BACKGROUND
        normalised = scales @ graph @ scales
        factor, self.n_iter_ = symmetric_factor(normalised, start, self.max_iter, self.tol)
        self._shares = (factor + 1e-150) / (factor + 1e-150).sum(axis=1, keepdims=True)
        labels = argmax_nonempty(self._shares)
        return Partition(labels, self._shares[np.arange(len(labels)), labels])

    def _store_partition(self, partition: Partition) -> None:
        super()._store_partition(partition)
        self.memberships_ = self._by_sample(self._shares[:, self._numbers.argsort()], 0)


def symmetric_factor(
    matrix: Sparse, start: Floats, max_iter: int, tol: float
) -> tuple[Floats, int]:
    """Lower ‖matrix - H Hᵀ‖², without ever forming H Hᵀ; also return the steps taken."""
    factor = start * np.sqrt(np.sum(start * (matrix @ start)) / np.sum((start.T @ start) ** 2))
    for step in range(1, max_iter + 1):
        ratios = matrix @ factor / np.maximum(factor @ (factor.T @ factor), 1e-300)
        change = factor * (ratios - 1) / 2
        factor = np.maximum(factor + change, 1e-100)  # subnormal numbers are slow
        if np.linalg.norm(change) <= tol * np.linalg.norm(factor):
            return factor, step
    return factor, max_iter
