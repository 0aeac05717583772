from ._agreement import (
    agreement_scores as agreement_scores,
    cluster_entropy as cluster_entropy,
    clustering_error as clustering_error,
    minkowski_measure as minkowski_measure,
    pair_jaccard as pair_jaccard,
)
from ._consensus import (
    consensus_tree as consensus_tree,
    cophenetic as cophenetic,
    dispersion as dispersion,
    pac as pac,
)
from ._cuts import (
    average_cut as average_cut,
    cut_scores as cut_scores,
    min_max_cut as min_max_cut,
    minimum_cut as minimum_cut,
    normalised_association as normalised_association,
    normalised_cut as normalised_cut,
    ratio_cut as ratio_cut,
)
from ._factors import sparseness as sparseness
from ._multiple_tests import benjamini_hochberg as benjamini_hochberg
from ._partitions import (
    adjusted_rand as adjusted_rand,
    dunn_index as dunn_index,
    match_labels as match_labels,
    misplaced as misplaced,
    silhouettes as silhouettes,
)
from ._scatter import Scatter as Scatter, explain_scatter as explain_scatter
