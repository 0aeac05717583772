"""CUDA kernels that take many starts of one factorisation through a step together.

Both factors of a start lie side by side in `factors` (starts, k, samples + features). A half-step
updates the `own` side, which begins at column `own_at`, from the `other`. `live` lists the starts
that have not ended, and scratch arrays go by the slot in that list.

No sum uses atomics, and the order of each depends only on the shape of X. So a start's result is
the same in every run and in every batch. Each kernel is compiled for one k, which puts its small
arrays in registers.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32, float64

from unshuffle._core.jit import keyed_on_source
from unshuffle.nmf._loop import FLOOR
from unshuffle.nmf._squares import HALS_FLOOR, TINY

Kernel = Any

# What `cell_sums` adds up along the other side.
RATIO_PRODUCT, PRODUCT, DIVERGENCE, SQUARED_ERROR = range(4)
# How `update` uses that.
KL, MULTIPLICATIVE, HALS = range(3)

# With plain Python numbers, Numba would work in float64.
_ZERO, _HALF, _TWO = np.array([0, 0.5, 2], np.float32)
_FLOOR, _TINY = np.array([FLOOR, TINY], np.float32)


class Tiling(NamedTuple):
    lanes: int = 32  # threads along the own side, and the length of a tile of the other
    starts: int = 4  # in a block, one warp each, which share a tile of X; it divides `lanes`
    segment: int = 512  # of the other side, for one block: a short side alone is too little work
    threads: int = 256  # in a block of the other kernels; a power of two


def rows_per_thread(k: int) -> int:
    """Each takes 2k registers, and saves reading the tile again."""
    return 4 if k <= 8 else 2 if k <= 20 else 1


def _compiled(function: Callable[..., None], *, fastmath: bool) -> Kernel:
    try:
        return cuda.jit(fastmath=fastmath, cache=True)(keyed_on_source(function))
    except RuntimeError:  # no cache can be written
        return cuda.jit(fastmath=fastmath)(function)


@cache
def cell_sums(k: int, term: int, tiling: Tiling) -> Kernel:
    """One pass over X (other, own). A cell of the product lives in a register, and is not stored.

    Blocks are (lanes, starts), and the grid is (tiles of the own side × groups of starts,
    segments). `sums` is (slots, k, segments × own); an objective uses the first of the k only.
    """
    lanes, starts, segment, _ = tiling
    rows = rows_per_thread(k)
    span = lanes * rows  # of the own side, for one block
    width = k if term in (RATIO_PRODUCT, PRODUCT) else 1

    def sum_cells(X: Any, factors: Any, live: Any, own_at: int, other_at: int, sums: Any) -> None:
        cells = cuda.shared.array((lanes, span), float32)
        tile = cuda.shared.array((starts, lanes, k), float32)
        own = cuda.local.array((rows, k), float32)
        total = cuda.local.array((rows, width), float32)
        others, owns = X.shape
        lane = cuda.threadIdx.x
        warp = cuda.threadIdx.y
        groups = (live.shape[0] + starts - 1) // starts
        slot = cuda.blockIdx.x % groups * starts + warp
        column = cuda.blockIdx.x // groups * span + lane

        # Threads past an edge must reach the barriers too. They redo the last one's work.
        start = live[min(slot, live.shape[0] - 1)]
        for row in range(rows):
            for a in range(k):
                own[row, a] = factors[start, a, own_at + min(column + row * lanes, owns - 1)]
            for a in range(width):
                total[row, a] = _ZERO

        first = cuda.blockIdx.y * segment
        last = min(first + segment, others)
        while first < last:
            for a in range(k):
                tile[warp, lane, a] = factors[start, a, other_at + min(first + lane, others - 1)]
            for turn in range(lanes // starts):
                line = turn * starts + warp
                for row in range(rows):
                    cells[line, row * lanes + lane] = X[
                        min(first + line, others - 1), min(column + row * lanes, owns - 1)
                    ]
            cuda.syncthreads()
            for j in range(min(lanes, last - first)):
                for row in range(rows):
                    x = cells[j, row * lanes + lane]
                    fitted = own[row, 0] * tile[warp, j, 0]
                    for a in range(1, k):
                        fitted += own[row, a] * tile[warp, j, a]
                    if term == DIVERGENCE:
                        total[row, 0] += x * math.log(max(x / fitted, _TINY)) + (fitted - x)
                    elif term == SQUARED_ERROR:
                        total[row, 0] += (x - fitted) * (x - fitted)
                    else:
                        share = x / fitted if term == RATIO_PRODUCT else x
                        for a in range(width):
                            total[row, a] += share * tile[warp, j, a]
            cuda.syncthreads()
            first += lanes

        for row in range(rows):
            if slot < live.shape[0] and column + row * lanes < owns:
                for a in range(width):
                    sums[slot, a, cuda.blockIdx.y * owns + column + row * lanes] = total[row, a]

    # The fast logarithm is too rough for the stopping rule. The fast division is good to 2 ulp.
    return _compiled(sum_cells, fastmath=term == RATIO_PRODUCT)


@cache
def row_sums(pairs: bool, threads: int) -> Kernel:
    """Of each row of `values[live[slot]]` over `length` columns, or of each two rows' products.

    The grid is the shape of `sums`: (slots, rows, 1), or for pairs (slots, rows, rows).
    """

    def sum_rows(values: Any, live: Any, at: int, length: int, sums: Any) -> None:
        parts = cuda.shared.array(threads, float64)
        thread = cuda.threadIdx.x
        slot, a, b = cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z
        start = live[slot]
        total = float64(0)
        for column in range(at + thread, at + length, threads):
            value = values[start, a, column]
            total += float64(value * values[start, b, column] if pairs else value)
        parts[thread] = total
        half = threads // 2
        while half > 0:
            cuda.syncthreads()
            if thread < half:
                parts[thread] += parts[thread + half]
            half //= 2
        if thread == 0:
            sums[slot, a, b] = parts[0]

    return _compiled(sum_rows, fastmath=False)


@cache
def update(k: int, rule: int) -> Kernel:
    """A thread for each column of the own side, on a grid of (blocks of columns, slots).

    `moments` are the other side's row sums for KL, and otherwise its Gram matrix.
    """

    def update_side(
        factors: Any,
        live: Any,
        own_at: int,
        owns: int,
        sums: Any,
        segments: int,
        moments: Any,
        sweeps: int,
    ) -> None:
        own = cuda.local.array(k, float32)
        numerator = cuda.local.array(k, float32)
        column = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        slot = cuda.blockIdx.y
        if column >= owns:
            return
        start = live[slot]
        for a in range(k):
            own[a] = factors[start, a, own_at + column]
            numerator[a] = _ZERO
        for segment in range(segments):
            for a in range(k):
                numerator[a] += sums[slot, a, segment * owns + column]

        if rule == HALS:
            for _ in range(sweeps):
                for a in range(k):
                    residual = numerator[a]
                    for b in range(k):
                        if b != a:
                            residual -= moments[slot, a, b] * own[b]
                    own[a] = max(residual / (moments[slot, a, a] + _TINY), HALS_FLOOR)
            for a in range(k):
                factors[start, a, own_at + column] = own[a]
            return
        for a in range(k):
            denominator = moments[slot, a, 0]
            if rule == MULTIPLICATIVE:
                denominator = _TINY
                for b in range(k):
                    denominator += moments[slot, a, b] * own[b]
            factors[start, a, own_at + column] = max(own[a] * numerator[a] / denominator, _FLOOR)

    return _compiled(update_side, fastmath=False)


@cache
def extrapolation(by_ratio: bool) -> Kernel:
    """`extrapolate_by_ratio` or `extrapolate_by_difference`, in place.

    The grid is (blocks of columns, slots), and `momenta` is (slots, steps).
    """

    def extrapolate(factors: Any, earlier: Any, live: Any, momenta: Any, step: int) -> None:
        column = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        slot = cuda.blockIdx.y
        if column >= factors.shape[2]:
            return
        start = live[slot]
        momentum = momenta[slot, step]
        for a in range(factors.shape[1]):
            now = factors[start, a, column]
            before = earlier[start, a, column]
            earlier[start, a, column] = now
            if momentum > _ZERO:  # never in the first step, before which there is nothing
                change = (now - before) * momentum
                if by_ratio:
                    gain = (now + before + change) / (now + before - change)
                    factors[start, a, column] = now * min(max(gain, _HALF), _TWO)
                else:
                    factors[start, a, column] = max(now + change, _FLOOR)

    return _compiled(extrapolate, fastmath=False)
