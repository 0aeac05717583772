from ._alleles import (
    as_allele_counts as as_allele_counts,
    with_alleles as with_alleles,
)
from ._batch import Adjusted as Adjusted, remove_effects as remove_effects
from ._blocks import Block as Block, prepared_block as prepared_block, usable_rows as usable_rows
from ._columns import Columns as Columns, columns_of as columns_of, winsorised as winsorised
from ._donors import offsets_by_state as offsets_by_state, shared_states as shared_states
from ._features import (
    HIGHLY_VARIABLE as HIGHLY_VARIABLE,
    Profiles as Profiles,
    falling as falling,
    group_moments as group_moments,
    group_profiles as group_profiles,
    most_variable as most_variable,
    non_negative as non_negative,
    standardised as standardised,
)
from ._library_size import library_sizes as library_sizes
from ._mixtures import (
    Amounts as Amounts,
    Unlogging as Unlogging,
    amounts_of as amounts_of,
    check_amounts as check_amounts,
)
from ._normalisation import (
    CountNormalisation as CountNormalisation,
    find_normalisation as find_normalisation,
)
from ._pairwise import (
    pairwise_kind as pairwise_kind,
    pairwise_table as pairwise_table,
    prepare_pairwise as prepare_pairwise,
)
from ._preparation import Preparation as Preparation, Prepared as Prepared
from ._prepare import prepare as prepare, prepare_dataset as prepare_dataset
from ._quality import (
    DEPTH as DEPTH,
    MEASURED as MEASURED,
    quality_table as quality_table,
    robust_library_sizes as robust_library_sizes,
)
from ._quetelet import Quetelet as Quetelet, chi2_profiles as chi2_profiles
from ._rows import Rows as Rows, map_blocks as map_blocks
from ._scales import recognise_scale as recognise_scale
from ._table_scaler import TableScaler as TableScaler
from ._text import AnnotatedSuffixTree as AnnotatedSuffixTree, TextFeatures as TextFeatures
