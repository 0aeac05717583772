"""k-means for many small point sets at once, as resampling and null draws need it."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_MAX_PASSES = 50


class Partitions(NamedTuple):
    labels: Ints  # (sets, points)
    within: Floats  # (sets,) sums of squared distances to the centres


def hartigan_kmeans(sets: Floats, k: int, *, n_init: int, rng: np.random.Generator) -> Partitions:
    """Cluster each of `sets` (sets, points, dimensions), keeping the best of `n_init` starts.

    Starts are k-means++ (Arthur and Vassilvitskii 2007). A point then moves whenever that lowers
    the sum of squares, the shift of both centres included (Hartigan 1975), which leaves fewer
    local minima than Lloyd's rule.
    """
    count, n, d = sets.shape
    labels = np.empty((count, n_init, n), np.int32)
    within = np.empty((count, n_init))
    scratch = np.empty((k, d)), np.empty(k), np.empty(n)
    draws = rng.random((count, n_init, k))
    _solve(np.ascontiguousarray(sets, dtype=np.float64), draws, labels, within, *scratch)
    best = np.arange(count), within.argmin(axis=1)
    return Partitions(labels[best], within[best])


@kernel
def _distance(A: Floats, i: int, B: Floats, j: int) -> float:
    squares = 0.0
    for v in range(A.shape[1]):
        step = A[i, v] - B[j, v]
        squares += step * step
    return squares


@kernel
def _seed(X: Floats, draws: Floats, labels: Ints, nearest: Floats) -> None:
    n, remaining = len(X), 0.0
    for c in range(len(draws)):
        pick = int(draws[0] * n)
        if c > 0:
            pick, budget = 0, draws[c] * remaining - nearest[0]
            while budget >= 0 and pick < n - 1:
                pick += 1
                budget -= nearest[pick]
        remaining = 0.0
        for i in range(n):
            squares = _distance(X, i, X, pick)
            if c == 0 or squares < nearest[i]:
                nearest[i], labels[i] = squares, c
            remaining += nearest[i]


@kernel
def _improve(X: Floats, labels: Ints, centres: Floats, sizes: Floats) -> float:
    (n, d), k = X.shape, len(sizes)
    for c in range(k):
        sizes[c] = 0.0
        for v in range(d):
            centres[c, v] = 0.0
    for i in range(n):
        own = labels[i]
        sizes[own] += 1
        for v in range(d):
            centres[own, v] += (X[i, v] - centres[own, v]) / sizes[own]

    i = settled = 0
    for _ in range(_MAX_PASSES * n):
        own = target = labels[i]
        if sizes[own] > 1:
            # The margin keeps rounding error from passing a point back and forth.
            cost = _distance(X, i, centres, own) * sizes[own] / (sizes[own] - 1) * (1 - 1e-9)
            for c in range(k):
                joined = _distance(X, i, centres, c) * sizes[c]
                if c != own and joined < cost * (sizes[c] + 1):
                    cost, target = joined / (sizes[c] + 1), c
        settled += 1
        if target != own:
            labels[i], settled = target, 0
            sizes[own] -= 1
            sizes[target] += 1
            for v in range(d):
                centres[own, v] -= (X[i, v] - centres[own, v]) / sizes[own]
                centres[target, v] += (X[i, v] - centres[target, v]) / sizes[target]
        if settled == n:
            break
        i = i + 1 if i + 1 < n else 0

    within = 0.0
    for i in range(n):
        within += _distance(X, i, centres, labels[i])
    return within


@kernel
def _solve(
    sets: Floats,
    draws: Floats,
    labels: Ints,
    within: Floats,
    centres: Floats,
    sizes: Floats,
    nearest: Floats,
) -> None:
    for index in range(len(sets)):
        for start in range(draws.shape[1]):
            _seed(sets[index], draws[index, start], labels[index, start], nearest)
            within[index, start] = _improve(sets[index], labels[index, start], centres, sizes)
