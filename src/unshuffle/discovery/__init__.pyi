from .clustering import Clustering as Clustering
from .comparison.result import Comparison as Comparison
from .decomposition import Decomposition as Decomposition
from .discover import Discovery as Discovery
from .estimator import ConsensusKMeans as ConsensusKMeans, has_groups as has_groups
from .resolve import Resolution as Resolution
from .result import Result as Result
from .segment import Segmentation as Segmentation
from .validation import Validation as Validation
