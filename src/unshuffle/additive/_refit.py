"""Least squares for overlapping clusters, from their overlaps alone.

The table is centred, and each unordered pair counts once. `overlaps[k, l]` is the number of
objects in both clusters, and `sums[k]` the table's sum over the pairs in cluster k.
"""

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel

_RIDGE = 1e-11  # two clusters may be the same for a while


@kernel
def _inner_product(shared: float, first: float, second: float, n: int) -> float:
    """The inner product of two clusters' centred pair indicators, from their sizes and overlap."""
    expected = first * (first - 1) * second * (second - 1) / (n * (n - 1))
    return (shared * (shared - 1) - expected) / 2


@kernel
def refit(overlaps: Floats, sums: Floats, n: int) -> tuple[Floats, float]:
    """Non-negative least squares by Murty's pivoting: the weights, and the scatter explained."""
    k = len(sums)
    gram = _gram(overlaps, n)
    active = np.ones(k, dtype=np.bool_)
    weights = np.zeros(k)
    for _ in range(10 * k):
        lower = _cholesky(gram, active)
        _forward_substitute(lower, active, sums, weights)
        for a in range(k - 1, -1, -1):
            for b in range(a + 1, k):
                weights[a] -= lower[b, a] * weights[b]
            weights[a] /= lower[a, a]
        wrong = -1
        for a in range(k):
            if active[a]:
                if weights[a] < 0:
                    wrong = a
            elif sums[a] - _dot(gram[a], weights, k) > _RIDGE * gram[a, a]:
                wrong = a
        if wrong < 0:
            break
        active[wrong] = not active[wrong]
    for a in range(k):
        weights[a] = max(weights[a], 0.0)
    explained = 0.0
    for a in range(k):
        explained += weights[a] * (2 * sums[a] - _dot(gram[a], weights, k))
    return weights, explained


@kernel
def flip_bounds(
    members: Mask, links: Floats, overlaps: Floats, sums: Floats, cluster: int
) -> Floats:
    """For each object, the most that could be explained once it joins or leaves `cluster`.

    That is the fit with weights of any sign, for which the other clusters are factorised once.
    """
    k, n = members.shape
    others = np.ones(k, dtype=np.bool_)
    others[cluster] = False
    lower = _cholesky(_gram(overlaps, n), others)
    fitted = np.empty(k)
    column = np.empty(k)
    along = np.empty(k)
    _forward_substitute(lower, others, sums, fitted)
    bounds = np.empty(n)
    for i in range(n):
        sign = -1 if members[cluster, i] else 1
        size = overlaps[cluster, cluster] + sign
        for b in range(k):
            column[b] = _inner_product(
                overlaps[cluster, b] + sign * members[b, i], size, overlaps[b, b], n
            )
        _forward_substitute(lower, others, column, along)
        own = _inner_product(size, size, size, n)
        left = sums[cluster] + sign * links[cluster, i] - _dot(along, fitted, k)
        spread = max(own - _dot(along, along, k), _RIDGE * own)
        bounds[i] = _dot(fitted, fitted, k) + max(left, 0.0) ** 2 / spread if 1 < size < n else 0
    return bounds


@kernel
def try_flips(
    table: Floats,
    members: Mask,
    links: Floats,
    overlaps: Floats,
    sums: Floats,
    cluster: int,
    objects: Ints,
    min_gain: float,
) -> int:
    """Let each of `objects` in turn join or leave `cluster` if that gains; count those that do.

    `links[k, i]` is the sum of object i's similarities to cluster k. All arrays are kept current.
    """
    n = len(table)
    best = refit(overlaps, sums, n)[1]
    flips = 0
    for i in objects:
        sign = -1 if members[cluster, i] else 1
        if not 1 < overlaps[cluster, cluster] + sign < n:
            continue
        _count(members, links, overlaps, sums, cluster, i, sign)
        explained = refit(overlaps, sums, n)[1]
        if explained <= best + min_gain:
            _count(members, links, overlaps, sums, cluster, i, -sign)
            continue
        best = explained
        flips += 1
        members[cluster, i] = sign > 0
        for j in range(n):
            links[cluster, j] += sign * table[i, j]
    return flips


@kernel
def _count(
    members: Mask, links: Floats, overlaps: Floats, sums: Floats, cluster: int, i: int, sign: int
) -> None:
    sums[cluster] += sign * links[cluster, i]
    for b in range(len(sums)):
        if b == cluster or members[b, i]:
            overlaps[cluster, b] += sign
            overlaps[b, cluster] = overlaps[cluster, b]


@kernel
def explained_with_each(
    overlaps: Floats, sums: Floats, n: int, shared: Floats, own: Floats
) -> Floats:
    """The scatter explained when each candidate stands in for the last cluster, in place.

    A candidate has a row of overlaps in `shared`, and its sum in `own`.
    """
    explained = np.empty(len(own))
    for candidate in range(len(own)):
        sums[-1] = own[candidate]
        for b in range(len(sums)):
            overlaps[-1, b] = overlaps[b, -1] = shared[candidate, b]
        explained[candidate] = refit(overlaps, sums, n)[1]
    return explained


@kernel
def _gram(overlaps: Floats, n: int) -> Floats:
    gram = np.empty(overlaps.shape)
    for a in range(len(gram)):
        for b in range(len(gram)):
            gram[a, b] = _inner_product(overlaps[a, b], overlaps[a, a], overlaps[b, b], n)
    return gram


@kernel
def _cholesky(gram: Floats, active: Mask) -> Floats:
    """The Cholesky factor of the active rows and columns; the identity elsewhere."""
    lower = np.zeros(gram.shape)
    for a in range(len(gram)):
        lower[a, a] = 1
        if active[a]:
            for b in range(a):
                if active[b]:
                    lower[a, b] = (gram[a, b] - _dot(lower[a], lower[b], b)) / lower[b, b]
            left = gram[a, a] - _dot(lower[a], lower[a], a)
            lower[a, a] = np.sqrt(max(left, _RIDGE * gram[a, a]))
    return lower


@kernel
def _forward_substitute(lower: Floats, active: Mask, target: Floats, solved: Floats) -> None:
    for a in range(len(target)):
        left = target[a]
        for b in range(a):
            left -= lower[a, b] * solved[b]
        solved[a] = left / lower[a, a] if active[a] else 0.0


@kernel
def _dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for a in range(count):
        total += first[a] * second[a]
    return total
