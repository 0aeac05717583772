"""Comparing partitions with each other and with distances."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import cross_table


def match_labels(reference: Ints, labels: Ints, k: int) -> Ints:
    """For each reference label 0..k-1, the label paired with it so that most samples agree."""
    table = np.bincount(reference * k + labels, minlength=k * k).reshape(k, k)
    return linear_sum_assignment(table, maximize=True)[1]


def misplaced(truth: ArrayLike, labels: ArrayLike) -> int:
    """The number of samples on which two partitions differ after the best renaming."""
    first = np.unique(np.asarray(truth), return_inverse=True)[1]
    second = np.unique(np.asarray(labels), return_inverse=True)[1]
    partner = match_labels(first, second, max(first.max(), second.max()) + 1)
    return int((partner[first] != second).sum())


def adjusted_rand(first: Ints, second: Ints) -> float:
    """Hubert and Arabie's (1985) index, of labels from 0. scikit-learn's is slow to import."""
    table = cross_table(first, second)
    counts = table, table.sum(axis=1), table.sum(axis=0), table.sum()
    both, in_first, in_second, pairs = (float(np.sum(n * (n - 1.0))) for n in counts)
    if both == in_first == in_second:
        return 1.0
    by_chance = in_first * in_second / pairs
    return (both - by_chance) / ((in_first + in_second) / 2 - by_chance)


def silhouettes(distances: Floats, labels: Ints) -> Floats:
    """Rousseeuw's (1987) width of each sample, from a square matrix; 0 in a group of one."""
    # scikit-learn's silhouette_samples gives the same, but takes at least four times as long.
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return np.zeros(len(labels))
    sums = distances @ np.eye(len(sizes))[labels]
    own = np.arange(len(labels)), labels
    inside = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    outside = (sums / sizes).min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), np.finfo(float).tiny)
    return np.where(sizes[labels] > 1, widths, 0.0)


def dunn_index(distances: Floats, labels: Ints) -> float:
    """The least distance between groups over the greatest within one (Dunn 1974)."""
    together = labels[:, None] == labels
    if together.all() or not distances[together].any():
        return np.nan
    return float(distances[~together].min() / distances[together].max())
