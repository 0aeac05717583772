"""The groups' centres and shape, and five ways in which a sample can be unlike them."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.discovery._markers import group_profiles
from unshuffle.discovery._views import FOCUS, focus_weights, principal_scores

MEASURES = ("surprise", "unexplained", "angle", "uncorrelated", "position")
_AXES = 20
_POSITION_AXES = 10


class Geometry(NamedTuple):
    """Features are in order of falling variance. The first ones have weights, and decide."""

    mean: Floats
    offsets: Floats  # (groups, features): each centre less the mean
    spread: Floats
    weights: Floats
    axes: Floats  # (axes, weighted features)
    precision: Floats  # within groups, on the first axes


def fit_geometry(values: Floats, labels: Ints, scale: str) -> Geometry:
    centres, spread = group_profiles(values, labels)
    mean, total = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    total = np.maximum(total, 1e-6 * np.abs(mean) + 1e-12)
    if scale == "table":
        spread = np.maximum(spread, 0.1 * total)
        weights = 1 / np.hypot(spread, 0.3 * total)
    else:
        spread = np.sqrt(spread**2 + 0.3 * np.median(spread) ** 2 + 1e-3 * np.mean(total**2))
        deciding = total**2 if scale == "binary" else total[: FOCUS[-1]] ** 2
        weights = np.ones(len(total)) if scale == "binary" else focus_weights(deciding, FOCUS)
    points = (values - mean)[:, : len(weights)] * weights
    scores = principal_scores(points, _AXES) if points.any() else np.empty((len(points), 0))
    axes = scores.T @ points / np.sum(scores**2, axis=0)[:, None]
    offsets = centres - mean
    within = (scores - (offsets[:, : len(weights)] * weights @ axes.T)[labels])[:, :_POSITION_AXES]
    scatter = within.T @ within / len(within) + 1e-3 * np.diag(scores.var(axis=0)[:_POSITION_AXES])
    return Geometry(mean, offsets, spread, weights, axes, np.linalg.inv(scatter))


def distances(geometry: Geometry, sample: Floats) -> Floats:
    """The squared distance to each centre, made up for the features that are NaN."""
    count = len(geometry.weights)
    gaps = (sample - geometry.mean - geometry.offsets)[:, :count] * geometry.weights
    return np.nanmean(gaps**2, axis=1) * count


def strangeness(geometry: Geometry, sample: Floats, group: int, upward: bool) -> Floats:
    """The log of each of MEASURES. With `upward`, high values surprise more than low ones."""
    mean, offsets, spread, weights, axes, precision = geometry
    seen, offset = ~np.isnan(sample), offsets[group]
    z = ((sample - mean - offset) / spread)[seen]
    surprise = np.sqrt(np.mean(np.where(upward & (z < 0), z / 2, z) ** 4))
    ours, theirs = sample[seen], (mean + offset)[seen]
    uncorrelated = 1 - _cosine(ours - ours.mean(), theirs - theirs.mean())

    seen = seen[: len(weights)]
    point, centre = (vector[: len(weights)] * weights for vector in (sample - mean, offset))
    point, centre, axes = point[seen], centre[seen], axes[:, seen]
    # With gaps the axes are no longer at right angles, so the scores take a regression.
    gram = axes @ axes.T + 0.01 * np.eye(len(axes))
    scores, centre_scores = np.linalg.solve(gram, axes @ np.column_stack([point, centre])).T
    explained = np.sum((scores @ axes) ** 2)
    unexplained = np.sum((point - scores @ axes) ** 2) / (explained + 1e-12)
    away = (scores - centre_scores)[: len(precision)]
    position = away @ precision @ away + len(precision) / 2
    angle = 1 - _cosine(point, centre) * (len(offsets) > 1)
    return np.log(np.maximum([surprise, unexplained, angle, uncorrelated, position], 1e-6))


def _cosine(one: Floats, other: Floats) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-300))
