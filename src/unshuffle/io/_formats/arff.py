"""Weka's ARFF files: a line for each column, and then the rows as CSV.

SciPy's reader takes no strings, and guesses the quotation marks from the first row alone.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ARFF_CELLS
from unshuffle.io._reader import File, Request
from unshuffle.io._stream import check_cells

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:'(.*?)(?<!\\)'|"(.*?)"|([^\s{]+))\s*(\S+)""")
_QUOTE = re.compile("['\"]")
_REMEDY = "Save it as CSV, as with Weka's CSVSaver."


def is_arff(file: File, _: Request) -> bool:
    if not file.text.first_line.startswith(("%", "@")):
        return False
    return any(re.match(r"(?i)@relation\s", line) for _, line in islice(_lines(file), 1))


def load(file: File, most_cells: int) -> pd.DataFrame:
    lines = _lines(file)
    names = _names(lines)
    check_cells(file.text.most_lines - len(names), len(names), min(most_cells, MAX_ARFF_CELLS))
    rows = []
    for number, line in lines:
        if line.startswith("{"):
            raise InputError(f"this ARFF file has sparse rows, which are not read. {_REMEDY}")
        if len(cells := _cells(line)) != len(names):
            raise InputError(
                f"line {number} has {len(cells):,} cells, but this ARFF file declares "
                f"{len(names):,} attributes. {_REMEDY}"
            )
        rows.append(cells)
    return pd.DataFrame(rows, columns=names, dtype=object)


def _lines(file: File) -> Iterator[tuple[int, str]]:
    """Those that are not blank or comments, with their numbers."""
    for number, line in enumerate(map(str.strip, file.text), 1):
        if line and not line.startswith("%"):
            yield number, line


def _names(lines: Iterator[tuple[int, str]]) -> list[str]:
    """Those of the attributes. This uses up the lines before the first row."""
    names: list[str] = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            return names
        attribute = _ATTRIBUTE.match(line)
        if attribute and attribute[4].lower() != "relational":
            names.append(attribute[1] or attribute[2] or attribute[3] or "")
        elif not line.lower().startswith("@relation"):
            raise InputError(f"line {number} of this ARFF file is no plain attribute. {_REMEDY}")
    raise InputError("this ARFF file is cut short: it has no line @data.")


def _cells(line: str) -> list[str | None]:
    quote = _QUOTE.search(line)
    (cells,) = csv.reader(
        [line],
        delimiter="," if "," in line else "\t",
        quotechar=quote[0] if quote else "'",
        escapechar="\\",
        skipinitialspace=True,
    )
    return [None if cell == "?" else cell for cell in map(str.strip, cells)]
