"""Eigenvectors of a large graph: solved on a coarse one, and smoothed on the way back.

Vectors are float32, in slabs of 16 that fill one SIMD row per vertex. The Laplacian is applied to
differences between neighbours, so that eigenvalues far below float32's precision survive.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh

from unshuffle._core import lanes
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._runtime.parallel import active_cluster, in_blocks
from unshuffle.spectral._embedding.coarsening import coarsen
from unshuffle.spectral._embedding.problem import Problem

_COARSEST = 500
_SPARE = 5  # vectors beyond those asked for
_DEGREE = 8
_PASSBAND = 0.05, 0.5  # of the spectrum: the least and the most that the filter spares
_TOLERANCE = 0.03  # the change in a vector that ends the work on a level
_BLOCK = 8192
_MIN_SPLIT = 50_000  # vertices; a coarse level with fewer is not worth sending
_ONE = (0,)

_Factors = tuple[float, float, float]  # a, b and c of `_combine`


class _Operator(NamedTuple):
    """diag(masses)⁻¹ (L + diag(potential)), scaled to a spectrum within [0, 1]."""

    starts: Ints
    ends: Ints
    weights: Floats
    potential: Floats


def solve_multilevel(
    problem: Problem,
    count: int,
    cycles: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    *,
    by_rows: bool,
) -> tuple[Floats, Floats]:
    width = -(-(count + _SPARE) // lanes.WIDTH) * lanes.WIDTH
    levels = [problem]
    parents = []
    while levels[-1].size > max(_COARSEST, 4 * width):
        coarse, merged = coarsen(levels[-1], 2 * width, n_jobs)
        levels.append(coarse)
        parents.append(merged)
    coarsest = levels.pop()
    values, vectors = coarsest.solve_dense(min(width, coarsest.size))
    if not levels:
        return values[:count], vectors[:, :count]
    while levels:
        level = levels.pop()
        vectors = vectors.astype(np.float32, copy=False).take(parents.pop(), axis=0)
        missing = width - vectors.shape[1]
        if missing:
            vectors = np.hstack([vectors, rng.standard_normal((level.size, missing), np.float32)])
        split = by_rows and (level is problem or level.size >= _MIN_SPLIT)
        values, vectors = _refine(level, values[-1], vectors, count, cycles, n_jobs, split)
    return values[:count], vectors[:, :count]


def _refine(
    problem: Problem,
    highest: float,
    vectors: Floats,
    count: int,
    cycles: int,
    n_jobs: int | None,
    split: bool,
) -> tuple[Floats, Floats]:
    """Chebyshev-filtered subspace iteration (Zhou and Saad 2007)."""
    graph = problem.graph
    upper_bound = problem.upper_bound
    scales = 1 / (problem.masses * upper_bound)
    weights = np.repeat(scales.clip(max=1e35).astype(np.float32), np.diff(graph.indptr))
    weights *= graph.data
    operator = _Operator(
        graph.indptr, graph.indices, weights, (problem.potential * scales).astype(np.float32)
    )
    recur: Callable[[Floats, Sequence[_Factors]], tuple[Floats, Floats]]
    if split and (cluster := active_cluster()):
        from unshuffle._runtime.row_split import RowSplit  # imports Dask

        recur = RowSplit(cluster, partial(_split_rows, operator)).recur
    else:
        recur = partial(_recur, operator, n_jobs)

    def products(left: Floats, *rights: Floats) -> Floats:
        def work(rows: slice) -> Floats:
            weighted = left[rows].T * problem.masses[rows]
            return np.array([weighted @ right[rows].astype(float) for right in rights])

        return np.sum(in_blocks(work, problem.size, _BLOCK, n_jobs), axis=0)

    for _ in range(cycles):
        edge = float(np.clip(highest / upper_bound, *_PASSBAND))
        centre = (1 + edge) / 2
        half = (1 - edge) / 2
        first = (-1 / half, centre / half, 0.0)
        later = (-2 / half, 2 * centre / half, -1.0)
        filtered, applied = recur(vectors, [first, *[later] * (_DEGREE - 1), (1.0, 0.0, 0.0)])
        gram, energies, overlaps = products(filtered, filtered, applied, vectors)
        values, rotation = _ritz(gram, energies)
        vectors = np.matmul(filtered, rotation.astype(np.float32), vectors)
        values = values * upper_bound
        highest = values[-1]
        if 1 - np.sum((rotation[:, :count].T @ overlaps[:, :count]) ** 2) / count < _TOLERANCE**2:
            break
    return values, vectors


def _recur(
    operator: _Operator, n_jobs: int | None, start: Floats, rounds: Sequence[_Factors]
) -> tuple[Floats, Floats]:
    """The last two terms of a three-term recurrence."""

    def step(workspace: Floats, target: Floats, factors: _Factors, rows: slice) -> None:
        _combine(operator, workspace, target, rows.start, rows.stop, 0, *factors)

    older = np.zeros_like(start)
    newer = start.copy()
    for factors in rounds:
        in_blocks(partial(step, newer, older, factors), len(start), _BLOCK, n_jobs)
        older, newer = newer, older
    return older, newer


def _split_rows(operator: _Operator, count: int) -> list[tuple[slice, Any]]:
    """Cut the rows into blocks with about as many edges each, and pair each with its own step."""
    starts, ends, weights, potential = operator
    inner = np.searchsorted(starts[:-1], np.arange(1, count) * int(starts[-1]) // count)
    parts = []
    for first, last in pairwise(sorted({0, *inner.tolist(), len(potential)})):
        edges = slice(starts[first], starts[last])
        own_starts = starts[first : last + 1] - starts[first]
        part = _Operator(own_starts, ends[edges], weights[edges], potential[first:last])
        parts.append((slice(first, last), partial(_step_of_part, part, first)))
    return parts


def _step_of_part(
    part: _Operator, first: int, workspace: Floats, before: Floats | None, factors: _Factors
) -> Floats:
    rows = len(part.potential)
    target = np.zeros((rows, workspace.shape[1]), np.float32) if before is None else before.copy()
    _combine(part, workspace, target, 0, rows, first, *factors)
    return target


def _ritz(gram: Floats, energies: Floats) -> tuple[Floats, Floats]:
    scales = np.diag(gram) ** -0.5
    sizes, axes = eigh(gram * np.outer(scales, scales))
    whitening = scales[:, None] * axes / np.sqrt(np.maximum(sizes, 1e-14))
    values, rotation = eigh(whitening.T @ ((energies + energies.T) / 2) @ whitening)
    return values, whitening @ rotation


@kernel
def _combine(
    operator: _Operator,
    workspace: Floats,
    target: Floats,
    first: int,
    last: int,
    offset: int,
    a: float,
    b: float,
    c: float,
) -> None:
    """target = a · operator · source + b · source + c · target, for some rows.

    Row 0 of the operator and of the target is row `offset` of the source.
    """
    starts, ends, weights, potential = operator
    slabs = workspace.shape[1] // lanes.WIDTH
    for row in range(first, last):
        for slab in range(slabs):
            own = lanes.load(workspace, (row + offset) * slabs + slab, _ONE)
            total = own * potential[row]
            for edge in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                other = lanes.load(workspace, ends[edge] * slabs + slab, _ONE)
                total = total + (own - other) * weights[edge]
            before = lanes.load(target, row * slabs + slab, _ONE)
            lanes.store(target, row * slabs + slab, total * a + own * b + before * c)
