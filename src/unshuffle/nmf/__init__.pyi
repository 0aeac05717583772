from ._base import Factoriser as Factoriser
from ._bayesian import BayesianNMF as BayesianNMF, pattern_markers as pattern_markers
from ._biclusters import NonsmoothBiclustering as NonsmoothBiclustering
from ._consensus import ConsensusNMF as ConsensusNMF
from ._convex import ConvexNMF as ConvexNMF
from ._features import (
    LEAD as LEAD,
    MetageneFeatures as MetageneFeatures,
    leading_runs as leading_runs,
    metagene_features as metagene_features,
)
from ._fisher import FisherNMF as FisherNMF
from ._gao_church import GaoChurchNMF as GaoChurchNMF
from ._hierarchical import HierarchicalNMF as HierarchicalNMF
from ._hoyer import SparseCodingNMF as SparseCodingNMF, SparsenessNMF as SparsenessNMF
from ._joint import JointNMF as JointNMF
from ._kim_park import KimParkNMF as KimParkNMF
from ._liu import LiuNMF as LiuNMF
from ._nca import NetworkComponents as NetworkComponents
from ._network import network_for as network_for
from ._nonsmooth import NonsmoothNMF as NonsmoothNMF
from ._plain import NMF as NMF, FrobeniusNMF as FrobeniusNMF
from ._weighted import WeightedNMF as WeightedNMF
