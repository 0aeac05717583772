"""The exact answer for 0/1 rows with at most one missing value, by König's theorem."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, maximum_bipartite_matching

from unshuffle._core.arrays import Ints
from unshuffle.binary._bits import MISSING


def resolve_one_missing(cells: Ints) -> tuple[Ints, Ints]:
    """The labels, and as many rows that conflict pairwise.

    A row is an edge between its two resolutions, of which one has an even number of ones.
    """
    evens, odds = _end_points(cells)
    size = max(evens.max(), odds.max()) + 1
    complete = np.flatnonzero(evens == odds)
    chosen = np.zeros(size, bool)
    chosen[evens[complete]] = True
    witness = complete[_first_of_each(evens[complete])]
    rows = np.flatnonzero(~chosen[evens] & ~chosen[odds])
    if len(rows):
        cover, matching = _vertex_cover(evens[rows], odds[rows], size)
        chosen[cover] = True
        witness = np.append(witness, rows[matching])
    _, labels = np.unique(np.where(chosen[evens], evens, odds), return_inverse=True)
    return labels, np.sort(witness)


def _end_points(cells: Ints) -> tuple[Ints, Ints]:
    """The numbers of each row's even and odd resolution; one number twice for a complete row."""
    low = np.packbits(cells == 1, axis=1)
    high = np.packbits((cells == 1) | (cells == MISSING), axis=1)
    odd = np.bitwise_count(low).sum(axis=1, keepdims=True) % 2 == 1
    ends = np.vstack([np.where(odd, high, low), np.where(odd, low, high)])
    _, numbers = np.unique(ends.view(f"V{ends.shape[1]}")[:, 0], return_inverse=True)
    return numbers[: len(cells)], numbers[len(cells) :]


def _vertex_cover(heads: Ints, tails: Ints, size: int) -> tuple[Ints, Ints]:
    """The vertices of a minimum cover of a bipartite graph, and the edges of a maximum matching."""
    heads = heads.astype(np.int32)
    tails = tails.astype(np.int32)
    edges = sparse.csr_array((np.ones(len(heads)), (heads, tails)), (size, size))
    partners = maximum_bipartite_matching(edges, "column")
    matched = np.flatnonzero(partners[heads] == tails)
    back = sparse.csr_array((np.ones(len(matched)), (tails[matched], heads[matched])), edges.shape)
    free = np.unique(heads[partners[heads] < 0])
    reached = np.zeros(size, bool)  # by an alternating path from an unmatched head
    if len(free):
        reached = np.isfinite(dijkstra(edges + back, indices=free, min_only=True))
    cover = np.append(heads[~reached[heads]], tails[reached[tails]])
    return cover, matched[_first_of_each(heads[matched])]


def _first_of_each(values: Ints) -> Ints:
    return np.unique(values, return_index=True)[1]
