"""Non-negative matrix factorisation and its variants, as scikit-learn estimators."""

from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._biclusters import LEAD, NonsmoothBiclustering, leading_runs
from unshuffle.nmf._convex import ConvexNMF
from unshuffle.nmf._features import MetageneFeatures, metagene_features
from unshuffle.nmf._fisher import FisherNMF
from unshuffle.nmf._gao_church import GaoChurchNMF
from unshuffle.nmf._hierarchical import HierarchicalNMF
from unshuffle.nmf._hoyer import SparseCodingNMF, SparsenessNMF
from unshuffle.nmf._joint import JointNMF
from unshuffle.nmf._kim_park import KimParkNMF
from unshuffle.nmf._liu import LiuNMF
from unshuffle.nmf._nonsmooth import NonsmoothNMF
from unshuffle.nmf._plain import NMF, FrobeniusNMF
from unshuffle.nmf._weighted import WeightedNMF

__all__ = [
    "LEAD",
    "NMF",
    "ConvexNMF",
    "Factoriser",
    "FisherNMF",
    "FrobeniusNMF",
    "GaoChurchNMF",
    "HierarchicalNMF",
    "JointNMF",
    "KimParkNMF",
    "LiuNMF",
    "MetageneFeatures",
    "NonsmoothBiclustering",
    "NonsmoothNMF",
    "SparseCodingNMF",
    "SparsenessNMF",
    "WeightedNMF",
    "leading_runs",
    "metagene_features",
]
