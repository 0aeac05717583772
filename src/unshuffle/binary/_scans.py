"""What can be done by scanning the rows, with no graph stored: reduction, first fit, a witness."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle.binary._bits import Bits, Words

_RUN = 64
_WORK = 50_000_000  # comparisons between two looks at the clock
_PER_MATCH = 30  # what a compatible row costs, in comparisons


class Reduced(NamedTuple):
    representatives: Ints  # whose group each row may join; itself, for an isolated or remaining row
    isolated: Ints  # these conflict with each other and with all that remain
    remaining: Ints


@kernel
def compatible(has: Words, size: int, excludes: Words, row: int, found: Ints, most: int) -> int:
    """List the first `size` rows of `has` that `row` of `excludes` allows, up to `most` of them."""
    count = 0
    excluded = excludes[0, row]
    for first in range(0, size, _RUN):
        begin = np.uint64(first)
        end = np.uint64(min(first + _RUN, size))
        hits = 0
        for other in range(begin, end):
            hits += has[0, other] & excluded == 0
        if hits == 0:
            continue
        for other in range(begin, end):
            if has[0, other] & excluded == 0:
                word = 1
                while word < len(has) and has[word, other] & excludes[word, row] == 0:
                    word += 1
                found[count] = other
                count += word == len(has)
                if count == most:
                    return count
    return count


def reduce(bits: Bits, order: Ints, deadline: float, patience: float) -> Reduced:
    """Remove each row that fits wherever another one does (graph domination).

    It goes on to the `deadline`, but past the time `patience` only while it is on course to finish.
    """
    has, excludes = bits.at(order)
    ids = order.copy()
    representatives = np.arange(len(order))
    isolated = np.zeros(len(order), bool)
    # The rows held, the next to visit, those removed, and the visits since the last removal.
    state = np.array([len(order), 0, 0, 0])
    began = perf_counter()
    while _sweep(has, excludes, ids, representatives, isolated, state):
        now = perf_counter()
        progress = 1 - state[0] / len(order)
        is_behind = now - began > progress * (deadline - began)
        if now > deadline or (now > patience and is_behind):
            break
    remaining = ids[: state[0]]
    return Reduced(representatives, np.flatnonzero(isolated), remaining[remaining >= 0])


@kernel
def _sweep(
    has: Words, excludes: Words, ids: Ints, representatives: Ints, isolated: Mask, state: Ints
) -> bool:
    """Some of the work; false when all is done. A removed row has every bit, and the id -1."""
    size, row, removed, unchanged = state
    found = np.empty(size + 1, np.int64)
    excluded_by_any = np.empty(len(has), np.uint64)
    work = 0
    while size > removed and unchanged < size and work < _WORK:
        if ids[row] >= 0:
            count = compatible(has, size, excludes, row, found, size + 1)
            work += size + _PER_MATCH * count
            excluded_by_any[:] = 0
            for other in found[:count]:
                if ids[other] >= 0:
                    for word in range(len(has)):
                        excluded_by_any[word] |= excludes[word, other]
            staying = 0
            before = removed
            for other in found[:count]:
                if other != row and ids[other] >= 0:
                    clash = np.uint64(0)
                    for word in range(len(has)):
                        clash |= has[word, other] & excluded_by_any[word]
                    if clash == 0:
                        representatives[ids[other]] = ids[row]
                        ids[other] = -1
                        removed += 1
                        has[0, other] = ~np.uint64(0)
                    else:
                        staying += 1
            if staying == 0:
                isolated[ids[row]] = True
                ids[row] = -1
                removed += 1
                has[0, row] = ~np.uint64(0)
            if removed > before:
                unchanged = -1
        row += 1
        unchanged += 1
        if 4 * removed > size:  # compact the arrays
            kept = 0
            place = row
            for other in range(size):
                if ids[other] >= 0:
                    for word in range(len(has)):
                        has[word, kept] = has[word, other]
                        excludes[word, kept] = excludes[word, other]
                    ids[kept] = ids[other]
                    kept += 1
                elif other < row:
                    place -= 1
            size = kept
            row = place
            removed = 0
            unchanged = 0
        row = row if row < size else 0
    state[0], state[1], state[2], state[3] = size, row, removed, unchanged
    return size > removed and unchanged < size


def first_fit(bits: Bits, order: Ints, deadline: float, *, merge: bool = True) -> Ints | None:
    """Put each row into the first group that allows it; None if the time runs out first.

    Without `merge` a group stays its first row, so those rows conflict pairwise.
    """
    groups = np.zeros_like(bits.has)
    labels = np.full(len(order), -1)
    count = 0
    step = 1 + _WORK // len(order)
    for first in range(0, len(order), step):
        if first and perf_counter() > deadline:
            return None
        count = _fit(*bits, order[first : first + step], groups, count, merge, labels)
    return labels


@kernel
def _fit(
    has: Words, excludes: Words, rows: Ints, groups: Words, count: int, merge: bool, labels: Ints
) -> int:
    found = np.empty(2, np.int64)
    for row in rows:
        fits = compatible(groups, count, excludes, row, found, 1)
        labels[row] = found[0] if fits else count
        count += 1 - fits
        if merge or not fits:
            for word in range(len(has)):
                groups[word, labels[row]] |= has[word, row]
    return count


@kernel
def fitting_groups(groups: Words, excludes: Words, first: int, last: int, counts: Ints) -> None:
    found = np.empty(groups.shape[1] + 1, np.int64)
    for row in range(first, last):
        counts[row] = compatible(groups, groups.shape[1], excludes, row, found, len(found))
