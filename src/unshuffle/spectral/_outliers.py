"""Keeping a few outliers that lie together from taking the cluster of a real group."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.labels import indicators
from unshuffle.spectral._embedding import Embedding, spectral_gaps
from unshuffle.spectral._rounding import confidences, round_by_directions

_MAX_OUTLIER_CLUSTERS = 30
_SPARE_VECTORS = 5


class Rounded(NamedTuple):
    labels: Ints
    confidence: Floats
    embedding: Embedding


def round_past_outliers(
    graph: Sparse,
    embedding: Embedding,
    solve: Callable[[int], Embedding],
    are_outliers: Callable[[Ints], Mask],
) -> Rounded:
    """Round `embedding`. If outliers take clusters, add clusters for them and merge those back.

    That is done only where k clear clusters remain. `solve` gives any number of eigenvectors of
    the graph, and `are_outliers` says which clusters of a labelling are too small to count.
    """
    labels = round_by_directions(embedding)
    k = len(embedding.values)
    plain = Rounded(labels, confidences(embedding, labels), embedding)
    outliers = are_outliers(labels)
    wide = embedding
    while np.sum(~outliers) < k:
        count = k + int(outliers.sum())
        if count > min(k + _MAX_OUTLIER_CLUSTERS, graph.shape[0] - 1):
            return plain
        if count >= len(wide.values):
            wide = solve(min(count + _SPARE_VECTORS, graph.shape[0]))
        labels = round_by_directions(wide.first(count))
        outliers = are_outliers(labels)
    if wide is embedding:
        return plain
    gaps = spectral_gaps(wide.values)
    wide = wide.first(len(outliers))
    if np.sum(~outliers) != k or gaps[len(outliers) - 1] <= gaps[k - 1]:
        return plain
    confidence = np.where(outliers[labels], 0, confidences(wide, labels))
    return Rounded(_merge_targets(graph, labels, outliers)[labels], confidence, wide)


def _merge_targets(graph: Sparse, labels: Ints, outliers: Mask) -> Ints:
    """Each cluster's new number. Outliers join the one that a random walk most often reaches."""
    members = indicators(labels)
    between = (members.T @ graph @ members).toarray()
    np.fill_diagonal(between, 0)
    inner = np.diag(between.sum(axis=1)[outliers]) - between[np.ix_(outliers, outliers)]
    targets = np.cumsum(~outliers) - 1
    targets[outliers] = np.linalg.lstsq(inner, between[np.ix_(outliers, ~outliers)])[0].argmax(
        axis=1
    )
    return targets
