"""Telling the kind of values from the values alone."""

import numpy as np

from unshuffle._core.arrays import Floats

SCALES = {
    "counts": "counts",
    "linear": "intensities on a linear scale",
    "log": "values on a log scale",
    "binary": "0/1 values or genotypes",
    "table": "a table of measurements in their own units",
}
MAX_TABLE_FEATURES = 40
_CELLS_LOOKED_AT = 2_000_000


def recognise_scale(X: Floats) -> str:
    """Return the key of SCALES that fits X (samples × features; NaN marks a missing cell).

    Quantiles decide, not extremes, so that one wild cell cannot change the answer.
    """
    looked_at = X[:, :: max(1, X.size // _CELLS_LOOKED_AT)]
    values = looked_at[~np.isnan(looked_at)]
    low, high = values.min(), values.max()
    nonzero = values[values != 0]
    whole = float(np.mean(nonzero == nonzero.round()))
    # Imputed dosages are close to whole; proportions are only close to zero.
    if low >= 0 and high <= 2 and whole > 0.1 and np.mean(abs(values - values.round()) < 0.1) > 0.8:
        return "binary"
    if X.shape[1] <= MAX_TABLE_FEATURES:
        return "counts" if low == 0 and whole == 1 and _all_like_counts(X) else "table"

    bottom, top = np.quantile(values, [0.01, 0.99])
    middle = np.median(nonzero)
    # Estimated counts (RSEM, Salmon) are whole in many cells. Intensities have a floor above 0.
    if np.mean(values < 0) < 0.001 and low <= 0 and whole > 0.4:
        return "counts"
    if top > 50:
        return "linear" if top > -3 * bottom else "log"
    if low < 0:
        return "log"
    if low > 0:
        return "linear" if top - middle > 4 * (middle - bottom) else "log"
    typical_top = np.quantile(nonzero, 0.99)
    return "linear" if typical_top > 50 or (high <= 1 and typical_top > 10 * middle) else "log"


def _all_like_counts(X: Floats) -> bool:
    """Tell a few genes from ages, scores and codes, some of which vary little or stay small."""
    varied = np.nanstd(X, axis=0) > 0.25 * np.nanmean(X, axis=0)
    large = np.nanmax(X, axis=0) > 5
    return X.shape[1] >= 8 and bool((varied & large).all() and np.nanmax(X) > 20)
