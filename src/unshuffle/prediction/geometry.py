"""The groups' centres and the cohort's shape, and four ways of being unlike them."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.labels import group_sums
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import group_moments
from unshuffle.search.thresholds import FOCUS
from unshuffle.search.views import focus_weights

MEASURES = ("surprise", "unexplained", "uncorrelated", "position")
_AXES = 40
_POSITION_AXES = 20
_BORROWED = 8  # a group's spread counts that of all groups as this many samples more


class Geometry(NamedTuple):
    """Features are in order of falling variance. The first ones have weights, and decide."""

    mean: Floats
    offsets: Floats  # (groups, features): each centre less the mean
    spreads: Floats  # (groups, features)
    weights: Floats
    loadings: Floats  # (axes, features): how each feature moves along the principal axes
    precision: Floats  # within groups, on the first axes


def fit_geometry(values: Floats, labels: Ints, scale: str) -> Geometry:
    sizes = np.bincount(labels)[:, None]
    centres, own = group_moments(values, labels)
    pooled = np.sqrt(np.sum(sizes * own, axis=0) / max(len(labels) - len(sizes), 1))
    mean = np.sum(sizes * centres, axis=0) / len(labels)
    total = np.sum(sizes * (own + (centres - mean) ** 2), axis=0) / len(labels)
    total = np.maximum(total, (1e-6 * mean) ** 2 + 1e-100)
    centred = values - mean.astype(values.dtype)
    variances = (sizes * own + _BORROWED * pooled**2) / (sizes - 1 + _BORROWED)
    if scale == "table":
        variances += 0.01 * total
        weights = (pooled**2 + 0.1 * total) ** -0.5
    else:
        variances += 0.3 * np.median(pooled) ** 2 + 1e-3 * total.mean()
        binary = scale == "binary"
        weights = np.ones(len(total)) if binary else focus_weights(total[: FOCUS[-1]], FOCUS)

    points = centred[:, : len(weights)] * weights.astype(values.dtype)
    scores = principal_scores(points, _AXES) if points.any() else np.empty((len(points), 0))
    loadings = scores.T.astype(values.dtype) @ centred / np.sum(scores**2, axis=0)[:, None]
    first = scores[:, :_POSITION_AXES]
    places = group_sums(first, labels) / sizes
    within = first - places[labels]
    precision = np.linalg.inv(within.T @ within / len(within) + 1e-3 * np.diag(first.var(axis=0)))
    if len(mean) >= MANY_FEATURES:
        # Only the way from centre to centre. Other axes follow the noise of these very samples.
        ways = (places[1:] - places[0]) @ precision
        precision = ways.T @ np.linalg.pinv(ways @ (places[1:] - places[0]).T) @ ways
    return Geometry(mean, centres - mean, np.sqrt(variances), weights, loadings, precision)


def distances(geometry: Geometry, sample: Floats) -> Floats:
    """The squared distance to each centre, made up for the features that are NaN."""
    count = len(geometry.weights)
    away = ((sample - geometry.mean)[:count] - geometry.offsets[:, :count]) * geometry.weights
    return np.nanmean(away**2, axis=1) * count


def strangeness(geometry: Geometry, sample: Floats, group: int, upward: bool) -> Floats:
    """The log of each of MEASURES. With `upward`, high values surprise more than low ones."""
    mean, offsets, spreads, weights, loadings, precision = geometry
    seen = ~np.isnan(sample)
    centred = sample - mean
    offset = offsets[group]
    deciding = np.flatnonzero(seen[: len(weights)])
    point = centred[deciding] * weights[deciding]
    centre = offset[deciding] * weights[deciding]
    axes = loadings.take(deciding, axis=1) * weights[deciding]
    # With missing cells the axes are no longer at right angles, so the scores take a regression.
    gram = axes @ axes.T + 0.01 * np.eye(len(axes))
    scores, centre_scores = np.linalg.solve(gram, axes @ np.column_stack([point, centre])).T

    # With few features the axes explain any sample at all.
    expected = scores @ loadings if len(mean) >= MANY_FEATURES else offset
    z = ((centred - expected) / spreads[group])[seen]
    squares = np.square(np.maximum(z, z / 2) if upward else z)
    surprise = np.sqrt(squares @ squares / len(squares))
    explained = scores @ axes
    unexplained = np.sum((point - explained) ** 2) / (np.sum(explained**2) + 1e-12)
    ours = sample[seen] - sample[seen].mean()
    theirs = (mean + offset)[seen]
    theirs -= theirs.mean()
    uncorrelated = 1 - ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-300)
    away = (scores - centre_scores)[: len(precision)]
    position = away @ precision @ away + (
        len(offsets) + 1 if len(mean) >= MANY_FEATURES else len(precision) / 2
    )
    return np.log(np.maximum([surprise, unexplained, uncorrelated, position], 1e-6))
