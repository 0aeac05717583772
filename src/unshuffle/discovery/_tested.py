"""The values on which the test for groups runs: the prepared ones, less what would fool it."""

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.discovery._views import MANY_FEATURES
from unshuffle.preprocessing import Prepared

_MOST_CODES = 10


def tested_values(X: Floats, prepared: Prepared, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """Thin counts at random to one depth, and blur the steps between the codes of a small table.

    X has the kept samples and features. Where neither applies the values are `prepared.values`
    itself. Also returned are the samples that may enter the test.
    """
    values, everyone = prepared.values, np.ones(len(X), bool)
    if prepared.preparation.scale == "counts":
        thinned, deep = prepared.preparation.thin(X, rng)
        if not np.ptp(thinned[deep], axis=0).any():
            raise InputError("The samples have too few counts to be compared at one depth.")
        return thinned, deep
    return values if values.shape[1] >= MANY_FEATURES else without_steps(values, rng), everyone


def without_steps(values: Floats, rng: np.random.Generator, most: int = _MOST_CODES) -> Floats:
    """Blur the features of up to `most` codes. Without any this is `values` itself."""
    coded = coded_features(values, most) & (np.ptp(values, axis=0) > 0)
    if not coded.any() or len(np.unique(values, axis=0)) < MIN_SAMPLES:  # few patterns are groups
        return values
    blurred = values.copy()
    for column in np.flatnonzero(coded):
        step = np.median(np.diff(np.unique(values[:, column])))
        blurred[:, column] += step * rng.uniform(-0.5, 0.5, len(values))
    return blurred


def coded_features(values: Floats, most: int = _MOST_CODES) -> Mask:
    """The features that take only a few values, each of them often."""
    distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    return distinct <= min(most, len(values) // 3)
