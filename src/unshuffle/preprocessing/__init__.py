"""From values as users have them to values on which distances mean something."""

from typing import TYPE_CHECKING

from unshuffle._core.lazy import lazy_names
from unshuffle.preprocessing._batch import remove_effects
from unshuffle.preprocessing._blocks import Block, as_dense, prepared_block, usable_rows
from unshuffle.preprocessing._depth import depths
from unshuffle.preprocessing._disguise import Disguise
from unshuffle.preprocessing._prepare import EXPRESSION_SCALES, Preparation, Prepared, prepare
from unshuffle.preprocessing._rows import PreparedRows, Rows, prepare_rows
from unshuffle.preprocessing._scales import (
    MAX_TABLE_FEATURES,
    PAIRWISE_SCALES,
    SCALES,
    recognise_scale,
)

if TYPE_CHECKING:
    from unshuffle.preprocessing._quetelet import Quetelet, chi2_profiles
    from unshuffle.preprocessing._table_scaler import TableScaler
    from unshuffle.preprocessing._text import AnnotatedSuffixTree, TextFeatures

# Only some kinds of data need these, and the libraries that they bring in.
__getattr__ = lazy_names(
    __name__,
    {
        "AnnotatedSuffixTree": "_text",
        "Quetelet": "_quetelet",
        "TableScaler": "_table_scaler",
        "TextFeatures": "_text",
        "chi2_profiles": "_quetelet",
    },
)

__all__ = [
    "EXPRESSION_SCALES",
    "MAX_TABLE_FEATURES",
    "PAIRWISE_SCALES",
    "SCALES",
    "AnnotatedSuffixTree",
    "Block",
    "Disguise",
    "Preparation",
    "Prepared",
    "PreparedRows",
    "Quetelet",
    "Rows",
    "TableScaler",
    "TextFeatures",
    "as_dense",
    "chi2_profiles",
    "depths",
    "prepare",
    "prepare_rows",
    "prepared_block",
    "recognise_scale",
    "remove_effects",
    "usable_rows",
]
