"""Distances between time series that may run at different speeds."""

from math import isqrt
from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_EDGES
from unshuffle._runtime.parallel import thread_count

MAX_STEPS = 10**12  # pairs of time points compared: about an hour on one core


def warping_distances(
    series: Any, window: float | None = 0.1, standardise: bool = True, n_jobs: int | None = None
) -> Floats:
    """Return the dynamic time warping distance of every pair of series.

    It is the root of the least sum of squared differences over all alignments. Needs the extra
    "series". Takes up to 10,000 series, and 10¹² comparisons of two time points.

    Parameters
    ----------
    series : table with one series a row, or list of series
        Lengths may differ. NaN at either end is padding; gaps inside are interpolated.
    window : float from 0 to 1, or None, default=0.1
        How far a time point may move, as a share of the median length, beyond the difference
        between the two lengths. 0 is the Euclidean distance; 1 or None sets no bound.
    standardise : bool, default=True
        Give each series the mean 0 and the standard deviation 1. A constant one becomes 0.
    n_jobs : int or None, default=None
        Threads; -1 uses every core.

    Returns
    -------
    ndarray of shape (n_series, n_series)
        Symmetric, with 0 on the diagonal.
    """
    if window is not None and not (isinstance(window, Real) and 0 <= window <= 1):
        raise InputError(f"window is a share of the length, from 0 to 1, not {window!r}.")
    dtw = import_extra("dtaidistance.dtw", "series")
    rows = _rows(series)
    lengths = np.array([len(row) for row in rows])
    unbounded = window is None or window == 1
    reach = int(lengths.max() if unbounded else (window or 0) * np.median(lengths))
    _check_work(lengths, reach)
    if len(rows) == 1:
        return np.zeros((1, 1))
    if standardise:
        rows = [_standardised(row) for row in rows]
    unit = max(np.abs(row).max() for row in rows) or 1.0  # squares must stay in range
    threads = thread_count(n_jobs)
    with threadpool_limits(threads, user_api="openmp"):
        distances = dtw.distance_matrix(
            [row / unit for row in rows],
            window=reach + 1,  # it counts the diagonal
            compact=True,
            use_c=True,
            parallel=threads > 1 and dtw.dtw_cc_omp is not None,
        )
    return squareform(np.asarray(distances) * unit)


def _rows(series: Any) -> list[Floats]:
    try:
        if hasattr(series, "to_numpy") and series.ndim == 2:
            series = series.to_numpy(np.float64, na_value=np.nan)
        rows = [np.asarray(row, dtype=np.float64) for row in series]
    except (TypeError, ValueError) as error:
        raise InputError(f"Time series must be rows of numbers: {error}.") from None
    if not rows or any(row.ndim != 1 for row in rows):
        raise InputError("Give a table with one series in each row, or a list of series.")
    if len(rows) ** 2 > MAX_EDGES:
        raise InputError(
            f"There are {len(rows):,} series; warping takes up to {isqrt(MAX_EDGES):,}. "
            "Cluster a sample of them, or use k-means on the plain values."
        )
    return [_filled(row, number) for number, row in enumerate(rows, 1)]


def _filled(row: Floats, number: int) -> Floats:
    known = np.flatnonzero(~np.isnan(row))
    if not len(known):
        raise InputError(f"Series number {number:,} has no values. Remove it.")
    if np.isinf(row).any():
        raise InputError(f"Series number {number:,} holds infinity. Leave that cell empty.")
    return np.interp(np.arange(known[0], known[-1] + 1), known, row[known])


def _standardised(row: Floats) -> Floats:
    spread = np.ptp(row)
    if spread <= 1e-14 * np.abs(row).max():  # constant but for rounding
        return np.zeros(len(row))
    row = (row - row.mean()) / spread
    return row / row.std()


def _check_work(lengths: Any, reach: int) -> None:
    sizes, counts = np.unique(lengths.astype(np.float64), return_counts=True)
    steps = 0.0
    for place, short in enumerate(sizes):
        pairs = counts[place] * counts[place:].astype(np.float64)
        pairs[0] = counts[place] * (counts[place] - 1) / 2
        longer = sizes[place:]
        steps += pairs @ (short * np.minimum(longer, longer - short + 2 * reach + 1))
    if steps > MAX_STEPS:
        raise InputError(
            f"Warping these series would compare {steps:.1e} pairs of time points; the limit is "
            f"{MAX_STEPS:.0e}. Narrow the window, or average neighbouring time points."
        )
