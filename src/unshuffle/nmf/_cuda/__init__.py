"""All starts of a plain NMF as one batch on a GPU. The CPU draws them, and says when each ends."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._runtime.parallel import parallel_map
from unshuffle.nmf._cuda import kernels
from unshuffle.nmf._cuda.kernels import Tiling
from unshuffle.nmf._loop import Descent, Factorisation, Factors, Stopping
from unshuffle.nmf._ratios import is_fused
from unshuffle.nmf._squares import Squares, sweep_count

MAX_RANK = 64  # the tiles of a block must fit in 48 kB of shared memory
_RULES = {"kl": kernels.KL, "mu": kernels.MULTIPLICATIVE, "hals": kernels.HALS}
_TILING = Tiling()
_USABLE = 0.8  # of the free memory
_MOST_BATCH_BYTES = 2**32  # the factors of a batch pass through the host's memory too
_MOST_SLOTS = 65_535  # CUDA's limit on a grid's second side


class _Side(NamedTuple):
    """What the half-step that updates one factor needs."""

    X: Any  # on the device, (other, own), so that neighbouring threads read neighbouring cells
    own_at: int
    other_at: int
    sweeps: int


def factorisations(
    X: Any,
    unit: float,
    k: int,
    solver: str,
    starts: Callable[[int], Factors],
    numbers: range,
    stopping: Stopping,
    n_jobs: int | None,
) -> Iterator[Factorisation]:
    """Yield what `descend` would for each start. `solver` is "kl", "mu" or "hals"."""
    size = _batch_size(X.shape, k)
    squares = Squares(X, unit, np.float32)
    sides = _sides(squares.X, k)
    if solver == "kl" and stopping.momentum and is_fused(X, k) and X.shape[0] <= X.shape[1]:
        sides.reverse()  # as in `FusedRun`

    def laid_out(number: int) -> Floats:
        start = starts(number)
        weights, components = squares.rescaled(start) if solver == "hals" else start
        return np.hstack([weights.T, components], dtype=np.float32)

    n = X.shape[0]
    for first in range(0, len(numbers), size):
        initial = np.array(list(parallel_map(laid_out, numbers[first : first + size], n_jobs)))
        ended, descents = _Batch(sides, _RULES[solver], initial).descend(stopping)
        for both, descent in zip(ended, descents, strict=True):
            weights = both[:, :n].T.astype(float)
            components = both[:, n:].astype(float)
            yield Factorisation(weights, components, descent.objective, descent.n_iter)


def _sides(X: Any, k: int) -> list[_Side]:
    """That of the weights, then that of the components."""
    n, p = X.shape
    dense = X.toarray() if sparse.issparse(X) else X
    return [
        _Side(cuda.to_device(dense.T.copy("C")), 0, n, sweep_count(X.size, k * n)),
        _Side(cuda.to_device(np.ascontiguousarray(dense)), n, 0, sweep_count(X.size, k * p)),
    ]


def _batch_size(shape: tuple[int, int], k: int) -> int:
    if k > MAX_RANK:
        raise InputError(f"device 'cuda' takes at most {MAX_RANK} components, not {k}.")
    n, p = shape
    matrices = 2 * 4 * n * p
    per_start = 4 * k * (2 * (n + p) + _sums_length(n, p) + k)
    free = _USABLE * cuda.current_context().get_memory_info().free
    if matrices + per_start > free:
        raise InputError(
            f"This takes {(matrices + per_start) / 1e9:,.1f} GB on the GPU, which has "
            f"{free / 1e9:,.1f} GB to spare. Use fewer features, or the CPU."
        )
    room = min(free - matrices, _MOST_BATCH_BYTES)
    return max(1, min(int(room // per_start), _MOST_SLOTS))


def _sums_length(n: int, p: int) -> int:
    return max(n * _ceil_div(p, _TILING.segment), p * _ceil_div(n, _TILING.segment))


def _ceil_div(length: int, size: int) -> int:
    return -(-length // size)


class _Batch:
    """Launches only queue up. The host waits once for each check of the objective."""

    def __init__(self, sides: list[_Side], rule: int, initial: Floats) -> None:
        count, k, _ = initial.shape
        self._sides = sides
        self._rule = rule
        self._k = k
        self._divergence = rule == kernels.KL
        self._factors = cuda.to_device(np.ascontiguousarray(initial))
        self._earlier = cuda.device_array(initial.shape, np.float32)
        self._sums = cuda.device_array((count, k, _sums_length(*sides[0].X.shape)), np.float32)
        self._moments = cuda.device_array((count, k, 1 if self._divergence else k), np.float32)
        self._objectives = cuda.device_array((count, 1, 1), np.float64)
        self._slots = cuda.to_device(np.arange(count, dtype=np.int32))

    def descend(self, stopping: Stopping) -> tuple[Floats, list[Descent]]:
        descents = [Descent(stopping) for _ in range(self._factors.shape[0])]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # the last few starts cannot fill it
            while running := [start for start, each in enumerate(descents) if not each.ended]:
                live = cuda.to_device(np.array(running, np.int32))
                momenta = np.array([descents[start].next_momenta() for start in running])
                self._advance(live, cuda.to_device(momenta), stopping.momentum)
                if descents[running[0]].needs_objective:
                    for start, objective in zip(running, self._objective(live), strict=True):
                        descents[start].record(max(objective, 0.0))
        return self._factors.copy_to_host(), descents

    def _advance(self, live: Any, momenta: Any, with_momentum: bool) -> None:
        extrapolate = kernels.extrapolation(self._rule != kernels.HALS)
        grid = _ceil_div(self._factors.shape[2], _TILING.threads), live.shape[0]
        for step in range(momenta.shape[1]):
            if with_momentum:
                extrapolate[grid, _TILING.threads](
                    self._factors, self._earlier, live, momenta, step
                )
            for side in self._sides:
                self._half_step(side, live)

    def _half_step(self, side: _Side, live: Any) -> None:
        others, owns = side.X.shape
        slots = live.shape[0]
        threads = _TILING.threads
        sum_rows = kernels.row_sums(not self._divergence, threads)
        sum_rows[(slots, self._k, self._moments.shape[2]), threads](
            self._factors, live, side.other_at, others, self._moments
        )
        term = kernels.RATIO_PRODUCT if self._divergence else kernels.PRODUCT
        segments = self._sum_cells(term, side, live)
        kernels.update(self._k, self._rule)[(_ceil_div(owns, threads), slots), threads](
            self._factors, live, side.own_at, owns, self._sums, segments, self._moments, side.sweeps
        )

    def _objective(self, live: Any) -> list[float]:
        side = self._sides[0]
        slots = live.shape[0]
        term = kernels.DIVERGENCE if self._divergence else kernels.SQUARED_ERROR
        length = self._sum_cells(term, side, live) * side.X.shape[1]
        kernels.row_sums(False, _TILING.threads)[(slots, 1, 1), _TILING.threads](
            self._sums, self._slots, 0, length, self._objectives
        )
        return self._objectives.copy_to_host()[:slots, 0, 0].tolist()

    def _sum_cells(self, term: int, side: _Side, live: Any) -> int:
        """Return the number of segments whose sums are still to be added."""
        others, owns = side.X.shape
        lanes, starts, segment, _ = _TILING
        tiles = _ceil_div(owns, lanes * kernels.rows_per_thread(self._k))
        grid = tiles * _ceil_div(live.shape[0], starts), _ceil_div(others, segment)
        kernels.cell_sums(self._k, term, _TILING)[grid, (lanes, starts)](
            side.X, self._factors, live, side.own_at, side.other_at, self._sums
        )
        return grid[1]
