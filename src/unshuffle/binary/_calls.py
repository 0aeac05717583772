"""Turning intensities into 0, 1 and missing values."""

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError


def call_by_thresholds(X: ArrayLike, low: ArrayLike, high: ArrayLike | None = None) -> Floats:
    """1 above `high`, 0 below `low`, and otherwise NaN. With one threshold, 0 up to it.

    Each is a number, or one per column.
    """
    X = np.asarray(X, float)
    low = np.asarray(low, float)
    if high is None:
        return np.where(low < X, 1, np.where(low >= X, 0, np.nan))
    if not np.all(low <= np.asarray(high, float)):
        raise InputError("The first threshold must be a number no higher than the second.")
    return np.where(np.asarray(high, float) < X, 1, np.where(low > X, 0, np.nan))


def call_by_controls(X: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> Floats:
    """Call what lies beyond both the lowest `positive` control and the highest `negative` one.

    The controls are samples × features, like X. Where the two kinds do not overlap, a value
    that equals one of these two controls is called as that control.
    """
    lowest = np.fmin.reduce(np.atleast_2d(positive))
    highest = np.fmax.reduce(np.atleast_2d(negative))
    lacking = np.isnan(lowest - highest)
    if lacking.any():
        raise InputError(f"Column {lacking.argmax()} needs a positive and a negative control.")
    low = np.minimum(lowest, highest)
    high = np.maximum(lowest, highest)
    separated = highest < lowest
    return call_by_thresholds(
        X,
        np.where(separated, np.nextafter(low, high), low),
        np.where(separated, np.nextafter(high, low), high),
    )
