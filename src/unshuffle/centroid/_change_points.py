"""The change points of a series that leave the least squared error.

Exact search takes time n², even with pruning, where phases are long. A long series is therefore
searched in windows, and the best cuts are chosen among those found and ever finer grids.
"""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_MAX_EXACT = 3000  # steps
_WINDOW = 400
_GRID = 1500  # places
_NEARBY = 16  # places on each side of a cut


def phase_ends(Y: Floats, k: int | None, penalty: float, min_size: int) -> Ints:
    """Where each phase ends: k of them, or as many as are worth `penalty` each."""
    n = len(Y)
    if n <= _MAX_EXACT or k == 1:
        return _exact(Y, k, penalty, min_size)
    sums = _running_sums(Y)
    found = _in_windows(Y, penalty / 2, min_size)
    if k is not None:
        found = _strongest(found, sums, max(_GRID, 2 * k))
    step = max(n // max(_GRID, 2 * (k or 0)), 1)
    # Equal phases are always feasible, whatever the other candidates are.
    even = np.arange((k or 1) + 1) * n // (k or 1)
    candidates = np.concatenate([found, np.arange(0, n, step), even])
    ends = _best_among(candidates, sums, k, penalty, min_size)
    while step > 1:
        step = -(-step // (_NEARBY // 2))
        nearby = ends[:, None] + step * np.arange(-_NEARBY, _NEARBY + 1)
        ends = _best_among(np.append(candidates, nearby.clip(0, n)), sums, k, penalty, min_size)
    return ends


def _exact(Y: Floats, k: int | None, penalty: float, min_size: int) -> Ints:
    if k == 1 or len(Y) < 2 * min_size:
        return np.array([len(Y)])
    sums = _running_sums(Y - Y.mean(axis=0))
    return _best_among(np.arange(len(Y) + 1), sums, k, penalty, min_size)


def _running_sums(Y: Floats) -> Floats:
    """The sum of the rows before each place, from 0 to len(Y)."""
    return np.vstack([np.zeros(Y.shape[1]), Y.cumsum(axis=0)])


def _in_windows(Y: Floats, penalty: float, min_size: int) -> Ints:
    size = max(_WINDOW, 8 * min_size)
    firsts = range(0, len(Y), size * 3 // 4)
    cuts = [first + _exact(Y[first : first + size], None, penalty, min_size) for first in firsts]
    return np.unique(np.concatenate([ends[:-1] for ends in cuts]))


def _strongest(cuts: Ints, sums: Floats, most: int) -> Ints:
    """The cuts whose two sides differ most."""
    bounds = np.concatenate([[0], cuts, [len(sums) - 1]])
    sizes = np.diff(bounds)
    jumps = np.diff(np.diff(sums[bounds], axis=0) / sizes[:, None], axis=0)
    gains = np.sum(jumps**2, axis=1) / (1 / sizes[1:] + 1 / sizes[:-1])
    return cuts[np.argsort(-gains)[:most]]


def _best_among(
    candidates: Ints, sums: Floats, k: int | None, penalty: float, min_size: int
) -> Ints:
    places = np.unique(candidates)
    chosen = [len(places) - 1]  # traced back from the end
    if k is None:
        starts = _search_with_penalty(places, sums[places], penalty, min_size)
        while starts[chosen[-1]] > 0:
            chosen.append(starts[chosen[-1]])
    else:
        starts = _search_with_count(places, sums[places], k, min_size)
        for phase in range(k, 1, -1):
            chosen.append(starts[chosen[-1], phase])
    return places[chosen[::-1]]


@kernel
def _explained(places: Ints, sums: Floats, start: int, end: int) -> float:
    square = 0.0
    for v in range(sums.shape[1]):
        square += (sums[end, v] - sums[start, v]) ** 2
    return square / (places[end] - places[start])


@kernel
def _search_with_penalty(places: Ints, sums: Floats, penalty: float, min_size: int) -> Ints:
    """Where the last phase starts, in the best segmentation up to each place."""
    best = np.full(len(places), -np.inf)
    starts = np.zeros(len(places), np.intp)
    best[0] = 0.0
    oldest = 0
    for end in range(1, len(places)):
        for start in range(oldest, end):
            if places[end] - places[start] >= min_size:
                gain = best[start] + _explained(places, sums, start, end) - penalty
                if gain > best[end]:
                    best[end] = gain
                    starts[end] = start
        # A start that loses by more than a penalty to a cut already allowed can never win again.
        cut = starts[end]
        while oldest < cut and best[oldest] + _explained(places, sums, oldest, cut) < best[cut]:
            oldest += 1
    return starts


@kernel
def _search_with_count(places: Ints, sums: Floats, k: int, min_size: int) -> Ints:
    """The same for each number of phases up to k."""
    best = np.full((len(places), k + 1), -np.inf)
    starts = np.zeros((len(places), k + 1), np.intp)
    best[0, 0] = 0.0
    for end in range(1, len(places)):
        for start in range(end):
            if places[end] - places[start] >= min_size:
                gain = _explained(places, sums, start, end)
                for phase in range(1, k + 1):
                    if best[start, phase - 1] + gain > best[end, phase]:
                        best[end, phase] = best[start, phase - 1] + gain
                        starts[end, phase] = start
    return starts
