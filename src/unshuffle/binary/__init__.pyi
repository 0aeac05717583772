from ._bicliques import BicliqueCover as BicliqueCover, BicliquePartition as BicliquePartition
from ._calls import call_by_controls as call_by_controls, call_by_thresholds as call_by_thresholds
from ._fingerprints import make_fingerprints as make_fingerprints
from ._quasi import QuasiBiclique as QuasiBiclique, QuasiBicliquePartition as QuasiBicliquePartition
from ._resolve import (
    GreedyCliques as GreedyCliques,
    Resolve as Resolve,
    RoundedCover as RoundedCover,
)
