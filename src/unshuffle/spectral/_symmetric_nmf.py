"""Clusters from a non-negative factor of the normalised affinities."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_count, check_number
from unshuffle.spectral._base import Division, GraphClusterer
from unshuffle.spectral._rounding import by_directions, highest
from unshuffle.spectral._source import Source

_BACKGROUND = 0.2  # a zero in the start would never recover


@dataclass(eq=False, repr=False, kw_only=True)
class SpectralNMF(GraphClusterer):
    """Fits H Hᵀ, H ≥ 0, to the normalised affinities, and labels by each row's largest entry.

    A reconstruction of Wang and Fu (2011), by the rule of Ding, He and Simon (2005), started from
    the spectral clusters.

    Parameters
    ----------
    max_iter : int, default=500
    tol : float, default=1e-6
        It stops when H changes by less than this share.

    Attributes
    ----------
    memberships_ : ndarray of shape (n_samples, n_clusters)
        The rows of H, scaled to sum to 1.
    n_iter_ : int
    """

    max_iter: int = 500
    tol: float = 1e-6

    def _check_parameters(self, n: int) -> None:
        super()._check_parameters(n)
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        embedding = source.solve(graph, k)
        scales = sparse.diags_array(embedding.masses**-0.5)
        start = indicators(by_directions(embedding)).toarray() + _BACKGROUND
        factor, self.n_iter_ = symmetric_factor(
            scales @ graph @ scales, start, self.max_iter, self.tol
        )
        self._shares = (factor + 1e-150) / (factor + 1e-150).sum(axis=1, keepdims=True)
        labels = highest(self._shares)
        return Division(labels, self._shares[np.arange(len(labels)), labels])

    def _keep(self, division: Division) -> None:
        super()._keep(division)
        self.memberships_ = self._by_sample(self._shares[:, self._numbers.argsort()], 0)


def symmetric_factor(
    matrix: Sparse, start: Floats, max_iter: int, tol: float
) -> tuple[Floats, int]:
    """Lower ‖matrix - H Hᵀ‖², without ever forming H Hᵀ; also return the steps taken."""
    factor = start * np.sqrt(np.sum(start * (matrix @ start)) / np.sum((start.T @ start) ** 2))
    for step in range(1, max_iter + 1):
        change = (
            factor * (matrix @ factor / np.maximum(factor @ (factor.T @ factor), 1e-300) - 1) / 2
        )
        factor = np.maximum(factor + change, 1e-100)  # subnormal numbers are slow
        if np.linalg.norm(change) <= tol * np.linalg.norm(factor):
            return factor, step
    return factor, max_iter
