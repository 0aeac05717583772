from ._alleles import (
    allele_pairs as allele_pairs,
    as_allele_counts as as_allele_counts,
    with_alleles as with_alleles,
)
from ._batch import remove_effects as remove_effects
from ._blocks import Block as Block, prepared_block as prepared_block, usable_rows as usable_rows
from ._depth import depths as depths
from ._disguise import Disguise as Disguise
from ._features import (
    HIGHLY_VARIABLE as HIGHLY_VARIABLE,
    Profiles as Profiles,
    group_profiles as group_profiles,
    most_variable as most_variable,
    non_negative as non_negative,
    principal_scores as principal_scores,
    standardised as standardised,
)
from ._pairwise import (
    pairwise_kind as pairwise_kind,
    pairwise_table as pairwise_table,
    prepare_pairwise as prepare_pairwise,
)
from ._prepare import Preparation as Preparation, Prepared as Prepared, prepare as prepare
from ._quality import (
    DEPTH as DEPTH,
    MEASURED as MEASURED,
    measured_columns as measured_columns,
    measured_table as measured_table,
)
from ._quetelet import Quetelet as Quetelet, chi2_profiles as chi2_profiles
from ._rows import PreparedRows as PreparedRows, Rows as Rows, prepare_rows as prepare_rows
from ._scales import recognise_scale as recognise_scale
from ._table_scaler import TableScaler as TableScaler
from ._text import AnnotatedSuffixTree as AnnotatedSuffixTree, TextFeatures as TextFeatures
