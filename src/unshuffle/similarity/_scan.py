"""The kernels of the neighbour search. Cells are scanned for four queries at a time."""

from typing import Any, NamedTuple

import numpy as np

from unshuffle._core import lanes
from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle._runtime.parallel import in_blocks

PANEL = 2 * lanes.WIDTH
JITTER = 1e-3  # well above the rounding errors of float32 data
_ONE = (0,)
_TWO = (0, 0)


class Panels(NamedTuple):
    values: Floats  # (panels, features, PANEL), padded with infinity
    firsts: Ints  # each cell's first panel, then the number of panels
    starts: Ints  # each cell's first point, then the number of points
    ids: Ints  # a number for each point, which breaks ties


class Found(NamedTuple):
    """Both of shape (queries, count), nearest first."""

    indices: Ints
    squares: Floats


def as_panels(
    points: Floats, starts: Ints, order: Ints, n_jobs: int | None
) -> tuple[Panels, Floats]:
    """Lay out the points in that `order`; also return each cell's centre."""
    firsts = np.concatenate([[0], np.cumsum(-(-np.diff(starts) // PANEL))])
    panels = Panels(
        np.empty((firsts[-1], points.shape[1], PANEL), np.float32), firsts, starts, order
    )
    centres = np.zeros((len(starts) - 1, points.shape[1]), np.float32)
    in_blocks(lambda c: _fill(points, panels, centres, c.start, c.stop), len(centres), 512, n_jobs)
    return panels, centres


@kernel
def _fill(points: Floats, panels: Panels, centres: Floats, first: int, last: int) -> None:
    values, firsts, starts, order = panels
    for cell in range(first, last):
        size = starts[cell + 1] - starts[cell]
        for place in range((firsts[cell + 1] - firsts[cell]) * PANEL):
            panel = firsts[cell] + place // PANEL
            lane = place % PANEL
            for feature in range(points.shape[1]):
                if place < size:
                    values[panel, feature, lane] = points[order[starts[cell] + place], feature]
                    centres[cell, feature] += values[panel, feature, lane] / size
                else:
                    values[panel, feature, lane] = np.inf


@kernel
def jitter(first: Any, second: Any) -> Any:
    """A fixed factor just over 1 for a pair of ids, so that rounding never decides a tie."""
    mixed = (first * 40503 + 104729) * (second * 40503 + 104729) * 0x2545F4914F6CDD1D
    return 1 + JITTER / 2**24 * ((mixed >> 40) & 0xFFFFFF)


@kernel
def break_ties(ids: Ints, near: Ints, lengths: Floats) -> None:
    """Jitter the `lengths` of sorted lists of neighbours, and sort the lists again."""
    for row in range(len(near)):
        for place in range(near.shape[1]):
            other = near[row, place]
            length = lengths[row, place] * jitter(ids[row], other)
            length = -1.0 if other == ids[row] else length  # a point leads its own list
            while place > 0 and lengths[row, place - 1] > length:
                lengths[row, place] = lengths[row, place - 1]
                near[row, place] = near[row, place - 1]
                place -= 1
            lengths[row, place] = length
            near[row, place] = other


@kernel
def scan(
    queries: Floats, ids: Ints, cells: Ints, probes: Mask, panels: Panels, found: Found
) -> None:
    """Search each of the `cells` for the queries that `probes` (cells, queries) marks."""
    indices, best = found
    width = queries.shape[1]
    last = best.shape[1] - 1
    active = np.empty(len(queries) + 3, np.int64)
    squares = np.empty(PANEL, np.float32)
    for number, cell in enumerate(cells):
        count = 0
        for query in range(len(queries)):
            active[count] = query
            count += probes[number, query]
        for spare in range(3):
            active[count + spare] = 0
        for panel in range(panels.firsts[cell], panels.firsts[cell + 1]):
            first = panels.starts[cell] + (panel - panels.firsts[cell]) * PANEL
            for at in range(0, count, 4):
                qa = active[at]
                qb = active[at + 1]
                qc = active[at + 2]
                qd = active[at + 3]
                a = b = c = d = lanes.zeros(_TWO)
                for feature in range(width):
                    values = lanes.load(panels.values, 2 * (panel * width + feature), _TWO)
                    da = values - lanes.spread(queries, qa * width + feature, _ONE)
                    db = values - lanes.spread(queries, qb * width + feature, _ONE)
                    dc = values - lanes.spread(queries, qc * width + feature, _ONE)
                    dd = values - lanes.spread(queries, qd * width + feature, _ONE)
                    a = a + da * da
                    b = b + db * db
                    c = c + dc * dc
                    d = d + dd * dd
                for step in range(min(4, count - at)):
                    query = active[at + step]
                    sums = a if step == 0 else b if step == 1 else c if step == 2 else d
                    bits = lanes.below(sums, best[query, last])
                    if bits:
                        lanes.store(squares, 0, sums)
                    while bits:
                        lane = lanes.lowest_bit(bits)
                        bits &= bits - 1
                        query_id = ids[query]
                        other = panels.ids[first + lane]
                        square = np.float32(squares[lane] * jitter(query_id, other) ** 2)
                        if square >= best[query, last] or other == query_id:
                            continue
                        place = last
                        while place > 0 and best[query, place - 1] > square:
                            best[query, place] = best[query, place - 1]
                            indices[query, place] = indices[query, place - 1]
                            place -= 1
                        best[query, place] = square
                        indices[query, place] = first + lane


@kernel
def nearest_cells(scores: Floats, count: int) -> Mask:
    """Mark at least the `count` lowest scores of each column, and hardly more."""
    width = scores.shape[1]
    low = scores[0].copy()
    high = scores[0].copy()
    marked = np.empty(scores.shape, np.bool_)
    for row in range(len(scores)):
        for query in range(width):
            low[query] = min(low[query], scores[row, query])
            if row < count:
                high[query] = max(high[query], scores[row, query])
    middle = low.copy()
    under = np.empty(width, np.int32)
    for _ in range(7):
        for query in range(width):
            middle[query] = (low[query] + high[query]) / 2
            under[query] = 0
        for row in range(len(scores)):
            for query in range(width):
                under[query] += np.int32(scores[row, query] <= middle[query])
        for query in range(width):
            if under[query] >= count:
                high[query] = middle[query]
            else:
                low[query] = middle[query]
    for row in range(len(scores)):
        for query in range(width):
            marked[row, query] = scores[row, query] <= high[query]
    return marked
