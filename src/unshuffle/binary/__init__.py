"""Codes with missing values: the fewest groups, with proof; and blocks of ones."""

from unshuffle.binary._bicliques import BicliqueCover, BicliquePartition
from unshuffle.binary._calls import call_by_controls, call_by_thresholds
from unshuffle.binary._fingerprints import make_fingerprints
from unshuffle.binary._quasi import QuasiBiclique, QuasiBicliquePartition
from unshuffle.binary._resolve import GreedyCliques, Resolve, RoundedCover

__all__ = [
    "BicliqueCover",
    "BicliquePartition",
    "GreedyCliques",
    "QuasiBiclique",
    "QuasiBicliquePartition",
    "Resolve",
    "RoundedCover",
    "call_by_controls",
    "call_by_thresholds",
    "make_fingerprints",
]
