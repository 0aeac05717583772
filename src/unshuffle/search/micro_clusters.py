"""Micro-clusters that cover the samples, and give any point its share in each group."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.labels import group_sums, indicators, renumbered
from unshuffle._runtime.parallel import in_blocks
from unshuffle.centroid import hartigan_kmeans

_MOST_CLUSTERS = 200
_FEWEST_MEMBERS = 60  # on average
_ROUNDS = 8
_BLOCK = 4096


class MicroClusters(NamedTuple):
    centres: Floats
    sizes: Ints
    groups: Ints

    def only(self, kept: Mask) -> "MicroClusters":
        return MicroClusters(self.centres[kept], self.sizes[kept], self.groups[kept])

    @property
    def members(self) -> Floats:
        """Micro-clusters × groups, with a 1 for each one's group."""
        return indicators(self.groups).toarray().astype(np.float32)

    def shares(self, points: Floats) -> Floats:
        """Of each point in each group, as in a mixture of Gaussians with unit variance."""
        return self.weights(points) @ self.members

    def weights(self, points: Floats) -> Floats:
        fits = closeness(points, self.centres)
        fits += np.log(self.sizes, dtype=np.float32)
        fits -= fits.max(axis=1, keepdims=True)
        weights = np.exp(fits.clip(min=-60, out=fits), out=fits)  # denormal numbers are slow
        weights /= weights.sum(axis=1, keepdims=True)
        return weights


def closeness(points: Floats, centres: Floats) -> Floats:
    """Minus half the squared distance, but for a constant per point."""
    fits = points @ centres.T
    fits -= 0.5 * np.sum(centres**2, axis=1)
    return fits


def nearest(points: Floats, centres: Floats, n_jobs: int | None = 1) -> Ints:
    def find(rows: slice) -> Ints:
        return closeness(points[rows], centres).argmax(axis=1)

    return np.concatenate(in_blocks(find, len(points), _BLOCK, n_jobs))


def micro_clusters_of(
    points: Floats, assignments: Ints, groups: Ints
) -> tuple[MicroClusters, Ints]:
    """The assigned micro-clusters, split where one holds several groups; and each point's."""
    count = assignments.max() + 1
    pairs, inverse = np.unique(groups * count + assignments, return_inverse=True)
    return MicroClusters(_means(points, inverse), np.bincount(inverse), pairs // count), inverse


def cover(points: Floats, rng: np.random.Generator, n_jobs: int | None) -> tuple[Ints, Floats]:
    """Each point's micro-cluster, by k-means; and the map after which those have unit variance.

    That map shrinks the directions of strong smooth variation, which would use them all up.
    """
    n, d = points.shape
    count = max(2, min(_MOST_CLUSTERS, 20 * d, n // _FEWEST_MEMBERS))
    seeded = hartigan_kmeans(points[None], count, n_init=1, rng=rng, passes=0).labels[0]
    centres = _means(points, renumbered(seeded))
    metric = np.eye(d, dtype=np.float32)
    moved = points
    for _ in range(2):
        for _ in range(_ROUNDS):
            assignments = renumbered(nearest(moved, centres, n_jobs))
            centres = _means(moved, assignments)
        left = (moved - centres[assignments]).astype(np.float64)
        variances, axes = np.linalg.eigh(left.T @ left / n)
        floor = max(0.3 * np.median(variances), 1e-4 * moved.var(axis=0).max())
        step = (axes / np.sqrt(np.maximum(variances, floor))).astype(np.float32)
        metric = metric @ step
        moved = moved @ step
        centres = centres @ step
    return renumbered(nearest(moved, centres, n_jobs)), metric


def _means(points: Floats, labels: Ints) -> Floats:
    return np.asarray(group_sums(points, labels) / np.bincount(labels)[:, None], np.float32)
