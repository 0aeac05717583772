"""Taking library size out of counts.

Dividing by the library size is not enough: the log of a small count still depends on how deep
the sample was read. So each count becomes its expected log under thinning to one library size.
"""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

# log(1 + y) = ∫ (1 − exp(−ty)) exp(−t) dt / t, by the trapezoid rule in log t.
_STEP = 0.5
_NODES = np.exp(np.arange(-36, 4, _STEP))
_WEIGHTS = _STEP * np.exp(-_NODES) / np.log(2)
_EXACT = 64  # larger counts are interpolated between its doublings
_DOUBLINGS = 40
_POWERS = np.linspace(0, 1, 96)
_READS_PER_FEATURE = 10


def library_sizes(counts: Floats, usual: Floats | None = None) -> Floats:
    """Each sample's total, made up for its missing cells by what those features `usual`ly hold."""
    totals = counts.sum(axis=1, dtype=np.float64)
    if not np.isnan(totals).any():
        return totals
    totals = np.nansum(counts, axis=1, dtype=np.float64)
    seen = ~np.isnan(counts)
    if usual is None:
        usual = np.asarray(np.nanmean(counts, axis=0, dtype=np.float64))
    return totals * usual.sum() / np.array([usual[row].sum() for row in seen])


def useful_depth(amounts: Floats) -> float:
    """Ten reads for each feature that a typical sample holds.

    Any deeper, and the log gives the many rare features, which are mostly noise, the largest say.
    """
    return _READS_PER_FEATURE * float(np.median(np.sum(amounts > 0, axis=1)).clip(min=1))


def thinned_log(counts: Floats, size: float, usual: Floats | None = None) -> Floats:
    """The mean of log2(1 + count) over all binomial thinnings of each sample to `size`.

    A sample with fewer counts than `size` is scaled up instead.
    """
    logs = np.empty(counts.shape, np.float32)
    small = np.arange(min(1 + counts.shape[1] // 16, 1024), dtype=counts.dtype)
    for row, rate in enumerate(size / library_sizes(counts, usual)):
        if rate >= 1:
            logs[row] = np.log2(1 + rate * counts[row])
            continue
        grid = np.concatenate(
            [np.arange(32), 32 * ((np.fmax.reduce(counts[row]) + 33) / 32) ** _POWERS]
        )
        one_read = np.log1p(rate * np.expm1(-_NODES))
        expected = -np.expm1(np.outer(grid, one_read)) @ _WEIGHTS
        knots = np.log1p(rate * grid)
        # Most counts are small whole numbers, which are looked up.
        whole = np.fmin(counts[row], len(small) - 1).astype(np.intp)
        others = np.flatnonzero(whole != counts[row])
        logs[row] = np.interp(np.log1p(rate * small), knots, expected).take(whole)
        logs[row, others] = np.interp(np.log1p(rate * counts[row, others]), knots, expected)
    return logs


def stored_thinned_log(counts: Floats, indptr: Ints, rates: Floats) -> Floats:
    """`thinned_log` of the stored counts of a sparse matrix, each row thinned at its rate."""
    logs = np.empty(len(counts))
    grid = np.append(np.arange(_EXACT, dtype=float), _EXACT * 2.0 ** np.arange(_DOUBLINGS))
    scratch = np.empty(len(grid)), np.empty(len(_NODES))
    _thin_rows(counts, indptr, rates, np.expm1(-_NODES), _WEIGHTS, grid, *scratch, logs)
    return logs


@kernel
def _thin_rows(
    counts: Floats,
    indptr: Ints,
    rates: Floats,
    one_read: Floats,
    weights: Floats,
    grid: Floats,
    expected: Floats,
    powers: Floats,
    logs: Floats,
) -> None:
    for row in range(len(rates)):
        rate = rates[row]
        known = 0
        expected[0] = 0.0
        for node in range(len(powers)):
            powers[node] = 0.0  # (1 + rate × one_read) ** count − 1, which keeps its digits
        for at in range(indptr[row], indptr[row + 1]):
            count = counts[at]
            if rate >= 1:
                logs[at] = np.log2(1 + rate * count)
                continue
            while grid[known] <= count and known < len(grid) - 1:
                known += 1
                total = 0.0
                for node in range(len(powers)):
                    step = rate * one_read[node] if known <= _EXACT else powers[node]
                    powers[node] += step * (1 + powers[node])
                    total -= powers[node] * weights[node]
                expected[known] = total
            if count < _EXACT:
                low = int(count)
                share = count - low
            else:
                low = min(_EXACT + int(np.log2(count / _EXACT)), known - 1)
                floor = np.log1p(rate * grid[low])
                share = (np.log1p(rate * count) - floor) / (np.log1p(rate * grid[low + 1]) - floor)
            logs[at] = expected[low] + share * (expected[low + 1] - expected[low])
