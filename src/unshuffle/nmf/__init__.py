"""Non-negative matrix factorisation."""

from unshuffle.nmf._estimator import NMF

__all__ = ["NMF"]
