"""How far groups lie apart, and how seldom one cloud would give such groups.

The *gap* between two groups is the distance between their means over the sum of their standard
deviations along that line.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import betaln, gammaln

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import group_sums
from unshuffle.search import thresholds


def centres_of(points: Floats, labels: Ints) -> Floats:
    return group_sums(points, labels) / np.bincount(labels)[:, None]


def gaps_between(points: Floats, labels: Ints) -> Floats:
    """For each two groups; infinite on the diagonal.

    A few samples can be tight by chance, so no group counts as tighter than the average one. What
    noise adds to the distance between two means is taken off.
    """
    n = len(points)
    sizes = np.bincount(labels)
    centres = centres_of(points, labels)
    residuals = points - centres[labels]
    own_freedom = np.maximum(sizes - 1, 1)
    pooled_freedom = max(n - len(sizes), 1)

    along = residuals @ centres.T
    own = (
        group_sums((along[np.arange(n), labels, None] - along) ** 2, labels) / own_freedom[:, None]
    )
    products = along.T @ along / pooled_freedom
    pooled = np.diag(products)[:, None] + np.diag(products) - 2 * products
    spreads = np.sqrt(np.maximum(own, pooled))

    squares = np.bincount(labels, np.einsum("ij,ij->i", residuals, residuals))
    noise = np.maximum(squares / own_freedom, squares.sum() / pooled_freedom) / sizes
    distances = cdist(centres, centres, "sqeuclidean")
    gaps = (distances - noise[:, None] - noise) / (spreads + spreads.T + 1e-6 * distances + 1e-300)
    np.fill_diagonal(gaps, np.inf)
    return gaps


def needed_gaps(sizes: Ints) -> Floats:
    """For each two groups. The rarer one is beside the other, the more a long tail resembles it.

    It needs twice the gap of an exponential tail of its size. The gap of two or three samples is
    also measured less surely.
    """
    smaller = np.minimum.outer(sizes, sizes)
    rarity = np.log(np.add.outer(sizes, sizes) / smaller)
    return np.clip(rarity * (1 + 1 / smaller**2), thresholds.LEAST_GAP, thresholds.PLAIN_GAP)


def log_p_bound(basis: Floats, labels: Ints, freedom: int) -> float:
    """The log of the chance that a Gaussian cloud holds any partition of these sizes this clear.

    Whatever its covariance, the components of a Gaussian cloud at unit length are a random
    orthonormal `basis` in its degrees of `freedom`. Pillai's trace of one given partition on the
    first d of them then follows a beta distribution, exactly so for two groups. Bonferroni's rule
    extends that to every partition and every d, so it does not matter how the groups were found.
    """
    n = len(labels)
    sizes = np.bincount(labels)
    traces = np.cumsum(sizes @ centres_of(basis, labels) ** 2)
    counts = np.arange(1, len(traces) + 1)
    smaller = np.minimum(len(sizes) - 1, counts)
    larger = np.maximum(len(sizes) - 1, counts)
    tails = _log_beta_tail(traces / smaller, smaller * larger / 2, smaller * (freedom - larger) / 2)
    partitions = gammaln(n + 1) - gammaln(sizes + 1).sum() - gammaln(np.bincount(sizes) + 1).sum()
    # The weights 1 / (d (d + 1)) add up to 1.
    return float(min(0, partitions + np.min(tails + np.log(counts * (counts + 1)))))


def _log_beta_tail(x: Floats, a: Floats, b: Floats) -> Floats:
    """An upper bound, from the geometric series over its terms. SciPy's would underflow."""
    x = x.clip(1e-9, 1 - 1e-9)
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = np.maximum((a + b) / (b + 1), 1) * (1 - x)
        first = a * np.log(x) + b * np.log1p(-x) - np.log(b) - betaln(a, b)
        return np.where((ratio < 1) & (b > 0), first - np.log1p(-ratio), 0)
