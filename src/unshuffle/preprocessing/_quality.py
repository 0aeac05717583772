"""What the matrix itself shows of each sample's quality, to be tested like an annotation."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import EXPRESSION_SCALES
from unshuffle.preprocessing._prepare import Preparation

DEPTH, _DETECTED, _MISSING = MEASURED = (
    "sequencing depth",
    "features detected",
    "share of missing values",
)


def measured_columns(X: Floats, preparation: Preparation) -> pd.DataFrame:
    """What the kept samples and features, X, show of their own quality, where that varies."""
    depths = None
    if preparation.scale == "counts":
        depths = _depths(preparation.counts(X))
    elif np.nanmin(X) == 0:
        # Without the counts, depth still shows in how many features were seen at all.
        depths = np.sum(X > 0, axis=1)
    return measured_table(preparation, depths, preparation.missing(X).mean(axis=1))


def measured_table(
    preparation: Preparation, depths: Floats | None, missing: Floats
) -> pd.DataFrame:
    """Of other values than counts, the `depths` are the numbers of features detected."""
    columns: dict[str, ArrayLike] = {}
    if (
        depths is not None
        and preparation.scale in EXPRESSION_SCALES
        and preparation.missing_code != 0
    ):
        name, notable = (DEPTH, 1.5) if preparation.scale == "counts" else (_DETECTED, 1.15)
        columns |= {name: depths} if _range(depths, np.divide) > notable else {}
    if _range(missing, np.subtract) > 0.03:
        columns[_MISSING] = missing
    return pd.DataFrame(columns, range(len(missing)), dtype=float)


def _depths(counts: Floats) -> Floats:
    """By the median ratio (Anders and Huber 2010). A group's own markers would raise its totals."""
    well_read = counts[:, np.flatnonzero((counts >= 3).mean(axis=0) > 0.9)[:2000]]
    totals = np.nansum(counts, axis=1)
    if well_read.shape[1] < 20:
        return totals
    ratios = pd.DataFrame(well_read / np.nanmean(well_read, axis=0)).median(axis=1).to_numpy()
    return ratios * totals.mean()


def _range(values: Floats, compare: np.ufunc) -> float:
    high, low = np.nanquantile(values, [0.97, 0.03])
    return float(compare(high, low + 1e-9))
