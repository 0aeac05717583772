"""From many runs of a clusterer to one partition with a confidence per sample (Monti 2003)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.jit import kernel
from unshuffle._core.labels import largest_first, renumbered
from unshuffle.metrics import consensus_tree
from unshuffle.search import thresholds


class Consensus(NamedTuple):
    labels: Ints  # from 0
    affinities: Floats  # (samples, groups): the mean consensus with the group's other members
    runs: Ints  # (runs, samples), with -1 where a sample was left out

    @property
    def _own(self) -> Floats:
        return self.affinities[np.arange(len(self.labels)), self.labels]

    @property
    def confidence(self) -> Floats:
        return self._own / np.maximum(self.affinities.sum(axis=1), 1e-12)

    @property
    def stability(self) -> Floats:
        """By group, the mean consensus between its members."""
        return np.bincount(self.labels, self._own) / np.bincount(self.labels)


def consensus_of(runs: Ints, k: int, matrix: Floats | None = None) -> Consensus:
    """Combine `runs` (runs, samples; -1 where a sample was left out) into at most `k` groups.

    The tree of the consensus `matrix` of the first samples is cut, and the other samples join the
    group that they were most often clustered with.
    """
    matrix = consensus_matrix(runs[:, : thresholds.MOST_STORED]) if matrix is None else matrix
    labels = np.full(runs.shape[1], -1)
    labels[: len(matrix)] = cut(consensus_tree(matrix), k)
    members = _memberships(runs)
    if len(matrix) < len(labels):
        labels = np.where(labels >= 0, labels, _affinities(runs, members, labels).argmax(axis=1))
    labels = largest_first(labels)
    return Consensus(labels, _affinities(runs, members, labels), runs)


def cut(tree: Floats, k: int) -> Ints:
    """Cut a linkage into k by the order of merging, as heights can tie. Labels are from 0."""
    n = len(tree) + 1
    merges = tree[: max(n - k, 0), :2].astype(np.intp)
    tops = np.arange(n + len(merges))
    tops[merges] = n + np.arange(len(merges))[:, None]
    for _ in range(n.bit_length()):  # each round doubles the steps up the tree
        tops = tops[tops]
    return renumbered(tops[:n])


def consensus_matrix(runs: Ints) -> Floats:
    """For each pair, the runs that put both in one cluster over the runs that held both."""
    matrix = np.empty((runs.shape[1], runs.shape[1]), np.float32)
    together, held = np.zeros((2, len(matrix)), np.int16)
    _share_runs(np.array(runs, np.int16, order="C"), together, held, matrix)
    return matrix


@kernel
def _share_runs(runs: Ints, together: Ints, held: Ints, matrix: Floats) -> None:
    """`together` and `held` are zeros, in which the runs of one row are counted."""
    for i in range(len(matrix)):
        for run in range(len(runs)):
            own = runs[run, i]
            if own >= 0:
                for j in range(i):
                    together[j] += runs[run, j] == own
                    held[j] += runs[run, j] >= 0
        for j in range(i):
            share = np.float32(together[j]) / np.float32(held[j] + (held[j] == 0))
            matrix[i, j] = matrix[j, i] = share
            together[j] = held[j] = 0
        matrix[i, i] = 1


def affinities_of(runs: Ints, labels: Ints) -> Floats:
    """How often each sample was clustered with the other members of each group."""
    return _affinities(runs, _memberships(runs), labels)


def _affinities(runs: Ints, members: Sparse, labels: Ints) -> Floats:
    groups = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)
    present = (runs >= 0).astype(np.float32)
    itself = groups * present.sum(axis=0)[:, None]
    together = members @ (members.T @ groups) - itself
    held = present.T @ (present @ groups) - itself
    return np.divide(together, np.maximum(held, 1), dtype=np.float64)


def _memberships(runs: Ints) -> Sparse:
    """By sample, a 1 for each cluster of each run that it is in."""
    k = int(runs.max()) + 1
    count, n = runs.shape
    by_sample = np.ascontiguousarray(runs.T)
    columns = by_sample.clip(min=0) + k * np.arange(count, dtype=np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * count
    present = (by_sample >= 0).astype(np.float32)
    return sparse.csr_array((present.ravel(), columns.ravel(), starts), (n, k * count))
