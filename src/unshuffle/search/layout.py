"""The samples in two dimensions."""

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle.search.gaps import centres_of

MOST_PROJECTED = 5  # groups; two axes cannot show more apart
_ROUNDS = 200
_RADIUS = 0.16  # as a share of the way to the nearest group


def layout(points: Floats, labels: Ints) -> Floats:
    """The two main axes, or a map on which each group lies on its own two, near its likes."""
    axes = _main_axes(points)
    if labels.max() < MOST_PROJECTED or np.linalg.matrix_rank(points[:100]) <= 2:
        return axes / axes[:, 0].std()
    places = _scaled(centres_of(points, labels))
    room = np.sort(cdist(places, places), axis=1)[:, 1]
    for group, (place, way) in enumerate(zip(places, room, strict=True)):
        offsets = _main_axes(points[labels == group])
        axes[labels == group] = place + _RADIUS * way * offsets / (offsets.std() + 1e-12)
    return axes / axes[:, 0].std()


def _main_axes(points: Floats) -> Floats:
    if not np.ptp(points, axis=0).any():
        return np.zeros((len(points), 2))
    scores = principal_scores(points - points.mean(axis=0), 2)
    return np.pad(scores, ((0, 0), (0, 2 - scores.shape[1])))


def _scaled(centres: Floats) -> Floats:
    """Stress majorisation (de Leeuw 1977), of the distances' roots, so that none crowd."""
    wanted = np.sqrt(cdist(centres, centres))
    turns = np.arange(len(centres))
    places = _main_axes(centres) + 0.1 * np.column_stack([np.cos(turns), np.sin(turns)])
    for _ in range(_ROUNDS):
        pulls = wanted / np.maximum(cdist(places, places), 1e-12)
        places = (pulls.sum(axis=1)[:, None] * places - pulls @ places) / len(places)
    return places
