"""Measures of partitions and of consensus matrices."""

from unshuffle.metrics._consensus import consensus_tree, cophenetic, dispersion, pac
from unshuffle.metrics._factors import sparseness
from unshuffle.metrics._partitions import dunn_index, match_labels, misplaced, silhouettes

__all__ = [
    "consensus_tree",
    "cophenetic",
    "dispersion",
    "dunn_index",
    "match_labels",
    "misplaced",
    "pac",
    "silhouettes",
    "sparseness",
]
