"""What the text of one cell stands for."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.data.numerals import ungrouped

MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", ".", "?", "-"]
_CODES = {word.lower(): np.nan for word in MISSING} | {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|TRUE|FALSE|True|False")
_MEANT_AS_NUMBER = re.compile(r"[-+−(<>$€£]?\s?\d[\d.,' \xa0\u202f]*[%)]?")


class Strays(NamedTuple):
    """The cells that hold neither a number nor a word for a missing one."""

    rows: Ints
    columns: Ints
    texts: NDArray[np.object_]
    are_words: Mask  # and not spoilt numbers, such as 2,450


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return _CODES.get(cell.lower()) is np.nan


def parse_cells(cells: list[str], width: int, decimal: str) -> tuple[Floats, Strays]:
    """Turn rows of `width` cells, laid end to end, into numbers with NaN for all else."""
    codes, distinct = pd.factorize(np.array(cells, object))
    texts = np.array([cell.strip() for cell in distinct], object)
    spellings = str.maketrans({"−": "-", "_": "x", ".": "x"} | {decimal: "."})
    numbers, stray = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    words = stray.copy()
    for index, text in enumerate(texts):
        if (code := _CODES.get(text.lower())) is not None:
            numbers[index] = code
        elif text[0].isalpha() and text[0] not in "iI":  # most ids; but Inf is a number
            stray[index] = words[index] = True
        else:
            try:
                numbers[index] = float(ungrouped(text) or text.translate(spellings))
            except ValueError:
                stray[index] = True
                words[index] = not (is_number(text) or _MEANT_AS_NUMBER.fullmatch(text))
    places = np.flatnonzero(stray[codes])
    strays = Strays(*np.divmod(places, width), texts[codes[places]], words[codes[places]])
    return numbers[codes].reshape(-1, width), strays
