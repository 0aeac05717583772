"""The points that the clusterer is given."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.search.evidence import ALPHA
from unshuffle.search.subsets import CleanSplits, TestResult
from unshuffle.search.views import Views, balanced
from unshuffle.similarity import nearest_neighbours

_STRETCH = 2.0  # a gap's axis against the first component, in sums of squares


def points_to_cluster(result: TestResult, splits: CleanSplits) -> Floats:
    """Take the view that shows the groups.

    Where gaps are all the structure there is, each gets an axis of its own. Without it k-means
    would halve the large cloud and pass over a small group beside it.
    """
    if result.points is not None:
        return result.points
    views = result.views()
    evidence = result.evidence
    only_wide_shows_groups = evidence.p_of("gap") <= ALPHA < evidence.p_of("separation")
    points = plain_points(views, wide=only_wide_shows_groups)
    axes = []
    for sides in splits.sides:
        axis = np.clip(sides, -1, 1)
        inside = sides != 0
        axis[inside] -= axis[inside].mean()
        axes.append(axis * np.sqrt(_STRETCH * np.sum(points[:, 0] ** 2) / np.sum(axis**2)))
    return np.column_stack([points, *axes])


def plain_points(views: Views, *, wide: bool = False) -> Floats:
    points = views.wide if wide else views.focused
    return _capped(balanced(points)) if views.many_features else points


def directions(points: Floats) -> Floats:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def _capped(points: Floats) -> Floats:
    """Draw in each point that lies farther out than most, and than those in its direction."""
    lengths = np.linalg.norm(points, axis=1)
    fellows = nearest_neighbours(directions(points), 5).indices
    cap = np.maximum(np.median(lengths[fellows], axis=1), np.median(lengths))
    return points * np.minimum(1, cap / np.maximum(lengths, 1e-12))[:, None]
