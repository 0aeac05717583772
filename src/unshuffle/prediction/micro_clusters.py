"""Placing new samples in the groups of a large matrix, many at a time."""

from typing import Any, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.matrices import as_dense
from unshuffle.data.dataset import Dataset
from unshuffle.prediction.base import EMPTY, Placement, Reference
from unshuffle.prediction.features import overlap
from unshuffle.prediction.scale_check import ScaleCheck
from unshuffle.preprocessing import map_blocks, prepared_block, usable_rows
from unshuffle.search.axes import Axes
from unshuffle.search.micro_clusters import MicroClusters, closeness
from unshuffle.search.spread import Atlas

_USUAL = 0.995  # of a group's members lie within its reach
_MARGIN = 1.25
_BLOCK = 8192
_CHECKED = 100  # samples, for their scale


class MicroClusterPredictor(NamedTuple):
    axes: Axes
    clusters: MicroClusters
    shifts: Floats  # (batches, axes) that were removed; a new sample may have any of them
    reaches: Floats  # by group, the distance to the nearest micro-cluster that counts as 1

    def place_all(self, matrix: Dataset, reference: Reference) -> Placement:
        centres, preparation = reference
        X = matrix.values
        shared = overlap(centres.index, self.axes.features, matrix.features)
        some = shared.take(as_dense(X[:: 1 + X.shape[0] // _CHECKED]))
        some = some[np.nan_to_num(some).any(axis=1) & ~preparation.missing(some).all(axis=1)]
        check = ScaleCheck(preparation, centres)
        check.refuse_most(list(filter(None, map(check.fault, some))), len(some))
        check.refuse_other_base(some)

        present = shared.columns >= 0
        axes = self._axes(present)
        preparation = preparation.narrowed(present)

        def place(raw: Any, _: slice) -> Floats:
            placed = np.tile([0, 0, np.nan], (raw.shape[0], 1))
            if (usable := usable_rows(raw, preparation)).any():
                points = axes.points(prepared_block(raw[usable], preparation))
                distances = np.array(
                    [_distances(points - shift, self.clusters.centres) for shift in self.shifts]
                )
                shares = self.clusters.shares(points - self.shifts[distances.argmin(axis=0)])
                groups = shares.argmax(axis=1)
                far = distances.min(axis=0) / self.reaches[groups]
                placed[usable] = np.column_stack([groups, shares.max(axis=1).clip(max=1), far])
            return placed

        blocks = map_blocks(place, X, np.arange(X.shape[0]), shared.columns[present], -1)
        groups, chances, distances = np.vstack(list(blocks)).T
        flags = np.where(np.isnan(distances), EMPTY, "")
        return Placement(groups.astype(int), chances, distances, flags, shared.notes)

    def _axes(self, present: Mask) -> Axes:
        """For samples with only the `present` features, which stand in for the others."""
        kept = present[self.axes.features]
        loadings = self.axes.loadings[kept]
        if not kept.all():
            loadings = np.linalg.pinv(loadings).T @ (self.axes.loadings.T @ self.axes.loadings)
        features = (np.cumsum(present) - 1)[self.axes.features[kept]]
        return Axes(features, self.axes.factors[kept], self.axes.origin[kept], loadings)


def fit_micro_clusters(atlas: Atlas, labels: Ints, batches: Floats | None) -> MicroClusterPredictor:
    points = atlas.points
    micro_clusters = atlas.clusters
    # A few members in another group's micro-cluster would draw its members to them.
    largest = np.array(
        [micro_clusters.sizes[micro_clusters.groups == g].max() for g in range(labels.max() + 1)]
    )
    kept = micro_clusters.sizes >= np.minimum(0.05 * largest[micro_clusters.groups], 20)
    micro_clusters = micro_clusters.only(kept)
    blocks = np.array_split(points, 1 + len(points) // _BLOCK)
    distances = np.concatenate([_distances(block, micro_clusters.centres) for block in blocks])
    usual = [np.quantile(distances[labels == g], _USUAL) for g in range(len(largest))]
    reaches = _MARGIN * np.maximum(usual, max(np.quantile(distances, _USUAL), 1))
    moves = np.zeros((1, points.shape[1]), np.float32)
    if batches is not None:
        moves = np.vstack([moves, batches @ atlas.effects], dtype=np.float32)
    return MicroClusterPredictor(atlas.axes, micro_clusters, moves, reaches)


def _distances(points: Floats, centres: Floats) -> Floats:
    """To the nearest centre."""
    return np.linalg.norm(points - centres[closeness(points, centres).argmax(axis=1)], axis=1)
