"""What a column of annotations holds, as people fill them in: numbers, dates or categories."""

import re
from contextlib import suppress
from unicodedata import normalize

import numpy as np
import pandas as pd
from dateutil.parser import parse

from unshuffle._core.errors import InputError
from unshuffle.data.numerals import ungrouped

_MISSING = re.compile(
    r"(?i)\[?('?-*|\.|\?|#?n/?a|<na>|nan|nat|null|unknown|missing|discrepancy|"
    r"not (available|applicable|reported|evaluated|known|done))\]?"
)
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_DATE = re.compile(
    r"(?i)(\d{1,4}[-./]\d\d?[-./]\d{2,4}|\d\d?[-. ]+[a-z]{3,9}[-., ]+\d{2,4}|"
    r"[a-z]{3,9}\.? +\d\d?,? +\d{4})([ T]\d\d?:\d\d.*)?"
)


def as_text(cells: pd.Series, *, verbatim: bool = False) -> pd.Series:
    """Each cell as tidy text; unless `verbatim`, words for a missing value become None."""
    if cells.dtype != object and len(distinct := cells.drop_duplicates()) < len(cells) / 2:
        places = cells.factorize(use_na_sentinel=False)[0]
        return as_text(distinct, verbatim=verbatim).take(places).set_axis(cells.index)

    def text(cell: object) -> str | None:
        words = repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)
        words = words.strip() if verbatim else " ".join(normalize("NFKC", words).split())
        is_result = words == "-" and has_signs
        return None if not (verbatim or is_result) and _MISSING.fullmatch(words) else words

    has_signs = any(
        isinstance(cell, str) and re.fullmatch(r"(?i)\s*(\++|pos\w*)\s*", cell) for cell in cells
    )

    return pd.Series([text(cell) for cell in cells.astype(object)], cells.index, object)


def as_numbers(text: pd.Series, *, marks: str = ",") -> pd.Series:
    """NaN for whatever is not plainly a number, such as 1,200 where no other cell explains it.

    The `marks` may be taken to separate thousands by the size of the other numbers alone.
    """
    written = text.dropna().drop_duplicates()
    cells = written.astype(str).str.replace("−", "-").str.rstrip("% ").reset_index(drop=True)
    plainly = cells.map(ungrouped).dropna()
    for mark in ",.":
        if _separates_thousands(mark, cells, by_size=mark in marks):
            cells = cells.str.replace(_thousands_or_decimal(mark), r"\1\2", regex=True)
    commas = cells[cells.str.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?")]
    if not commas.str.fullmatch(_thousands_or_decimal(",")).all():
        cells[commas.index] = commas.str.replace(",", ".")
    cells[plainly.index] = plainly
    numbers = cells.where(cells.str.fullmatch(_PLAIN)).astype(float)
    return text.map(numbers.set_axis(written)).astype(float)


def _thousands_or_decimal(marks: str) -> str:
    return rf"^([-+]?[1-9]\d{{0,2}})[{marks}](\d{{3}})$"


def _separates_thousands(mark: str, cells: pd.Series, *, by_size: bool) -> bool:
    """Whether the other cells show that 1,607 is over a thousand.

    1,200,000 does. So do 445 and 902, if no cell has another number of digits after the mark.
    """
    marked = cells[cells.str.contains(mark, regex=False)]
    if marked[marked.str.contains(rf"[{mark}]\d{{3}}[.,]")].map(ungrouped).notna().any():
        return True
    if not by_size or marked.empty or not marked.str.fullmatch(_thousands_or_decimal(mark)).all():
        return False
    whole = cells[cells.str.fullmatch(r"[-+]?\d+")].astype(float).abs()
    if len(whole) < 2 or whole.max() >= 1000:
        return False
    as_decimal = marked.str.replace(",", ".").astype(float).abs().median()
    return bool(whole.median() > as_decimal * np.sqrt(1000))  # midway on a log scale


def notes_on_thousands(name: str, text: pd.Series, numbers: pd.Series) -> list[str]:
    """Say so if a cell that could have been a decimal was read as thousands."""
    large = text[numbers.abs() >= 1000].drop_duplicates().astype(str)
    grouped = large[large.str.fullmatch(_thousands_or_decimal(",."))]
    if grouped.empty:
        return []
    plain = re.sub("[,.]", "", grouped.iloc[0])
    return [f"In '{name}', numbers such as '{grouped.iloc[0]}' were read as {plain}."]


def holds_dates(text: pd.Series) -> bool:
    """Whether most cells are written like dates."""
    written = text.dropna().unique()
    return sum(_DATE.fullmatch(cell) is not None for cell in written) > len(written) / 2


def as_dates(text: pd.DataFrame) -> pd.DataFrame:
    """NaT for a mistyped date, such as 31/2/2020 or 3//2020.

    Raises InputError for words, or unless the cells show one order of day and month.
    """
    column_of = {cell: name for name, cells in text.items() for cell in cells.dropna().unique()}
    day_first: dict[str, pd.Timestamp] = {}
    month_first: dict[str, pd.Timestamp] = {}
    for cell, name in column_of.items():
        if _DATE.fullmatch(cell):
            for reading in (day_first, month_first):
                with suppress(ValueError, OverflowError):
                    reading[cell] = _day(cell, day_first=reading is day_first)
        elif not cell[0].isdigit():
            raise InputError(f"'{name}' holds '{cell}', which is no date.")
    real_days = day_first.keys() | month_first.keys()
    readings = [each for each in (day_first, month_first) if each.keys() == real_days]
    if not readings or readings[0] != readings[-1]:
        cell = next(cell for cell in column_of if day_first.get(cell) != month_first.get(cell))
        raise InputError(
            f"The dates in '{column_of[cell]}', such as '{cell}', do not show whether the day or "
            "the month comes first in all of them. Write them as 2020-03-01."
        )
    return text.apply(lambda cells: pd.to_datetime(cells.map(readings[0])))


def _day(cell: str, *, day_first: bool) -> pd.Timestamp:
    year_first = re.match(r"\d{4}", cell) is not None
    day = parse(cell, dayfirst=day_first and not year_first, ignoretz=True)
    # The parser would swap day and month in just those cells where the order does not fit.
    if (lead := re.match(r"(\d\d?)[-./]\d", cell)) and int(lead[1]) != (
        day.day if day_first else day.month
    ):
        raise ValueError(cell)
    return pd.Timestamp(day.date()).as_unit("ns")


def as_categories(text: pd.Series) -> pd.Series:
    """Male and MALE are one category, under the commoner spelling. Aa and aa are two."""
    counts = text.value_counts()
    if all(re.fullmatch(r"(?i)(\w)/?\1", level) for level in counts.index):
        return text
    keys = {level: level.lower().rstrip(".") for level in counts.index}
    usual = {keys[level]: level for level in sorted(keys, key=lambda level: (counts[level], level))}
    return text.map({level: usual[key] for level, key in keys.items()})
