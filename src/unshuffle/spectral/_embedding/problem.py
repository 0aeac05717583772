"""The one eigenproblem that all methods pose."""

from typing import NamedTuple, Self

import numpy as np

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.eigen import lowest_pairs

LAPLACIANS = ("normalised", "plain", "regularised", "adjacency")


class Embedding(NamedTuple):
    """The lowest eigenvalues and eigenvectors of a graph."""

    values: Floats  # rising
    vectors: Floats  # (vertices, values), orthonormal under `masses`
    masses: Floats

    def first(self, count: int) -> Self:
        return self._replace(values=self.values[:count], vectors=self.vectors[:, :count])


class Problem(NamedTuple):
    """(L + diag(potential)) u = λ diag(masses) u, where L is the Laplacian of the graph."""

    graph: Sparse
    degrees: Floats
    masses: Floats
    potential: Floats

    @classmethod
    def from_graph(cls, graph: Sparse, laplacian: str, masses: Floats | None = None) -> Self:
        degrees = graph.sum(axis=1)
        potential = np.zeros(len(degrees))
        if laplacian == "regularised":
            potential += degrees.mean()
        elif laplacian == "adjacency":  # the lowest of (largest degree) I - W
            potential += degrees.max() - degrees
        if masses is None:
            by_degree = laplacian in ("normalised", "regularised")
            masses = degrees + potential if by_degree else np.ones(len(degrees))
        return cls(graph, degrees, np.where(masses > 0, masses, masses.max() or 1.0), potential)

    @property
    def size(self) -> int:
        return len(self.masses)

    @property
    def upper_bound(self) -> float:
        """No eigenvalue is higher (Gershgorin)."""
        return float(((2 * self.degrees + self.potential) / self.masses).max()) or 1.0

    def dense(self) -> Floats:
        """The symmetric form, whose eigenvectors are √masses times those asked for."""
        scales = self.masses**-0.5
        matrix = self.graph.toarray()
        matrix *= -scales
        matrix *= scales[:, None]
        matrix[np.diag_indices(self.size)] += (self.degrees + self.potential) / self.masses
        return matrix

    def solve_dense(self, count: int) -> tuple[Floats, Floats]:
        values, vectors = lowest_pairs(self.dense(), count)
        return values, vectors / np.sqrt(self.masses)[:, None]
