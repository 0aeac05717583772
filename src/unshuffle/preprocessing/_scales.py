"""Telling the kind of values from the values alone."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import MAX_TABLE_FEATURES

_CELLS_LOOKED_AT = 400_000


def recognise_scale(X: Floats) -> str:
    """Return the key of SCALES that fits X (samples × features; NaN marks a missing cell).

    Quantiles decide, not extremes, so that one wild cell cannot change the answer.
    """
    values = _some_values(X)
    low, high = values.min(), values.max()
    nonzero = values[values != 0]
    whole = float(np.mean(nonzero == nonzero.round())) if len(nonzero) else 1.0
    # Imputed dosages are close to whole; proportions are only close to zero.
    nearly_whole = whole > 0.1 and np.mean(np.abs(values - values.round()) < 0.1) > 0.8
    if nearly_whole and low >= -1 and high - low <= 2:
        return "binary"
    if X.shape[1] <= MAX_TABLE_FEATURES:
        return "counts" if low >= 0 and whole == 1 and _like_a_gene_panel(X) else "table"
    if (whole == 1 and high <= 10 and np.mean(values == 0) < 0.3) or _in_mixed_units(X, values):
        return "table"

    bottom, top = np.quantile(values, [0.01, 0.99])
    middle = np.median(values[values > low]) if high > low else low  # past any pile at a floor
    # Estimated counts (RSEM, Salmon) are whole in many cells. Intensities pile up on a floor.
    unfloored = low <= 0 or (low < 10 and top > 50 and np.mean(values == low) < 0.01)
    if whole > 0.4 and unfloored and np.mean(values < 0) < 0.001:
        return "counts"
    if top > 50:
        return "linear" if top > -3 * bottom else "log"
    if low < 0:
        return "log"
    if np.quantile(values, 0.999) <= 1:  # the shares of a whole add up to 1, and betas to far more
        return "proportion" if values.mean() * X.shape[1] > 2 else "linear"
    if low > 0:
        return "linear" if top - middle > 4 * (middle - bottom) else "log"
    typical_top, tail = np.quantile(nonzero, [0.99, 0.999])
    return "linear" if typical_top > 50 or tail > max(20, 10 * middle) else "log"


def missing_code(X: Floats) -> float | None:
    """The number, if any, that stands for "not measured" by a field's convention."""
    values = _some_values(X)
    for code in (-9, 9, -1):  # among genotypes
        if np.isin([code, 0, 2], values[:100_000]).all() and np.isin(values, [code, 0, 1, 2]).all():
            return code
    positive = values[values > 0]
    if X.shape[1] > MAX_TABLE_FEATURES and len(positive) and values.min() == 0:
        # Mass spectrometry writes 0 for a protein that it did not see, far below any that it did.
        least, most = np.quantile(positive, [0.001, 0.999])
        if least >= 1000 or (least >= 10 and most < 50 and (positive != positive.round()).any()):
            return 0
    return None


def _some_values(X: Floats) -> Floats:
    looked_at = X[:, :: max(1, X.size // _CELLS_LOOKED_AT)]
    if X.shape[1] > MAX_TABLE_FEATURES:
        # One column of positions or lengths, taken for a sample, must not decide for all.
        sizes = np.nansum(np.abs(looked_at), axis=1)
        usual = sizes <= 100 * np.quantile(sizes, 0.75)
        looked_at = looked_at[usual] if sizes[usual].any() else looked_at
    return looked_at[~np.isnan(looked_at)]


def _like_a_gene_panel(X: Floats) -> bool:
    """Tell a few genes from ages, scores and codes, many of which vary little or stay small."""
    varied = np.nanstd(X, axis=0) > 0.25 * np.nanmean(X, axis=0)
    largest = np.nanmax(X, axis=0)
    return X.shape[1] >= 8 and bool(np.mean(varied & (largest > 2)) > 0.85 and largest.max() > 20)


def _in_mixed_units(X: Floats, values: Floats) -> bool:
    """Signed features of very different spread. For positive ones the log evens that out."""
    if np.mean(values < 0) < 0.1:
        return False
    narrow, wide = np.quantile(np.nanstd(X[:, :2000], axis=0), [0.1, 0.9])
    return bool(wide > 100 * narrow)
