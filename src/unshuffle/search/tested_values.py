"""The values on which the test for groups runs: the prepared ones, less what would fool it."""

import numpy as np
from sklearn.preprocessing import normalize

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Prepared, library_sizes, most_variable
from unshuffle.search.views import FOCUS

_MOST_CODES = 10
_SMALL_LIBRARY = 0.25  # of the lower quartile of the library sizes


def tested_values(
    X: Floats, prepared: Prepared, rng: np.random.Generator, *, keep_all: bool
) -> tuple[Floats, Mask]:
    """Thin counts at random to one library size, and blur the steps between a table's codes.

    X has the kept samples and features. Where neither applies the values are `prepared.values`
    itself. Also returned are the samples that may enter the test.
    """
    values = prepared.values
    everyone = np.ones(len(X), bool)
    if (preparation := prepared.preparation).scale == "counts":
        counts = preparation.counts(X)
        sizes = library_sizes(counts)
        common_size = preparation.depth
        large = sizes >= _SMALL_LIBRARY * np.quantile(sizes, 0.25)
        worth_it = large.sum() >= 2 * MIN_SAMPLES and sizes[large].min() >= 2 * common_size
        if worth_it and not keep_all and not _keep_together(values, ~large):
            common_size = sizes[large].min()
        else:
            large = everyone
        thinned = preparation.thin(counts, common_size, rng)
        if not np.ptp(thinned[large], axis=0).any():
            raise InputError("The samples have too few counts to be compared at one library size.")
        return thinned, large
    return values if values.shape[1] >= MANY_FEATURES else without_steps(values, rng), everyone


def _keep_together(values: Floats, small: Mask) -> bool:
    """Whether the small libraries are most like each other, as a kind of sample would be."""
    varied = values[:, most_variable(values, FOCUS[-1])]
    directions = normalize(varied - varied.mean(axis=0))
    likeness = directions[small] @ directions.T
    likeness[np.arange(len(likeness)), np.flatnonzero(small)] = -np.inf
    by_chance = small.sum() * small.mean()
    return bool(small[likeness.argmax(axis=1)].sum() > 2 + 2 * by_chance)


def without_ties(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread equal values, as rounding or a detection limit leaves them, up to their neighbours."""
    spread = values.copy()
    for column in spread.T:
        levels, places, copies = np.unique(column, return_inverse=True, return_counts=True)
        levels = np.pad(levels, 1, "edge")
        tied = copies[places] > 1
        column[tied] = rng.uniform(levels[places[tied]], levels[places[tied] + 2])
    return spread


def without_steps(values: Floats, rng: np.random.Generator) -> Floats:
    """Blur the features that are codes. Without any this is `values` itself."""
    coded = coded_features(values) & (np.ptp(values, axis=0) > 0)
    if not coded.any() or len(np.unique(values, axis=0)) < MIN_SAMPLES:  # few patterns are groups
        return values
    blurred = values.copy()
    for column in np.flatnonzero(coded):
        step = np.median(np.diff(np.unique(values[:, column])))
        blurred[:, column] += step * rng.uniform(-0.5, 0.5, len(values))
    return blurred


def coded_features(values: Floats) -> Mask:
    """The features that take only a few values, each of them often."""
    distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    return distinct <= min(_MOST_CODES, len(values) // 3)
