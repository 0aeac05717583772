from ._agents import SpatialAgents as SpatialAgents
from ._classifiers import ClaNC as ClaNC, ShrunkenCentroids as ShrunkenCentroids
from ._fuzzy import FuzzyCMeans as FuzzyCMeans
from ._hartigan import Partitions as Partitions, hartigan_kmeans as hartigan_kmeans
from ._ikmeans import IKMeans as IKMeans
from ._kmedoids import KMedoids as KMedoids
from ._minkowski import MinkowskiKMeans as MinkowskiKMeans
from ._phases import Phases as Phases
from ._som import SelfOrganisingMap as SelfOrganisingMap
from ._stream import StreamKMeans as StreamKMeans
