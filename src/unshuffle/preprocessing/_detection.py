"""Gaps that mean "below the limit of detection", as in mass spectrometry."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import MAX_TABLE_FEATURES

_FLOOR_QUANTILE = 0.01
_FOLLOWS_INTENSITY = -0.3  # the rank correlation between a feature's gaps and its level
_FEWEST_GAPS = 20  # in a sample; among fewer, one feature at the floor would pass for a group
_BEYOND_CHANCE = 3  # standard errors of that correlation


def detection_floor(X: Floats, scale: str, missing_code: float | None) -> float | None:
    """The value for the NaN cells of X if they were too low to be seen; None if they are random.

    A 0 among high intensities says so by convention. An empty cell does if the faintest features
    have the most of them.
    """
    missing = np.isnan(X)
    if scale not in ("linear", "log") or X.shape[1] <= MAX_TABLE_FEATURES or not missing.any():
        return None
    if missing_code != 0:
        if missing.sum(axis=1).mean() < _FEWEST_GAPS:
            return None
        features = pd.DataFrame({"gaps": missing.mean(axis=0), "level": pd.DataFrame(X).mean()})
        correlation = features.corr("spearman").iloc[0, 1]
        if not correlation < min(_FOLLOWS_INTENSITY, -_BEYOND_CHANCE / np.sqrt(X.shape[1])):
            return None
    return float(np.quantile(X[~missing], _FLOOR_QUANTILE))
