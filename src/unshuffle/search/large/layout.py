"""All samples in two dimensions."""

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import principal_scores
from unshuffle.search.large.density import Density

_MOST_PROJECTED = 3  # modes; two axes cannot show more apart
_ROUNDS = 200
_RADIUS = 0.13  # as a share of the way to the nearest mode


def layout(density: Density) -> Floats:
    """The points, or a map on which each mode lies on its own two axes, near its likes."""
    points = density.points
    count = int(density.modes.max()) + 1
    if count <= _MOST_PROJECTED or points.shape[1] <= 2:
        return points
    members = [np.flatnonzero(density.modes == mode) for mode in range(count)]
    centres = np.array([points[rows].mean(axis=0, dtype=np.float64) for rows in members])
    places = _scaled(centres)
    room = np.sort(cdist(places, places), axis=1)[:, 1]
    drawn = np.empty((len(points), 2))
    for rows, centre, place, way in zip(members, centres, places, room, strict=True):
        offsets = points[rows] - centre
        offsets = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -2:]
        drawn[rows] = place + _RADIUS * way * offsets / (offsets.std() + 1e-12)
    return drawn


def _scaled(centres: Floats) -> Floats:
    """Stress majorisation (de Leeuw 1977), of the distances' roots, so that none crowd."""
    wanted = np.sqrt(cdist(centres, centres))
    turns = np.arange(len(centres))
    places = 0.1 * np.column_stack([np.cos(turns), np.sin(turns)])
    first = principal_scores(centres - centres.mean(axis=0), 2)
    places[:, : first.shape[1]] += first
    for _ in range(_ROUNDS):
        pulls = wanted / np.maximum(cdist(places, places), 1e-12)
        places = (pulls.sum(axis=1)[:, None] * places - pulls @ places) / len(places)
    return places
