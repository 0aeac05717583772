"""A smaller graph with the same lowest eigenvectors, nearly: strongly tied vertices merge."""

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._runtime.parallel import in_blocks
from unshuffle.spectral._embedding.problem import Problem

_STRONG = 0.5
_BLOCK = 2**14


def coarsen(problem: Problem, spared: int, n_jobs: int | None) -> tuple[Problem, Ints]:
    """Return the coarse problem, and the coarse vertex of each fine one.

    Every vertex with an edge merges with another, but for the `spared` that are cheapest to cut
    off. Such a vertex may be a whole small cluster, and carry one of the eigenvectors.
    """
    graph = problem.graph
    parents = np.full(problem.size, -1, np.int32)
    costs = (problem.degrees + problem.potential - graph.diagonal()) / problem.masses
    cheapest = np.sort(np.argpartition(costs, spared)[:spared])
    parents[cheapest] = np.arange(spared)
    size = _aggregate(graph.indptr, graph.indices, graph.data, parents, spared)
    children = parents.argsort(kind="stable")
    families = np.append(0, np.bincount(parents).cumsum())

    def contract(rows: slice) -> tuple[Ints, Ints, Floats]:
        family = families[rows.start : rows.stop + 1]
        return _contract(graph.indptr, graph.indices, graph.data, parents, children, family, size)

    blocks = in_blocks(contract, size, _BLOCK, n_jobs)
    counts = np.concatenate([block[0] for block in blocks])
    ends = np.concatenate([block[1] for block in blocks])
    weights = np.concatenate([block[2] for block in blocks])
    starts = np.append(0, counts.cumsum()).astype(np.int32)
    coarse = sparse.csr_array((weights, ends, starts), (size, size))
    masses = np.bincount(parents, problem.masses).astype(float)
    potential = np.bincount(parents, problem.potential).astype(float)
    return Problem(coarse, coarse.sum(axis=1), masses, potential), parents


@kernel
def _aggregate(starts: Ints, ends: Ints, weights: Floats, parents: Ints, count: int) -> int:
    n = len(parents)
    isolated = -1
    strongest = np.zeros(n)
    closest = np.full(n, -1, np.int32)
    for vertex in range(n):
        for edge in range(starts[vertex], starts[vertex + 1]):
            if weights[edge] > strongest[vertex] and ends[edge] != vertex:
                strongest[vertex] = weights[edge]
                closest[vertex] = ends[edge]
    free = np.empty(n, np.int32)
    for vertex in range(n):
        if parents[vertex] >= 0:
            continue
        n_strong = n_free = 0
        for edge in range(starts[vertex], starts[vertex + 1]):
            other = ends[edge]
            if (
                weights[edge] >= _STRONG * max(strongest[vertex], strongest[other])
                and other != vertex
            ):
                free[n_free] = other
                n_strong += 1
                n_free += parents[other] < 0
        if n_free and 2 * n_free >= n_strong:
            parents[vertex] = count
            for place in range(n_free):
                parents[free[place]] = count
            count += 1
    for vertex in range(n):
        if parents[vertex] >= 0:
            continue
        if closest[vertex] < 0:  # whole components; together they do not hold up the next level
            if isolated < 0:
                isolated = count
                count += 1
            parents[vertex] = isolated
        else:
            if parents[closest[vertex]] < 0:
                parents[closest[vertex]] = count
                count += 1
            parents[vertex] = parents[closest[vertex]]
    return count


@kernel
def _contract(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    parents: Ints,
    children: Ints,
    families: Ints,
    size: int,
) -> tuple[Ints, Ints, Floats]:
    """The edges of some coarse vertices: how many each has, their ends and their weights."""
    most = 0
    for child in children[families[0] : families[-1]]:
        most += starts[child + 1] - starts[child]
    new_ends = np.empty(most, np.int32)
    new_weights = np.empty(most)
    counts = np.empty(len(families) - 1, np.int32)
    places = np.full(size, -1, np.int32)
    count = 0
    for family in range(len(counts)):
        begin = count
        for child in children[families[family] : families[family + 1]]:
            for edge in range(starts[child], starts[child + 1]):
                other = parents[ends[edge]]
                if other == parents[child]:
                    continue
                if places[other] < begin:
                    places[other] = count
                    new_ends[count] = other
                    new_weights[count] = 0.0
                    count += 1
                new_weights[places[other]] += weights[edge]
        counts[family] = count - begin
    return counts, new_ends[:count], new_weights[:count]
