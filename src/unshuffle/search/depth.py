"""Removing the mark that a shallow library leaves on logs.

A sample that was read less deeply than the common library size has too many zeros, most of all in
the features of middling mean. So it deviates by a smooth function of the features' means, whereas
a kind of sample deviates in single features.
"""

import numpy as np
from numpy.polynomial.legendre import legvander

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import EXPRESSION_SCALES, MANY_FEATURES
from unshuffle.preprocessing import Prepared
from unshuffle.search import thresholds


def shallowness(prepared: Prepared) -> Floats:
    """By sample, from 0 to 1. Without the counts, depth shows in how many features were seen."""
    preparation = prepared.preparation
    sizes = prepared.library_sizes
    if preparation.scale not in EXPRESSION_SCALES or preparation.floor is not None:
        return np.zeros(len(prepared.order))
    shortfall = 1 - sizes / (prepared.useful_depth or np.quantile(sizes, 0.75))
    return np.clip(shortfall / thresholds.SHALLOW_SHORTFALL, 0, 1)


def without_depth(values: Floats, shallow: Floats) -> Floats:
    """Give each sample the trend of the deep ones, to the extent that it is `shallow`."""
    degree = min(values.shape[1] // MANY_FEATURES, 5)
    if not degree or not shallow.any() or shallow.min() == 1:
        return values
    spreads = values[: thresholds.MOST_PAIRED].std(axis=0)
    weights = 1 / (spreads + np.median(spreads) + 1e-6)
    ranks = values.mean(axis=0).argsort(kind="stable").argsort() / len(weights) * 2 - 1
    basis = np.linalg.qr(legvander(ranks, degree) * weights[:, None]).Q.astype(values.dtype)
    trends = values @ (basis * weights[:, None])
    trends -= np.average(trends, axis=0, weights=1 - shallow)
    trends *= shallow[:, None]
    marks = trends @ (basis / weights[:, None]).T
    return np.subtract(values, marks, out=marks)
