"""Measures of partitions and of consensus matrices."""

from unshuffle.metrics._consensus import cophenetic, dispersion, pac
from unshuffle.metrics._partitions import match_labels, misplaced, silhouettes

__all__ = ["cophenetic", "dispersion", "match_labels", "misplaced", "pac", "silhouettes"]
