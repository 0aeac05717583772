"""k-means for many small point sets at once, as resampling and null draws need it.

Points are held in float32 blocks of WIDTH, (blocks, dimensions, WIDTH). A block is screened
against all centres with vector instructions, and only the points that would move are then
looked at one by one.
"""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import WIDTH, at_most, load, spread, store, zeros

_MARGIN = 1 - 1e-5  # keeps rounding error from passing a point back and forth
_ONE = (0,)
_FOUR = (0,) * 4  # centres at once, as one sum alone would wait for each of its additions


class Partitions(NamedTuple):
    labels: Ints  # (sets, points)
    within: Floats  # (sets,) sums of squared distances to the centres


def hartigan_kmeans(
    sets: Floats, k: int, *, n_init: int, rng: np.random.Generator, passes: int = 100
) -> Partitions:
    """Cluster each of `sets` (sets, points, dimensions), keeping the best of `n_init` starts.

    Starts are k-means++ (Arthur and Vassilvitskii 2007). A point then moves whenever that lowers
    the sum of squares, the shift of both centres included (Hartigan 1975), which leaves fewer
    local minima than Lloyd's rule. It stops after so many `passes` over the points at the latest.
    These should be roughly centred.
    """
    count, n, d = sets.shape
    padded = np.zeros((count, n + -n % WIDTH, d), np.float32)
    padded[:, :n] = sets
    blocks = np.ascontiguousarray(padded.reshape(count, -1, WIDTH, d).transpose(0, 1, 3, 2))
    labels = np.zeros((count * n_init, padded.shape[1]), np.float32)  # floats, to load as vectors
    within = np.empty(count * n_init)
    centres = np.empty((k, d), np.float32)
    scratch = np.empty(padded.shape[1], np.float32)
    draws = rng.random((count * n_init, k))
    sums = np.empty((k, d + 1))
    rates = np.empty((k, 2), np.float32)
    point = np.ones(d + 1, np.float32)
    by_axis = np.zeros((d, k + 3), np.float32)
    distances = np.empty((k + 3, WIDTH), np.float32)
    # One kernel that called both would take half as long again to compile.
    _seed(blocks, n, draws, labels, centres, scratch)
    _improve(
        blocks, n, passes, labels, within, centres, by_axis, sums, rates, distances, scratch, point
    )
    best = np.arange(count) * n_init + within.reshape(count, n_init).argmin(axis=1)
    return Partitions(labels[best][:, :n].astype(np.int32), within[best])


@kernel
def _seed(
    sets: Floats, n: int, draws: Floats, starts: Floats, seeds: Floats, nearest: Floats
) -> None:
    """`starts` takes the labels of each start, with those of one set next to each other."""
    k, d = seeds.shape
    for start in range(len(starts)):
        X = sets[start * len(sets) // len(starts)]
        labels = starts[start]
        remaining = 0.0
        for c in range(k):
            pick = int(draws[start, 0] * n)
            if c > 0:
                pick = 0
                budget = draws[start, c] * remaining - nearest[0]
                while budget >= 0 and pick < n - 1:
                    pick += 1
                    budget -= nearest[pick]
            for v in range(d):
                seeds[c, v] = X[pick // WIDTH, v, pick % WIDTH]
            for block in range(len(X)):
                squares = zeros(_ONE)
                for v in range(d):
                    step = load(X, block * d + v, _ONE) - spread(seeds, c * d + v, _ONE)
                    squares = squares + step * step
                if c > 0:
                    before = load(nearest, block, _ONE)
                    squares = at_most(squares, before)
                    nearer = at_most(at_most((before - squares) * 1e30, 1) * 1e30, 1)  # 1 or 0
                    own = load(labels, block, _ONE)
                    store(labels, block, own - (own - c) * nearer)
                store(nearest, block, squares)
            remaining = 0.0
            for i in range(n):
                remaining += nearest[i]


@kernel
def _update_centre(c: int, sums: Floats, centres: Floats, by_axis: Floats, rates: Floats) -> None:
    """Update centre c, and what joining and leaving it cost per unit of squared distance."""
    d = centres.shape[1]
    size = sums[c, d]
    inverse = 1 / size if size > 0 else 0.0
    for v in range(d):
        centres[c, v] = sums[c, v] * inverse
        by_axis[v, c] = centres[c, v]
    rates[c, 0] = size / (size + 1)
    rates[c, 1] = _MARGIN * size / (size - 1) if size > 1 else 0.0


@kernel
def _improve(
    sets: Floats,
    n: int,
    passes: int,
    starts: Floats,
    within: Floats,
    centres: Floats,
    by_axis: Floats,
    sums: Floats,
    rates: Floats,
    distances: Floats,
    gains: Floats,
    point: Floats,
) -> None:
    """`sums` holds each cluster's sum of points and, in its last column, its size.

    `by_axis` is the transpose of `centres`, padded. `distances` and `gains` are scratch space for
    one block, and `point` for one point, followed by a 1.
    """
    k, d = centres.shape
    for start in range(len(starts)):
        X = sets[start * len(sets) // len(starts)]
        labels = starts[start]
        for c in range(k):
            for v in range(d + 1):
                sums[c, v] = 0.0
        for i in range(n):
            own = int(labels[i])
            sums[own, d] += 1
            for v in range(d):
                sums[own, v] += X[i // WIDTH, v, i % WIDTH]
        for c in range(k):
            _update_centre(c, sums, centres, by_axis, rates)

        block = 0
        quiet_blocks = 0  # blocks since the last move
        for _ in range(passes * len(X)):
            for c in range(0, k, 4):
                four = zeros(_FOUR)
                for v in range(d):
                    coordinates = spread(by_axis, v * by_axis.shape[1] + c, _FOUR)
                    steps = load(X, block * d + v, _ONE) - coordinates
                    four = four + steps * steps
                store(distances, c, four)
            saving = zeros(_ONE)
            cheapest = zeros(_ONE) + 1e30
            for c in range(k):
                squares = load(distances, c, _ONE)
                offset = load(labels, block, _ONE) - c
                inside = (at_most(offset * offset, 1) - 1) * -1
                saving = saving + inside * squares * spread(rates, 2 * c + 1, _ONE)
                cheapest = at_most(squares * spread(rates, 2 * c, _ONE) + inside * 1e30, cheapest)
            store(gains, 0, saving - cheapest)

            quiet_blocks += 1
            for lane in range(WIDTH):
                i = block * WIDTH + lane
                if gains[lane] <= 0 or i >= n:
                    continue
                for v in range(d):
                    point[v] = X[block, v, lane]
                own = target = int(labels[i])
                lowest = np.inf
                for c in range(k):  # again, as the points before it may have shifted the centres
                    cost = np.float32(0)
                    for v in range(d):
                        difference = point[v] - centres[c, v]
                        cost += difference * difference
                    cost *= rates[c, int(c == own)]
                    if cost < lowest or (cost == lowest and c == own):
                        lowest = cost
                        target = c
                if target != own:
                    labels[i] = target
                    quiet_blocks = 0
                    for v in range(d + 1):
                        sums[own, v] -= point[v]
                        sums[target, v] += point[v]
                    _update_centre(own, sums, centres, by_axis, rates)
                    _update_centre(target, sums, centres, by_axis, rates)
            if quiet_blocks == len(X):
                break
            block = block + 1 if block + 1 < len(X) else 0

        scatter = 0.0
        for i in range(n):
            for v in range(d):
                residual = X[i // WIDTH, v, i % WIDTH] - centres[int(labels[i]), v]
                scatter += residual * residual
        within[start] = scatter
