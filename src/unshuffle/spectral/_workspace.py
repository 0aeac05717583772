"""What one fit works on: the vertices, the solver's settings, and cached eigenvectors."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.limits import MAX_CELLS
from unshuffle.spectral._embedding import Embedding, Problem, max_suggested_k, solve, suggest_k
from unshuffle.spectral._graph import PrecomputedGraph

_CLEAN_CUT = 0.02  # a graph whose best cut costs more has communities rather than a shape
# Up to this many distinct rows, repeated this often on average, are categories: a cluster each.
_FEW_DISTINCT = 10
_REPEATED = 5


@dataclass
class Workspace:
    vertices: Any  # a PointCloud or a PrecomputedGraph
    solver: str
    seed: int
    n_jobs: int | None
    n_cached: int = 0  # vectors to solve for and keep, because other k will follow
    _cache: dict[str, Embedding] = field(default_factory=dict)

    def solve(
        self, graph: Sparse, count: int, laplacian: str = "normalised", masses: Floats | None = None
    ) -> Embedding:
        if not self.n_cached or masses is not None or graph is not self.vertices.graph():
            return self._solve(Problem.from_graph(graph, laplacian, masses), count)
        if laplacian not in self._cache or len(self._cache[laplacian].values) < count:
            n_vectors = min(max(count, self.n_cached), graph.shape[0])
            self._cache[laplacian] = self._solve(Problem.from_graph(graph, laplacian), n_vectors)
        return self._cache[laplacian].first(count)

    def choose_k(self) -> tuple[int, Floats]:
        """A number of clusters, and the eigenvalues that suggest it."""
        values = self._spectrum("normalised")
        k = suggest_k(values)
        size = self.vertices.size
        if not values.any() and size > 1:  # more components than were looked for
            count = connected_components(self.vertices.graph(), return_labels=False)
            return min(count, MAX_CELLS // (10 * size) + 1), values
        if size <= _FEW_DISTINCT and np.sum(self.vertices.vertex_of >= 0) >= _REPEATED * size:
            return size, values[:0]
        if isinstance(self.vertices, PrecomputedGraph) and values[k - 1] > _CLEAN_CUT:
            values = self._spectrum("regularised")
            k = suggest_k(values, power=1)
        return k, values

    def _spectrum(self, laplacian: str) -> Floats:
        problem = Problem.from_graph(self.vertices.graph(), laplacian)
        count = min(max_suggested_k(problem.size) + 1, problem.size)
        return self._solve(problem, count, rough=True).values

    def _solve(self, problem: Problem, count: int, *, rough: bool = False) -> Embedding:
        return solve(problem, count, self.solver, self.seed, self.n_jobs, rough=rough)
