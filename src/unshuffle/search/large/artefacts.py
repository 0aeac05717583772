"""Modes that are real in the data, but no kinds of their own."""

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.labels import indicators
from unshuffle.search.large.micro_clusters import MicroClusters

_PARENT_LEAD = 4  # in size, over a mode of doublets
_MOST_ASIDE = 0.25  # of the way from one parent to the other
_MOST_SHARED = 0.25  # of the make-up of two modes


def doublet_clusters(micro_clusters: MicroClusters) -> Mask:
    """Those of small modes that lie on the way between two larger ones, as doublets do."""
    centres, sizes = _modes(micro_clusters)
    midway = np.zeros(len(sizes), bool)
    for mode in range(len(sizes)):
        parents = centres[sizes >= _PARENT_LEAD * sizes[mode]] - centres[mode]
        first, second = np.triu_indices(len(parents), 1)
        start = parents[first]
        end = parents[second]
        squares = np.sum((end - start) ** 2, axis=1) + 1e-12
        along = np.sum(start * (start - end), axis=1) / squares
        aside = np.sum(start**2, axis=1) / squares - along**2
        midway[mode] = np.any((np.abs(along - 0.5) < 0.25) & (aside < _MOST_ASIDE**2))
    return midway[micro_clusters.groups]


def across_batches(
    micro_clusters: MicroClusters, assignments: Ints, batches: Ints
) -> MicroClusters:
    """Join modes that are each other's nearest and hold different batches.

    A batch moves each kind of cell a little differently, so one shift does not bring all together.
    """
    counts = (indicators(assignments, len(micro_clusters.sizes)).T @ indicators(batches)).toarray()
    while micro_clusters.groups.any():
        centres, _ = _modes(micro_clusters)
        distances = cdist(centres, centres) + np.diag(np.full(len(centres), np.inf))
        nearest = distances.argmin(axis=1)
        make_up = indicators(micro_clusters.groups).T @ counts
        make_up /= np.maximum(make_up.sum(axis=1, keepdims=True), 1)
        own = np.arange(len(centres))
        shared = np.minimum(make_up, make_up[nearest]).sum(axis=1)
        if not (twins := (nearest[nearest] == own) & (shared < _MOST_SHARED)).any():
            break
        joined = np.where(twins, np.minimum(own, nearest), own)[micro_clusters.groups]
        micro_clusters = micro_clusters._replace(groups=np.unique(joined, return_inverse=True)[1])
    return micro_clusters


def _modes(micro_clusters: MicroClusters) -> tuple[Floats, Floats]:
    """The centre and the size of each."""
    members = indicators(micro_clusters.groups).toarray().T * micro_clusters.sizes
    return members @ micro_clusters.centres / members.sum(axis=1)[:, None], members.sum(axis=1)
