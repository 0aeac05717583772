"""The second stage: from a graph to its lowest eigenvectors."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats
from unshuffle._core.graphs import as_graph
from unshuffle._core.labels import largest_first
from unshuffle._core.limits import MAX_K
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import stream
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._embedding.exact import is_cheap, solve_exactly
from unshuffle.spectral._embedding.multilevel import solve_multilevel
from unshuffle.spectral._embedding.problem import LAPLACIANS, Embedding, Problem

__all__ = [
    "SOLVERS",
    "Embedding",
    "Problem",
    "embed_graph",
    "most_suggested",
    "solve",
    "spectral_gaps",
    "suggest_k",
]

SOLVERS = ("auto", "exact", "multilevel", "distributed")
_GAP_POWER = 0.15


def embed_graph(
    graph: Any,
    n_components: int,
    *,
    laplacian: str = "normalised",
    solver: str = "auto",
    loops: Floats | None = None,
    n_jobs: int | None = -1,
) -> Embedding:
    """Return the lowest eigenvalues and eigenvectors, the trivial ones included.

    Parameters
    ----------
    graph : array or sparse matrix of shape (n, n)
        The affinities W. With D their row sums, L = D - W.
    n_components : int
        The number of eigenvectors.
    laplacian : {"normalised", "plain", "regularised", "adjacency"}, default="normalised"
        L u = λ D u; L u = λ u; the first with the mean degree added to D (Qin and Rohe 2013);
        or the leading vectors of W, whose eigenvalues are counted down from the largest degree.
    solver : {"auto", "exact", "multilevel", "distributed"}, default="auto"
        "auto" is exact wherever the Laplacian is cheap to factorise. "distributed" gives what
        "multilevel" does, and under joblib's Dask backend splits the graph's rows among workers.
    loops : ndarray of shape (n,), optional
        The diagonal of W, which is otherwise ignored.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    Returns
    -------
    Embedding
        `values`, rising; `vectors`, one column for each; and the `masses` under which they are
        orthonormal. The vectors of eigenvalue 0 mark the components, largest first.
    """
    graph = as_graph(graph)
    if loops is not None:
        graph = graph + sparse.diags_array(loops, format="csr")
    check_count("n_components", n_components, 1, graph.shape[0])
    check_choice("laplacian", laplacian, LAPLACIANS)
    check_choice("solver", solver, SOLVERS)
    with one_blas_thread():
        return solve(Problem.from_graph(graph, laplacian), n_components, solver, 0, n_jobs)


def solve(
    problem: Problem, count: int, solver: str, seed: int, n_jobs: int | None, *, rough: bool = False
) -> Embedding:
    """`rough` is for many eigenvalues, most of which are too close together to converge."""
    rng = stream(seed, "eigenvectors")
    nulls = _null_vectors(problem, count)
    known = nulls.shape[1]
    if known == count:
        return Embedding(np.zeros(count), nulls, problem.masses)
    if solver == "exact" or (solver == "auto" and is_cheap(problem)):
        values, vectors = solve_exactly(problem, count - known, nulls, rng)
    else:
        cycles = 2 if rough else 8
        by_rows = solver == "distributed"
        values, vectors = solve_multilevel(problem, count, cycles, rng, n_jobs, by_rows=by_rows)
        # Project out the null vectors, which the solver mixes with the next lowest.
        overlaps = (nulls.T * problem.masses) @ vectors
        rest = np.linalg.svd(overlaps)[2][known:].T if known else np.eye(count)
        values, rotation = np.linalg.eigh((rest.T * values) @ rest)
        vectors = vectors @ (rest @ rotation)
    highest = vectors.max(axis=0)
    lowest = vectors.min(axis=0)
    vectors *= np.where(highest < -lowest * (1 - 1e-6), -1, 1)
    values = np.concatenate([np.zeros(known), np.maximum(values, 0)])
    return Embedding(values, np.hstack([nulls, vectors]), problem.masses)


def _null_vectors(problem: Problem, most: int) -> Floats:
    """Built from the components, since no solver can be trusted with a repeated eigenvalue."""
    if problem.potential.any():
        return np.zeros((problem.size, 0))
    count, parts = connected_components(problem.graph, connection="strong")
    parts = largest_first(parts) if count > 1 else parts
    volumes = np.bincount(parts, problem.masses)[:most]
    return (parts[:, None] == np.arange(len(volumes))) / np.sqrt(volumes)


def max_suggested_k(n: int) -> int:
    return min(MAX_K, max(n // 8, 4), max(n - 1, 1))


def suggest_k(values: Floats, power: float = _GAP_POWER) -> int:
    """Suggest a number of clusters: that of the eigenvalues before the widest eigengap.

    A gap is measured between low powers: a plain difference favours the largest k, and a ratio
    the smallest. It says where a graph is best cut, not whether it should be.

    Parameters
    ----------
    values : ndarray of shape (n_eigenvalues,)
        The lowest eigenvalues of a Laplacian, rising.
    power : float, default=0.15
        The power to which they are raised.

    Returns
    -------
    int
        From 2 up; or the number of eigenvalues, if there is no gap after the second.
    """
    widths = spectral_gaps(values, power)[1:]
    return int(widths.argmax()) + 2 if widths.any() else len(values)


def spectral_gaps(values: Floats, power: float = _GAP_POWER) -> Floats:
    """Entry i is the gap after i + 1 eigenvalues."""
    return np.diff(np.maximum(np.asarray(values, float), 0) ** power)
