"""Placing a whole cohort, in which each feature has a level and a unit of its own.

Centring each feature would assume that the groups are as common as in the first cohort. So the
samples are fitted as a mixture whose proportions are free, and whose centres keep the first
cohort's arrangement but move and shrink together.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Profiles, group_profiles

_PER_GROUP = 100  # features
_ROUNDS = 25
_PRIOR_SIZE = 4  # samples that are added to each group when its proportion is estimated
_LEANING = 0.7  # how far a start puts the cohort's mean towards one group's centre
_DOMINANT = 0.75  # one group's share of the new cohort's mean profile
_COMPARABLE = 0.5  # the correlation of that profile with the group's


class Mixture(NamedTuple):
    """Round Gaussian components of one variance."""

    centres: Floats  # (groups, axes)
    variance: float
    proportions: Floats

    def scores(self, points: Floats) -> Floats:
        """The log of each group's density, less a term that is the same for all groups."""
        closeness = points @ self.centres.T - np.sum(self.centres**2, axis=1) / 2
        return closeness / self.variance + np.log(self.proportions)


class Alignment(NamedTuple):
    """From a new cohort's values at the signature to the first cohort's groups."""

    means: Floats  # of the new cohort
    units: Floats  # likewise
    offsets: Floats  # (groups, features): the first cohort's centres, in its own units
    axes: Floats  # (features, axes), which span the offsets
    mixture: Mixture

    def standardised(self, values: Floats) -> Floats:
        return (values - self.means) / self.units

    def effects(self, values: Floats, labels: Ints, group: int) -> tuple[Ints, Floats, Floats]:
        """A group's markers, and its difference from the rest in the first and the new cohort."""
        inside = labels == group
        first = self.offsets[group] - self.offsets[labels[~inside]].mean(axis=0)
        new = (values[inside].mean(axis=0) - values[~inside].mean(axis=0)) / self.units
        markers = leading(first)
        return markers, first[markers], new[markers]

    def chances(self, values: Floats) -> Floats:
        return softmax(self.mixture.scores(self.standardised(values) @ self.axes), axis=1)


def _units(spread: Floats, one_unit: bool) -> Floats:
    """Features in `one_unit` get the median spread added, so that the quiet ones stay quieter."""
    varies = spread > 0
    if not varies.any():
        return np.ones(len(spread))
    typical = np.median(spread[varies])
    return spread + typical if one_unit else np.where(varies, spread, typical)


def leading(effects: Floats) -> Ints:
    """The features of the largest effects, high or low, in each row."""
    return np.argsort(-np.abs(effects), kind="stable")[..., :_PER_GROUP]


def signature(first: Profiles, *, one_unit: bool) -> tuple[Ints, Floats]:
    """The features that set a group apart most, and the groups' offsets in them."""
    offsets = first.centres - first.centres.mean(axis=0)
    features = np.unique(leading(offsets / _units(first.spread, one_unit)))
    return features, offsets[:, features] / _units(first.spread[features], one_unit)


def align(values: Floats, offsets: Floats, *, one_unit: bool) -> Alignment:
    """`values` are the new cohort's, and `offsets` the first cohort's, at the same features."""
    _, lengths, axes = np.linalg.svd(offsets, full_matrices=False)
    axes = axes[lengths >= 1e-9 * lengths[0]].T
    means = values.mean(axis=0)

    def fitted(spread: Floats) -> Alignment:
        units = _units(spread, one_unit)
        mixture = _best_mixture((values - means) / units @ axes, offsets @ axes)
        return Alignment(means, units, offsets, axes, mixture)

    # The whole spread depends on the proportions, so it serves only to find that within groups.
    labels = fitted(values.std(axis=0)).chances(values).argmax(axis=1)
    return fitted(group_profiles(values, np.unique(labels, return_inverse=True)[1]).spread)


def _best_mixture(points: Floats, targets: Floats) -> Mixture:
    """From a start with even proportions, and from one in which each group is the commonest."""
    spanning = np.sqrt(points.var(axis=0).sum() / (targets.var(axis=0).sum() + 1e-300))
    even = np.full(len(targets), 1 / len(targets))
    starts = {
        tuple(Mixture(gain * (targets - origin), 1, even).scores(points).argmax(axis=1))
        for origin in [even @ targets, *(_LEANING * targets)]
        for gain in (spanning, 1)
    }
    fits = [_mixture(points, targets, np.array(labels)) for labels in sorted(starts)]
    return max(fits, key=lambda fit: fit[0])[1]


def _mixture(points: Floats, targets: Floats, labels: Ints) -> tuple[float, Mixture]:
    """By EM, with centres that are the `targets` moved and times one gain. And its likelihood."""
    squares = np.sum(points**2)
    chances = np.eye(len(targets))[labels]
    for _ in range(_ROUNDS):
        sizes = chances.sum(axis=0)
        away = targets - sizes @ targets / len(points)
        shared = np.sum(chances.T @ points * away)
        expected = sizes @ np.sum(away**2, axis=1)
        gain = max(shared / (expected + 1e-12), 1e-3)
        variance = max((squares - 2 * gain * shared + gain**2 * expected) / points.size, 1e-9)
        weights = sizes + _PRIOR_SIZE
        mixture = Mixture(gain * away, variance, weights / weights.sum())
        scores = mixture.scores(points)
        chances = softmax(scores, axis=1)
    constant = squares / variance + points.size * np.log(variance)
    return float(logsumexp(scores, axis=1).sum() - constant / 2), mixture


def level_weights(means: Floats, centres: Floats) -> Floats | None:
    """Features × groups, if the new cohort's `means` are mostly those of one of the `centres`.

    A sample's values times these weights are its loadings on the centres. They take the levels of
    the features as they are, which only serves where the platforms are somewhat alike.
    """
    if len(means) < MANY_FEATURES:
        return None
    profiles = centres - centres.mean(axis=1, keepdims=True)
    weights = np.linalg.pinv(profiles)
    loadings = (means @ weights).clip(0)
    if loadings.max() <= _DOMINANT * loadings.sum():
        return None
    return weights if np.corrcoef(means, centres[loadings.argmax()])[0, 1] >= _COMPARABLE else None
