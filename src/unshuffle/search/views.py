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
from unshuffle.preprocessing import most_variable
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


def wide_view(values: Floats, scale: str, reliability: Floats) -> View:
    """Each sample's deviation from the mean is multiplied by its `reliability`."""
    many = _has_many_features(values)
    centred, means, variances = _centred(values, reliability, tame=many and scale != "binary")
    weights = _wide_weights(means, variances, scale)
    if not many:
        weights[weights > 0] /= local_spread(centred[:, weights > 0])
    X = _weighted(centred, weights)
    scores = principal_scores(X, thresholds.COMPONENTS)
    signal, noise = _above_noise(scores, X)
    if not many:
        return View(scores, weights, False, scores.shape[1], noise)
    return View(sharpened(scores, X), weights, True, signal, noise)


def focused_view(values: Floats, focus: Sequence[int]) -> View:
    """For features in one unit. Noisy samples keep their full say, which serves the clustering."""
    many = _has_many_features(values)
    loud = most_variable(values, 2 * focus[-1])
    centred, _, variances = _centred(values[:, loud], np.ones(len(values)), tame=many)
    order = _falling(variances)[: focus[-1]]
    emphasis = np.zeros(len(loud))
    emphasis[order] = focus_weights(variances[order], focus)
    X = _weighted(centred, emphasis)
    weights = np.zeros(values.shape[1])
    weights[loud] = emphasis
    scores = principal_scores(X, thresholds.COMPONENTS)
    return View(scores, weights, many, *_above_noise(scores, X))


def informative(means: Floats, variances: Floats, scale: str) -> Ints:
    """The features that vary, the most first; in expression, beside others of their mean."""
    order = _falling(variances)
    if scale not in EXPRESSION_SCALES:
        return order
    order = order[np.argsort(means[order], kind="stable")]
    usual = median_filter(variances[order], 1 + len(order) // 20, mode="reflect")
    return order[np.argsort(usual - variances[order], kind="stable")]


def focus_weights(variances: Floats, focus: Sequence[int]) -> Floats:
    """What to multiply features by, so that each top set in `focus` has the same total variance."""
    rank = np.arange(len(variances))
    return np.sqrt(sum((rank < top) / variances[:top].sum() for top in focus))


def _has_many_features(values: Floats) -> bool:
    return bool(np.count_nonzero(np.ptp(values[: thresholds.MOST_STORED], axis=0)) >= MANY_FEATURES)


def _centred(values: Floats, reliability: Floats, *, tame: bool) -> tuple[Floats, Floats, Floats]:
    """The deviations, and each feature's mean and variance."""
    values = _without_spikes(values) if tame else values
    centred = values - values[0]  # so that a constant feature becomes exactly 0
    shares = (reliability**2 / np.sum(reliability**2)).astype(values.dtype)
    offsets = shares @ centred
    centred -= offsets
    centred *= reliability[:, None].astype(values.dtype)
    variances = np.einsum("ij,ij->j", centred, centred).astype(np.float64) / len(values)
    return centred, values[0] + offsets, variances


def _weighted(centred: Floats, weights: Floats) -> Floats:
    """The columns that have a weight."""
    columns = np.flatnonzero(weights)
    X = centred.take(columns, axis=1)
    X *= weights[columns].astype(X.dtype)
    X -= X.mean(axis=0)
    return X


def _falling(variances: Floats) -> Ints:
    return np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]


def _wide_weights(means: Floats, variances: Floats, scale: str) -> Floats:
    """They even out the spreads; in one unit, quiet features stay somewhat quieter."""
    chosen = informative(means, variances, scale)
    if scale != "binary":  # every genotype adds a little, and none adds much noise
        chosen = chosen[: thresholds.WIDE]
    spreads = np.sqrt(variances[chosen])
    if scale in PAIRWISE_SCALES:  # the distances are the data, and must not be bent
        spreads[:] = spreads.max()
    elif scale != "table":
        spreads += np.median(spreads)
    weights = np.zeros(len(variances))
    weights[chosen] = 1 / spreads
    return weights


def _without_spikes(values: Floats) -> Floats:
    """Pull each feature's highest and lowest value in to the next. One wild cell is no group."""
    limits = []
    for sign, extreme in ((-1, np.min), (1, np.max)):
        farthest = extreme(values, axis=0)
        others = values != farthest
        second = extreme(values, axis=0, where=others, initial=-sign * np.inf)
        limits.append(np.where(others.sum(axis=0) == len(values) - 1, second, farthest))
    tamed = values.clip(*limits)
    return tamed if np.ptp(tamed, axis=0).any() else values


def _above_noise(scores: Floats, X: Floats) -> tuple[int, float]:
    """By the edge of Marchenko and Pastur (1967), lowered by what earlier components explain."""
    n = len(X)
    variances = np.einsum("ij,ij->j", X, X, dtype=np.float64) / n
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
