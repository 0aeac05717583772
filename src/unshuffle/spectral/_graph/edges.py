"""Lists of undirected edges, and the matrix that they make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.jit import kernel
from unshuffle._runtime.parallel import in_blocks, thread_count
from unshuffle.similarity import Neighbours

_BLOCK = 2**15


class Edges(NamedTuple):
    """Each pair once."""

    heads: Ints
    tails: Ints
    lengths: Floats

    def at(self, which: slice | Mask) -> "Edges":
        return Edges(self.heads[which], self.tails[which], self.lengths[which])


def neighbour_edges(near: Neighbours, n_jobs: int | None) -> tuple[Edges, Mask]:
    """The edges of the neighbour graph, and for each whether its ends are mutual neighbours."""
    indices, distances = near
    is_mutual = np.empty(indices.shape, bool)
    counts = in_blocks(
        lambda r: _count_pairs(indices, is_mutual, r.start, r.stop), len(indices), _BLOCK, n_jobs
    )
    size = sum(counts)
    places = np.cumsum([0, *counts])
    edges = Edges(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
    mutual = np.empty(size, bool)

    def fill(rows: slice) -> None:
        place = places[rows.start // _BLOCK]
        _list_pairs(indices, distances, is_mutual, rows.start, rows.stop, place, edges, mutual)

    in_blocks(fill, len(indices), _BLOCK, n_jobs)
    return edges, mutual


@kernel
def _count_pairs(indices: Ints, is_mutual: Mask, first: int, last: int) -> int:
    count = 0
    for head in range(first, last):
        for rank in range(indices.shape[1]):
            tail = indices[head, rank]
            found = False
            for other in range(indices.shape[1]):
                found |= indices[tail, other] == head
            is_mutual[head, rank] = found
            count += (head < tail) | (not found)
    return count


@kernel
def _list_pairs(
    indices: Ints,
    distances: Floats,
    is_mutual: Mask,
    first: int,
    last: int,
    place: int,
    edges: Edges,
    mutual: Mask,
) -> None:
    heads, tails, lengths = edges
    for head in range(first, last):
        for rank in range(indices.shape[1]):
            if head < indices[head, rank] or not is_mutual[head, rank]:
                heads[place] = head
                tails[place] = indices[head, rank]
                lengths[place] = distances[head, rank]
                mutual[place] = is_mutual[head, rank]
                place += 1


def as_matrix(n: int, *lists: Sequence[Any], n_jobs: int | None = 1) -> Sparse:
    """A symmetric matrix from lists of heads, tails and weights. SciPy takes five times as long."""
    starts = np.zeros(n + 1, np.int32)
    for heads, tails, _ in lists:
        _count(heads, tails, starts[1:])
    starts.cumsum(out=starts)
    ends = np.empty(starts[-1], np.int32)
    weights = np.empty(starts[-1])
    places = starts.copy()

    def fill(rows: slice) -> None:
        for heads, tails, given in lists:
            _place(heads, tails, given, rows.start, rows.stop, places, ends, weights)

    in_blocks(fill, n, max(_BLOCK, -(-n // thread_count(n_jobs))), n_jobs)
    return sparse.csr_array((weights, ends, starts), (n, n))


@kernel
def _count(heads: Ints, tails: Ints, degrees: Ints) -> None:
    for edge in range(len(heads)):
        degrees[heads[edge]] += 1
        degrees[tails[edge]] += 1


@kernel
def _place(
    heads: Ints,
    tails: Ints,
    given: Floats,
    first: int,
    last: int,
    places: Ints,
    ends: Ints,
    weights: Floats,
) -> None:
    for edge in range(len(heads)):
        for here, there in ((heads[edge], tails[edge]), (tails[edge], heads[edge])):
            if first <= here < last:
                ends[places[here]] = there
                weights[places[here]] = given[edge]
                places[here] += 1
