"""Measures of partitions and of consensus matrices."""

from unshuffle.metrics._consensus import consensus_tree, cophenetic, dispersion, pac
from unshuffle.metrics._partitions import match_labels, misplaced, silhouettes

__all__ = [
    "consensus_tree",
    "cophenetic",
    "dispersion",
    "match_labels",
    "misplaced",
    "pac",
    "silhouettes",
]
