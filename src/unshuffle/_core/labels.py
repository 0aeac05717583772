"""Numbering groups, adding up over them, and finding rows again."""

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Sparse


def largest_first(labels: Ints) -> Ints:
    """Renumber from 0 by falling size; of two equal groups, the one met first comes first."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return ranks_by_size(sizes, first)[inverse]


def ranks_by_size(sizes: Ints, firsts: Ints) -> Ints:
    """Each group's new number; of two equal groups, that with the lower of `firsts` leads."""
    return np.lexsort((firsts, -sizes)).argsort()


def by_size(labels: Ints) -> tuple[Ints, Ints]:
    """The labels renumbered from the largest cluster, and the old number of each new one."""
    new = largest_first(labels)
    old = np.empty(new.max() + 1, np.intp)
    old[new] = labels
    return new, old


def strongest(shares: Floats) -> Ints:
    """The column of each row's largest share, or -1 if it has none."""
    return np.where(shares.any(axis=1), shares.argmax(axis=1), -1)


def indicators(labels: Ints, k: int | None = None) -> Sparse:
    """Samples × groups, with a 1 for each member. A label of -1 gives an empty row."""
    inside = labels >= 0
    starts = np.concatenate([[0], np.cumsum(inside)])
    shape = len(labels), int(labels.max()) + 1 if k is None else k
    return sparse.csr_array((np.ones(starts[-1]), labels[inside], starts), shape)


def group_sums(values: Floats, labels: Ints) -> Floats:
    """Groups × columns, for labels from 0."""
    n = len(labels)
    cells = np.ones(n, values.dtype), labels, np.arange(n + 1)
    return sparse.csc_array(cells, (int(labels.max()) + 1, n)) @ values


def cross_table(first: Ints, second: Ints) -> Ints:
    """How many samples have each pair of labels from 0."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    cells = np.ravel_multi_index((first, second), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def renumbered(labels: Ints) -> Ints:
    """Labels from 0 in the same order, without the numbers that no sample has."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def places_of(marks: Ints | Floats, known: Ints | Floats) -> Ints:
    """The index in `known` of each value of `marks`, or -1."""
    if not len(known):
        return np.full(len(marks), -1)
    order = known.argsort()
    nearest = order[np.searchsorted(known[order], marks).clip(max=len(known) - 1)]
    return np.where(known[nearest] == marks, nearest, -1)
