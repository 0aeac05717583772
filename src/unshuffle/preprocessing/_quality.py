"""What the matrix itself shows of each sample's quality, to be tested like an annotation."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import EXPRESSION_SCALES
from unshuffle.preprocessing._preparation import Preparation, Prepared

DEPTH = "sequencing depth"
_DETECTED = "features detected"
_MISSING = "share of missing values"
MEASURED = (DEPTH, _DETECTED, _MISSING)


def quality_table(prepared: Prepared, library_sizes: Floats | None) -> pd.DataFrame:
    """By kept sample, the measures that vary notably. `library_sizes` are as in Prepared."""
    preparation = prepared.preparation
    columns = {}
    expression = preparation.scale in EXPRESSION_SCALES and preparation.missing_code != 0
    if expression and library_sizes is not None:
        name, notable = (DEPTH, 1.5) if preparation.scale == "counts" else (_DETECTED, 1.15)
        if _range(library_sizes, np.divide) > notable:
            columns[name] = library_sizes
    if _range(prepared.missing_shares, np.subtract) > 0.03:
        columns[_MISSING] = prepared.missing_shares
    return pd.DataFrame(columns, range(len(prepared.missing_shares)), dtype=float)


def robust_library_sizes(X: Floats, preparation: Preparation) -> Floats | None:
    """By the median ratio (Anders and Huber 2010). A group's own markers would raise its totals."""
    if preparation.scale != "counts":
        # Without the counts, library size still shows in how many features were seen at all.
        return np.sum(X > 0, axis=1) if np.nanmin(X) == 0 else None
    counts = preparation.counts(X)
    well_read = counts.take(
        np.flatnonzero(np.count_nonzero(counts >= 3, axis=0) > 0.9 * len(counts))[:2000], axis=1
    )
    totals = np.sum(counts, axis=1, where=counts > 0)
    if well_read.shape[1] < 20:
        return totals
    ratios = pd.DataFrame(well_read / np.nanmean(well_read, axis=0)).median(axis=1).to_numpy()
    return ratios * totals.mean()


def _range(values: Floats, compare: np.ufunc) -> float:
    high, low = np.nanquantile(values, [0.97, 0.03])
    return float(compare(high, low + 1e-9))
