"""Eigenvectors to full accuracy: dense, or by Lanczos iteration on the inverse."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.eigen import lowest_pairs
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EDGES
from unshuffle._core.options import setting
from unshuffle.spectral._embedding.problem import Problem

_MAX_DENSE = 300
_SHIFT = 1e-9  # of the highest eigenvalue; the Laplacian itself is singular
_CHEAP = 3e9  # operations of a sparse factorisation
_AFFORDABLE = 1e13
_MAX_EXACT = 20_000
_ALWAYS_EXACT = 2000


def is_cheap(problem: Problem) -> bool:
    if problem.size <= _ALWAYS_EXACT or problem.graph.nnz > problem.size**2 / 20:
        return problem.size**2 <= MAX_EDGES
    return problem.size <= _MAX_EXACT and _factorisation_cost(problem.graph) <= _CHEAP


def solve_exactly(
    problem: Problem, count: int, nulls: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The `count` lowest eigenpairs orthogonal to `nulls`, the known vectors of eigenvalue 0."""
    roots = np.sqrt(problem.masses)[:, None]
    known = nulls * roots
    if problem.size <= max(_MAX_DENSE, 6 * count):
        matrix = problem.dense() + 2 * problem.upper_bound * known @ known.T
        values, vectors = lowest_pairs(matrix, count)
        return values, vectors / roots
    shift = _SHIFT * problem.upper_bound
    inverse = _inverse(problem, shift)
    values_of_inverse, vectors = _largest(inverse, known, count, 1e-10, rng)
    # Lanczos can miss a copy of a repeated eigenvalue. It would be the largest of what is left.
    for _ in range(count):
        found = np.hstack([known, vectors])
        if _largest(inverse, found, 1, 1e-2, rng)[0][0] <= values_of_inverse.min() * (1 + 1e-6):
            break
        last = values_of_inverse.argmin()
        values_of_inverse[[last]], vectors[:, [last]] = _largest(inverse, found, 1, 1e-10, rng)
    order = np.argsort(-values_of_inverse)
    return 1 / values_of_inverse[order] - shift, vectors[:, order] / roots


def _largest(
    apply: Callable[[Floats], Floats],
    known: Floats,
    count: int,
    tolerance: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    def deflate(vector: Floats) -> Floats:
        return vector - known @ (vector @ known)

    n = len(known)
    operator = LinearOperator((n, n), lambda vector: deflate(apply(deflate(vector))), dtype=float)
    start = deflate(rng.standard_normal(n))
    return eigsh(operator, count, which="LA", v0=start, tol=tolerance, ncv=max(2 * count + 8, 10))


def _inverse(problem: Problem, shift: float) -> Callable[[Floats], Floats]:
    cost = _factorisation_cost(problem.graph)
    n = problem.size
    if n**2 <= MAX_EDGES and cost > n**3 / 60:
        matrix = problem.dense()
        matrix[np.diag_indices(n)] += shift
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        return partial(cho_solve, factor, check_finite=False)
    if cost > _AFFORDABLE:
        raise InputError(
            f"This graph is too large for {setting('solver', 'exact')}. Use 'multilevel'."
        )
    scales = sparse.diags_array(problem.masses**-0.5)
    diagonal = sparse.diags_array((problem.degrees + problem.potential) / problem.masses + shift)
    matrix = (diagonal - scales @ problem.graph @ scales).tocsc()
    return splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve


def _factorisation_cost(graph: Sparse) -> float:
    """A bound on the operations of a factorisation, from the envelope of a banded order."""
    n = graph.shape[0]
    if graph.nnz > n**2 / 5:
        return n**3 / 3
    places = reverse_cuthill_mckee(graph, symmetric_mode=True).argsort()
    linked = np.diff(graph.indptr) > 0
    earliest = np.minimum.reduceat(places[graph.indices], graph.indptr[:-1][linked])
    return float(np.sum(np.maximum(places[linked] - earliest, 0.0) ** 2))
