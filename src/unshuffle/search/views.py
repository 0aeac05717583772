"""The two sets of principal components in which groups are looked for.

The *focused* view weights the most variable features, where subtypes of real cohorts show best.
The *wide* view gives thousands of features a nearly equal say, so that a small group, or one
marked by quiet features, is not lost. The tests rest on it. Features are chosen by mean and
variance alone, which favours no grouping of the samples over another and so leaves the tests valid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle.data.scales import EXPRESSION_SCALES, MANY_FEATURES, PAIRWISE_SCALES
from unshuffle.preprocessing import Columns, falling, winsorised
from unshuffle.search import thresholds
from unshuffle.search.sharpening import sharpened
from unshuffle.search.tables import local_spread
from unshuffle.similarity import nearest_neighbours


class View(NamedTuple):
    scores: Floats  # (samples, components)
    weights: Floats  # of each feature; 0 if it is left out
    many_features: bool
    signal: int  # the number of components that stand above noise
    noise: float  # the sum of squares of the first one, if no features were correlated

    def clustered(self, k: int) -> Floats:
        """The points of the resampled samples that a clusterer is given for k groups.

        The first components of real cohorts are often technical, so their lead is shrunk. A sample
        that lies farther out than most, and than those in its direction, is drawn in.
        """
        if not self._many_components:
            return self.scores[: thresholds.MOST_RESAMPLED]
        points = self._flattened(max(thresholds.CLUSTERED_COMPONENTS, k), thresholds.FLATTENING)
        points = points[: thresholds.MOST_RESAMPLED]
        lengths = np.linalg.norm(points, axis=1, keepdims=True) + 1e-12
        fellows = nearest_neighbours(points / lengths, min(5, len(points) - 1), 1).indices
        cap = np.maximum(np.median(lengths[fellows], axis=1), np.median(lengths))
        return points * np.minimum(1, cap / lengths)

    @property
    def directions(self) -> Floats:
        """The points among which neighbours are found: each sample at unit length."""
        if not self._many_components:
            return self.scores
        points = self._flattened(thresholds.CLUSTERED_COMPONENTS, thresholds.FLATTENING / 2)
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)

    @property
    def whitened(self) -> Floats:
        return self._flattened(thresholds.COMPONENTS, 1)

    @property
    def _many_components(self) -> bool:
        return self.many_features or self.scores.shape[1] >= thresholds.TESTED_COMPONENTS

    def _flattened(self, count: int, power: float) -> Floats:
        scores = self.scores[:, :count]
        return scores / np.linalg.norm(scores, axis=0) ** power


def wide_view(samples: Columns, scale: str, reliability: Floats) -> View:
    """Each sample's deviation from the mean is multiplied by its `reliability`."""
    many = _has_many_features(samples)
    if many and scale != "binary":  # one wild cell is no group
        samples = winsorised(samples)
    means, variances = samples.moments(reliability)
    weights = _wide_weights(means, variances, scale, len(reliability))
    X = _weighted(samples, means, weights, reliability)
    if not many:
        spreads = local_spread(X)
        weights[weights > 0] /= spreads
        X /= spreads
    scores = principal_scores(X, thresholds.COMPONENTS)
    signal, noise = _above_noise(scores, X)
    if not many:
        return View(scores, weights, False, scores.shape[1], noise)
    if scale != "binary":  # populations differ a little at every locus, not much at a few
        scores = sharpened(scores, X)
    return View(scores, weights, True, signal, noise)


def focused_view(samples: Columns, focus: Sequence[int]) -> View:
    """For features in one unit. Noisy samples keep their full say, which serves the clustering."""
    many = _has_many_features(samples)
    if many:
        samples = winsorised(samples)
    equal = np.ones(len(samples.rows))
    means, variances = samples.moments(equal)
    loudest = falling(variances)[: focus[-1]]
    weights = np.zeros(len(means))
    weights[loudest] = focus_weights(variances[loudest], focus)
    X = _weighted(samples, means, weights, equal)
    scores = principal_scores(X, thresholds.COMPONENTS)
    return View(scores, weights, many, *_above_noise(scores, X))


def informative(means: Floats, variances: Floats, scale: str) -> Ints:
    """The features that vary, the most first; in expression, beside others of their mean."""
    order = falling(variances)
    if scale not in EXPRESSION_SCALES:
        return order
    order = order[np.argsort(means[order], kind="stable")]
    usual = median_filter(variances[order], 1 + len(order) // 20, mode="reflect")
    return order[np.argsort(usual - variances[order], kind="stable")]


def focus_weights(variances: Floats, focus: Sequence[int]) -> Floats:
    """What to multiply features by, so that each top set in `focus` has the same total variance."""
    rank = np.arange(len(variances))
    return np.sqrt(sum((rank < top) / variances[:top].sum() for top in focus))


def _has_many_features(samples: Columns) -> bool:
    some = samples._replace(rows=samples.rows[: thresholds.MOST_PAIRED])
    return bool(np.count_nonzero(some.moments(np.ones(len(some.rows)))[1]) >= MANY_FEATURES)


def _weighted(samples: Columns, means: Floats, weights: Floats, reliability: Floats) -> Floats:
    """The deviations in the columns that have a weight."""
    columns = np.flatnonzero(weights)
    X = samples.taken(columns)
    X -= means[columns].astype(X.dtype)
    X *= reliability[:, None].astype(X.dtype)
    X *= weights[columns].astype(X.dtype)
    X -= X.mean(axis=0)
    return X


def _wide_weights(means: Floats, variances: Floats, scale: str, n: int) -> Floats:
    """They even out the spreads; in one unit, quiet features stay somewhat quieter."""
    chosen = informative(means, variances, scale)
    if scale != "binary":  # every genotype adds a little, and none adds much noise
        chosen = chosen[: thresholds.WIDE]
    spreads = np.sqrt(variances[chosen])
    if scale in PAIRWISE_SCALES:  # the distances are the data, and must not be bent
        spreads[:] = spreads.max()
    elif scale == "binary":
        # Among very many samples, a slightly louder feature would be a component by itself, and its
        # carriers a group. So the differences stay within the spread of the components of noise.
        noise_width = np.sqrt(min(len(spreads) / n, 1))
        spreads += thresholds.RARE_VARIANT_DAMPING * noise_width * np.median(spreads)
    elif scale != "table":
        spreads += np.median(spreads)
    weights = np.zeros(len(variances))
    weights[chosen] = 1 / spreads
    return weights


def _above_noise(scores: Floats, X: Floats) -> tuple[int, float]:
    """By the edge of Marchenko and Pastur (1967), lowered by what earlier components explain."""
    n = len(X)
    variances = np.einsum("ij,ij->j", X, X).astype(np.float64) / n
    total = variances.sum()
    edge = (np.sqrt(total) + np.sqrt(n * (variances @ variances) / total)) ** 2
    squares = np.sum(scores**2, axis=0)
    left = (n * total - np.cumsum(squares)) / np.maximum(n - 1 - np.arange(len(squares)), 1) / total
    # Among far more samples than features, the loudest feature alone reaches past that edge.
    alone = n * variances.max() + total
    signal = np.cumprod(
        squares > thresholds.NOISE_MARGIN * np.maximum(edge * left, alone * (n > X.shape[1]))
    ).sum()
    return int(signal), float(max(edge, alone))
