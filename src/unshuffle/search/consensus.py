"""From many runs of a clusterer to one partition with a confidence per sample (Monti 2003)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first
from unshuffle.metrics import consensus_tree

_RUNS_AT_ONCE = 100  # their counts stay exact in float32


class Consensus(NamedTuple):
    labels: Ints  # from 0, the largest group first
    confidence: Floats
    stability: Floats  # per group: the mean consensus between its members
    matrix: Floats  # between the anchors


def consensus_of(runs: Ints, k: int, anchors: Ints) -> Consensus:
    """Combine `runs` (runs, samples; -1 where a sample was left out) into at most `k` groups.

    Only pairs of `anchors` are stored. Their tree is cut, and the other samples join the group
    that they were most often clustered with.
    """
    matrix = consensus_matrix(runs[:, anchors])
    tree = consensus_tree(matrix)
    tree[:, 2] = np.arange(len(tree))  # cut by the order of merging, as heights can tie
    labels = np.full(runs.shape[1], -1)
    labels[anchors] = fcluster(tree, k, "maxclust") - 1
    if len(anchors) < len(labels):
        labels = np.where(labels >= 0, labels, _affinities(runs, labels, k).argmax(axis=1))
    labels = largest_first(labels)

    affinities = _affinities(runs, labels, k)
    own = affinities[np.arange(len(labels)), labels]
    confidence = own / np.maximum(affinities.sum(axis=1), 1e-12)
    return Consensus(labels, confidence, np.bincount(labels, own) / np.bincount(labels), matrix)


def consensus_matrix(runs: Ints) -> Floats:
    """For each pair, the runs that put both in one cluster over the runs that held both."""
    together, chances = np.zeros((2, runs.shape[1], runs.shape[1]), np.float32)
    for members, present in _memberships(runs):
        together += members @ members.T
        chances += present @ present.T
    matrix = together / np.maximum(chances, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def _affinities(runs: Ints, labels: Ints, k: int) -> Floats:
    """How often each sample was clustered with the other members of each group."""
    groups = (labels[:, None] == np.arange(k)).astype(np.float32)
    together, chances = np.zeros((2, *groups.shape))
    for members, present in _memberships(runs):
        itself = groups * present.sum(axis=1, keepdims=True)
        together += members @ (members.T @ groups) - itself
        chances += present @ (present.T @ groups) - itself
    return together / np.maximum(chances, 1)


def _memberships(runs: Ints) -> Iterator[tuple[Floats, Floats]]:
    """A few runs at a time, by sample: 1 for each cluster that it is in, and for each run."""
    clusters = np.arange(runs.max() + 1, dtype=runs.dtype)
    for first in range(0, len(runs), _RUNS_AT_ONCE):
        batch = runs[first : first + _RUNS_AT_ONCE].T
        members = (batch[:, None] == clusters[:, None]).reshape(len(batch), -1)
        yield members.astype(np.float32), (batch >= 0).astype(np.float32)
