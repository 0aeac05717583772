"""Features of a few values, such as a rating, which cut dense points into parallel sheets."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.spectral._graph import Cloud
from unshuffle.spectral._source import Source

_MOST_FEATURES = 40  # past that, no step outreaches the neighbours
_LOOKED_AT = 2000
_PER_VALUE = 10  # points
_CLEAR = 5  # the first eigenvalues of a plain bar grow by at most 4


def squeezing(cloud: Cloud, n_neighbors: int) -> Floats | None:
    """Factors for the features that bring each sheet within reach of the next, if there are any."""
    if cloud.distinct.shape[1] > _MOST_FEATURES or cloud.size < 2 * _PER_VALUE:
        return None
    looked_at = cloud.distinct[:: 1 + cloud.size // _LOOKED_AT]
    rises = np.diff(np.sort(looked_at, axis=0), axis=0)
    counts = np.count_nonzero(rises, axis=0)
    stepped = (counts > 0) & (counts * _PER_VALUE < len(rises))
    if not stepped.any():
        return None
    steps = rises.min(axis=0, where=rises > 0, initial=np.inf)
    reach = cloud.usual_distance(n_neighbors) / cloud.unit
    cutting = stepped & (steps > 0.8 * reach)
    # A step wider than the other features is a gap, however few values there are.
    cutting &= steps < looked_at[:, ~cutting].std(axis=0).max(initial=0)
    return np.where(cutting, reach / steps / 2, 1) if cutting.any() else None


def is_clearer(squeezed: Source, plain: Source, k: int | None) -> bool:
    """Whether the clusters lie across the sheets. If not, the sheets may be the clusters."""
    if k is None:
        return _rise(squeezed, squeezed.suggestion()[0]) > _CLEAR
    return 1 < k < min(plain.vertices.size, squeezed.vertices.size) and (
        _rise(squeezed, k) > _rise(plain, k)
    )


def _rise(source: Source, k: int) -> float:
    values = source.solve(source.vertices.graph(), k + 1).values
    return float(values[k] / max(values[k - 1], 1e-15))
