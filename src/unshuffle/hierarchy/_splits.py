"""Splitting clusters in two, the most useful split first."""

import heapq
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.centring import frame_of, principal_axes

_MAX_ROUNDS = 300
_MIN_SHARE = 0.05  # of the scatter, for a split that was not asked for


class Split(NamedTuple):
    """The rows of cluster `parent` that lie beyond a plane become the next cluster."""

    parent: int
    point: Floats
    normal: Floats
    increment: float  # the scatter that the split explains
    scatter: float  # of the parent

    def beyond(self, rows: Floats) -> Mask:
        return np.einsum("ij,j->i", rows - self.point, self.normal) > 0


def bisect(rows: Floats, parent: int) -> Split | None:
    """Cut across the first principal axis and refine by 2-means; None if all rows are equal."""
    frame = frame_of(rows)
    Y = frame.enter(rows)
    n = len(Y)
    total = Y.sum(axis=0)
    normal = principal_axes(Y, 1)[1][0]
    middle = total / n
    side = Y @ normal > middle @ normal
    if side.all() or not side.any():
        return None
    inside = side.astype(float) @ Y
    for _ in range(_MAX_ROUNDS):
        size = np.count_nonzero(side)
        far = inside / size
        near = (total - inside) / (n - size)
        normal = far - near
        middle = (far + near) / 2
        now = Y @ normal > middle @ normal
        moved = np.flatnonzero(now != side)
        if not len(moved):
            break
        inside += np.where(now[moved], 1.0, -1.0) @ Y[moved]
        side = now
    increment = frame.powered(size * (n - size) / n * (normal @ normal))
    split = Split(parent, frame.leave(middle), normal, increment, frame.powered(np.vdot(Y, Y)))
    return split if 0 < np.count_nonzero(split.beyond(rows)) < n else None


def divide(Y: Floats, k: int | None) -> list[Split]:
    """Split centred rows into k clusters, or while a split explains 5% of their scatter."""
    least = _MIN_SHARE * np.vdot(Y, Y) if k is None else 0
    members: list[Ints] = [np.arange(len(Y))]
    splits: list[Split] = []
    pending: list[tuple[float, int, Split]] = []
    fresh = [0]
    while len(members) != k:
        for cluster in fresh:
            split = bisect(Y[members[cluster]], cluster)
            if split is not None:
                heapq.heappush(pending, (-split.increment, cluster, split))
        if not pending or -pending[0][0] < least:
            break
        splits.append(heapq.heappop(pending)[2])
        _apply(splits[-1], Y, members)
        fresh = [splits[-1].parent, len(splits)]
    return splits


def descend(Y: Floats, splits: list[Split]) -> Ints:
    """The cluster of each row, where split j makes cluster j + 1."""
    members: list[Ints] = [np.arange(len(Y))]
    for split in splits:
        _apply(split, Y, members)
    labels = np.empty(len(Y), np.intp)
    for cluster, rows in enumerate(members):
        labels[rows] = cluster
    return labels


def _apply(split: Split, Y: Floats, members: list[Ints]) -> None:
    rows = members[split.parent]
    beyond = split.beyond(Y[rows])
    members[split.parent] = rows[~beyond]
    members.append(rows[beyond])
