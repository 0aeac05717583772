from ._batch import remove_effects as remove_effects
from ._blocks import Block as Block, prepared_block as prepared_block, usable_rows as usable_rows
from ._depth import depths as depths
from ._disguise import Disguise as Disguise
from ._prepare import Preparation as Preparation, Prepared as Prepared, prepare as prepare
from ._quetelet import Quetelet as Quetelet, chi2_profiles as chi2_profiles
from ._rows import PreparedRows as PreparedRows, Rows as Rows, prepare_rows as prepare_rows
from ._scales import recognise_scale as recognise_scale
from ._table_scaler import TableScaler as TableScaler
from ._text import AnnotatedSuffixTree as AnnotatedSuffixTree, TextFeatures as TextFeatures
