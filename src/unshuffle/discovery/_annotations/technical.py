"""Which columns describe how samples were measured, and not what they are."""

import re

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.preprocessing import EXPRESSION_SCALES, Prepared

_UNITS = "batch|plate|lane|run|flow ?cell|chip|slide|array|pool|well|sentrix|channel|plex"
_TECHNICAL = re.compile(
    rf"\b({_UNITS}|batches|scan(ner|ned)?|instrument|machine|sequencer|platform|protocol|kit|"
    r"chemistry|lab|laboratory|operator|technician|cent(er|re)|hospital|institution|study|"
    r"cohort|dataset|orig ident|extraction|preservation|ffpe|rin|dv ?200|pmi|quality|qc|library|"
    r"lib ?size|size factor|depth|coverage|reads|umis?|mapp(ed|ing)|duplication|mito|mt|"
    r"(n|total) ?(counts?|genes?|features?)|(source|collection) site|"
    r"(seq|sequencing|processing|prep|hyb|submission) (date|day))\b|batch|^(date|site|tss)$"
)
_BIOLOGICAL = re.compile(r"\b(invasion|tumou?r|lesion|breslow|germinal|life|sleep|water|soil)\b")
DEPTH, _DETECTED, _MISSING = MEASURED = (
    "sequencing depth",
    "features detected",
    "share of missing values",
)


def is_technical(name: str) -> bool:
    return bool(_TECHNICAL.search(words_of(name))) and not _BIOLOGICAL.search(words_of(name))


def numbers_batches(name: str) -> bool:
    """Whether whole numbers in a column of this name are labels, however many there are."""
    units = f"{_UNITS}|cent(er|re)|site|lab|patient|donor|subject|family|cluster|leiden|louvain"
    return re.search(rf"\b({units})( (id|no|number|code))?$", words_of(name)) is not None


def words_of(name: str) -> str:
    """Return "n count rna" for "nCount_RNA"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def measured_columns(X: Floats, prepared: Prepared) -> pd.DataFrame:
    """What the matrix itself shows of its quality, for the kept samples and features in `X`."""
    preparation, columns = prepared.preparation, {}
    if preparation.scale == "counts":
        columns[DEPTH] = preparation.depths(X)
    elif preparation.scale in EXPRESSION_SCALES and np.nanmin(X) == 0 != preparation.missing_code:
        # Without the counts, depth still shows in how many features were seen at all.
        columns[_DETECTED] = np.sum(X > 0, axis=1)
    if (missing := preparation.missing(X)).mean() > 0.001:
        columns[_MISSING] = missing.mean(axis=1)
    return pd.DataFrame(columns, range(len(X)), dtype=float)
