"""Discrete-valued features, such as a rating, can split a neighbour graph into layers."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.spectral._graph import PointCloud
from unshuffle.spectral._workspace import Workspace

_MAX_FEATURES = 40  # with more, the neighbours are farther apart than any step
_SAMPLE_SIZE = 2000
_PER_VALUE = 10  # points for each distinct value, in a feature that counts as discrete
_CLEAR_EIGENGAP = 5  # a ratio of eigenvalues; in one elongated cluster it is at most 4


def shrink_factors(cloud: PointCloud, n_neighbors: int) -> Floats | None:
    """A factor for each feature that brings adjacent layers within the neighbours' distance.

    None if no feature splits the graph.
    """
    if cloud.distinct.shape[1] > _MAX_FEATURES or cloud.size < 2 * _PER_VALUE:
        return None
    sample = cloud.distinct[:: 1 + cloud.size // _SAMPLE_SIZE]
    differences = np.diff(np.sort(sample, axis=0), axis=0)
    counts = np.count_nonzero(differences, axis=0)
    discrete = (counts > 0) & (counts * _PER_VALUE < len(differences))
    if not discrete.any():
        return None
    steps = differences.min(axis=0, where=differences > 0, initial=np.inf)
    reach = cloud.median_distance(n_neighbors) / cloud.unit
    splitting = discrete & (steps > 0.8 * reach)
    # A step wider than the spread of the other features is a real gap between clusters.
    splitting &= steps < sample[:, ~splitting].std(axis=0).max(initial=0)
    return np.where(splitting, reach / steps / 2, 1) if splitting.any() else None


def has_clearer_eigengap(shrunk: Workspace, plain: Workspace, k: int | None) -> bool:
    """Whether shrinking gives the clearer eigengap. If not, the layers may be the clusters."""
    if k is None:
        return _eigenvalue_ratio(shrunk, shrunk.choose_k()[0]) > _CLEAR_EIGENGAP
    if not 1 < k < min(plain.vertices.size, shrunk.vertices.size):
        return False
    return _eigenvalue_ratio(shrunk, k) > _eigenvalue_ratio(plain, k)


def _eigenvalue_ratio(workspace: Workspace, k: int) -> float:
    values = workspace.solve(workspace.vertices.graph(), k + 1).values
    return float(values[k] / max(values[k - 1], 1e-15))
