"""Placing a sample by its nearest members, for groups such as rings that no centre describes."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.similarity import neighbour_index

MOST_MEMBERS = 20_000
MOST_MEMBER_CELLS = 5_000_000
_VOTERS = 7
_REACH = 3  # times a member's distance to its own last voter


class Members(NamedTuple):
    weights: Floats  # of the leading features
    origin: Floats
    points: Floats  # (members, features): less the origin, times the weights
    groups: Ints
    reaches: Floats

    def place(self, sample: Floats) -> tuple[int, float, float]:
        """As `Classifier.place`."""
        point = (sample[: len(self.weights)] - self.origin) * self.weights
        lengths = np.sqrt(np.nanmean((self.points - point) ** 2, axis=1) * len(point))
        near = np.argpartition(lengths, min(_VOTERS, len(lengths)) - 1)[:_VOTERS]
        votes = _votes(self.groups[near], lengths[near])
        distance = np.min(lengths[near] / self.reaches[near])
        return int(votes.argmax()), float(votes.max()), float(distance)


def _votes(groups: Ints, lengths: Floats) -> Floats:
    closeness = ((lengths.min() + 1e-12) / (lengths + 1e-12)) ** 2
    return np.bincount(groups, closeness) / closeness.sum()


def fit_members(values: Floats, labels: Ints, weights: Floats) -> tuple[Members, float]:
    """Also the share of them that their fellows place right."""
    origin = values.mean(axis=0)
    index = neighbour_index(points := (values - origin) * weights)
    points = points[index.order]
    labels = labels[index.order]
    near, lengths = index.neighbours(min(_VOTERS, len(points) - 1))
    some = range(0, len(points), 1 + len(points) // 2000)
    right = np.mean([_votes(labels[near[i]], lengths[i]).argmax() == labels[i] for i in some])
    reaches = _REACH * np.maximum(lengths[:, -1], np.quantile(lengths[:, -1], 0.9) + 1e-6)
    return Members(weights, origin, points.astype(np.float32), labels, reaches), float(right)
