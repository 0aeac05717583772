"""Fused float32 kernels for X ≈ WH under the Kullback-Leibler divergence.

The long side of X is cut into blocks of WIDTH, one per vector, and WH is never stored:

    X  (blocks, n, WIDTH)      W  (blocks, k, WIDTH)      H  (n, k)

`rank` is a tuple of k zeros. Its length is part of its type, so Numba compiles one unrolled
kernel for each k.
"""

import math

from unshuffle._core.arrays import Floats
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import (
    WIDTH,
    at_least,
    at_most,
    load,
    split_exponent,
    spread,
    store,
    total,
    zeros,
)
from unshuffle.nmf._loop import FLOOR

TILE = 16  # blocks that pass through both half-steps while they are in cache
_ONE = (0,)
_LOG_2 = math.log(2)


@kernel
def kl_steps(
    X: Floats,
    W: Floats,
    H: Floats,
    W_before: Floats,
    H_before: Floats,
    momenta: Floats,
    sums: Floats,
    inverse: Floats,
    rank: tuple[int, ...],
) -> None:
    """Take one Lee-Seung step (W, then H) per entry of `momenta`, in place.

    With momentum a, a factor is first multiplied by (now / before)^a, in its Padé approximation
    and kept between ½ and 2. `sums` (n + 1, k, WIDTH) and `inverse` (k,) are scratch space.
    """
    blocks, n = X.shape[:2]
    k = len(rank)
    for step in range(len(momenta)):
        plus = 1 + momenta[step]
        minus = 1 - momenta[step]
        for a in range(k):
            factor_sum = 0.0
            for j in range(n):
                now = H[j, a]
                before = H_before[j, a]
                gain = (now * plus + before * minus) / (now * minus + before * plus)
                H_before[j, a] = now
                H[j, a] = now * (0.5 if gain < 0.5 else 2.0 if gain > 2.0 else gain)
                factor_sum += H[j, a]
            inverse[a] = 1 / factor_sum
        for j in range(n + 1):
            store(sums, j * k, zeros(rank))

        for first in range(0, blocks, TILE):
            last = first + TILE if first + TILE < blocks else blocks
            for block in range(first, last):
                w = load(W, block * k, rank)
                w_before = load(W_before, block * k, rank)
                store(W_before, block * k, w)
                w_gain = (w * plus + w_before * minus) / (w * minus + w_before * plus)
                w = w * at_most(at_least(w_gain, 0.5), 2.0)
                numerator = zeros(rank)
                for j in range(n):
                    h = spread(H, j * k, rank)
                    numerator = numerator + h * (load(X, block * n + j, _ONE) / total(w * h))
                w = at_least(w * numerator * spread(inverse, 0, rank), FLOOR)
                store(W, block * k, w)
                store(sums, n * k, load(sums, n * k, rank) + w)
            for j in range(n):
                h = spread(H, j * k, rank)
                numerator = load(sums, j * k, rank)
                for block in range(first, last):
                    w = load(W, block * k, rank)
                    numerator = numerator + w * (load(X, block * n + j, _ONE) / total(w * h))
                store(sums, j * k, numerator)

        for a in range(k):
            factor_sum = 0.0
            for lane in range(WIDTH):
                factor_sum += sums[n, a, lane]
            for j in range(n):
                lane_sum = 0.0
                for lane in range(WIDTH):
                    lane_sum += sums[j, a, lane]
                updated = H[j, a] * lane_sum / factor_sum
                H[j, a] = updated if updated > FLOOR else FLOOR


@kernel
def long_numerator(
    X: Floats, W: Floats, H: Floats, numerators: Floats, rank: tuple[int, ...]
) -> None:
    """Half a step, for rules that do more between the halves: (X / WH) Hᵀ, laid out like W."""
    n = X.shape[1]
    k = len(rank)
    for block in range(X.shape[0]):
        w = load(W, block * k, rank)
        numerator = zeros(rank)
        for j in range(n):
            h = spread(H, j * k, rank)
            numerator = numerator + h * (load(X, block * n + j, _ONE) / total(w * h))
        store(numerators, block * k, numerator)


@kernel
def short_numerator(X: Floats, W: Floats, H: Floats, sums: Floats, rank: tuple[int, ...]) -> None:
    """The other half: add Wᵀ (X / WH) to `sums` (n, k, WIDTH), lane by lane."""
    blocks, n = X.shape[:2]
    k = len(rank)
    for first in range(0, blocks, TILE):
        for j in range(n):
            h = spread(H, j * k, rank)
            numerator = load(sums, j * k, rank)
            for block in range(first, first + TILE if first + TILE < blocks else blocks):
                w = load(W, block * k, rank)
                numerator = numerator + w * (load(X, block * n + j, _ONE) / total(w * h))
            store(sums, j * k, numerator)


@kernel
def kl_terms(X: Floats, W: Floats, H: Floats, terms: Floats, rank: tuple[int, ...]) -> None:
    """Put the divergence of each long row into `terms` (blocks, WIDTH), to be added in float64."""
    n = X.shape[1]
    k = len(rank)
    for block in range(X.shape[0]):
        w = load(W, block * k, rank)
        divergence = zeros(_ONE)
        for j in range(n):
            x = load(X, block * n + j, _ONE)
            fitted = total(w * spread(H, j * k, rank))
            mantissa, exponent = split_exponent(at_least(x / fitted, 1e-30))
            # log m = 2 atanh s, and four terms of that series reach float32's precision.
            s = (mantissa - 1) / (mantissa + 1)
            square = s * s
            series = ((square * (2 / 7) + 2 / 5) * square + 2 / 3) * square + 2
            divergence = divergence + (x * (s * series + exponent * _LOG_2) + (fitted - x))
        store(terms, block, divergence)
