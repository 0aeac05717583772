"""The one eigenproblem that all methods pose."""

from typing import NamedTuple, Self

import numpy as np

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.eigen import lowest_pairs

LAPLACIANS = ("normalised", "plain", "regularised", "adjacency")


class Embedding(NamedTuple):
    """The lowest solutions of an eigenproblem."""

    values: Floats  # rising
    vectors: Floats  # (vertices, values), orthonormal under `masses`
    masses: Floats

    def first(self, count: int) -> Self:
        return self._replace(values=self.values[:count], vectors=self.vectors[:, :count])


class Problem(NamedTuple):
    """(L + diag(leaks)) u = λ diag(masses) u, where L is the Laplacian of the graph."""

    graph: Sparse
    degrees: Floats
    masses: Floats
    leaks: Floats

    @classmethod
    def posed(cls, graph: Sparse, laplacian: str, masses: Floats | None = None) -> Self:
        degrees = graph.sum(axis=1)
        leaks = np.zeros(len(degrees))
        if laplacian == "regularised":
            leaks += degrees.mean()
        elif laplacian == "adjacency":  # the lowest of (largest degree) I - W
            leaks += degrees.max() - degrees
        if masses is None:
            by_degree = laplacian in ("normalised", "regularised")
            masses = degrees + leaks if by_degree else np.ones(len(degrees))
        return cls(graph, degrees, np.where(masses > 0, masses, masses.max() or 1.0), leaks)

    @property
    def size(self) -> int:
        return len(self.masses)

    @property
    def ceiling(self) -> float:
        """No eigenvalue is higher (Gershgorin)."""
        return float(((2 * self.degrees + self.leaks) / self.masses).max()) or 1.0

    def dense(self) -> Floats:
        """The symmetric form, whose eigenvectors are √masses times those asked for."""
        scales = self.masses**-0.5
        matrix = self.graph.toarray()
        matrix *= -scales
        matrix *= scales[:, None]
        matrix[np.diag_indices(self.size)] += (self.degrees + self.leaks) / self.masses
        return matrix

    def solved_densely(self, count: int) -> tuple[Floats, Floats]:
        values, vectors = lowest_pairs(self.dense(), count)
        return values, vectors / np.sqrt(self.masses)[:, None]
