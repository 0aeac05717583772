"""What the text of a cell stands for: a missing value, a number, a date or a category."""

import re
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError

_ALWAYS_MISSING = ("", "NA", "N/A", "#N/A", "NaN", "null", "<NA>", ".", "?", "-")
_NOT_GIVEN = ("available", "applicable", "reported", "evaluated", "known", "done")
_CHEWBBACA = ("LNF", "PLOT3", "PLOT5", "NIPH", "NIPHEM", "ALM", "ASM", "LOTSC", "PAMA")
# The words for a missing value, in any letter case, by what the table holds. They differ because
# "none" is an answer in a sample sheet, and -9 is a measurement in a matrix.
MISSING_WORDS = {
    "numbers": (*_ALWAYS_MISSING, "None"),
    "codes": (*_ALWAYS_MISSING, "None", "-9", "-99", "-999", "*", "--", "NN", *_CHEWBBACA),
    "annotations": (
        *_ALWAYS_MISSING,
        *("#NA", "NaT", "unknown", "missing", "discrepancy"),
        *(f"not {word}" for word in _NOT_GIVEN),
    ),
}
_MISSING = {table: {word.lower() for word in words} for table, words in MISSING_WORDS.items()}
# The words of Spectronaut and of qPCR machines are missing only where a number is due.
NO_NUMBER = (*MISSING_WORDS["numbers"], "Filtered", "Undetermined")
_WORD_VALUES = dict.fromkeys(map(str.lower, NO_NUMBER), np.nan) | {"true": 1.0, "false": 0.0}

_NUMERAL = r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_NUMBER = re.compile(rf"{_NUMERAL}|TRUE|FALSE|True|False")
_MEANT_AS_NUMBER = re.compile(r"[-+−(<>$€£]?\s?\d[\d.,' \xa0\u202f]*[%)]?")
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2})((?P<mark>[.,'’\s])\d{3}(?:(?P=mark)\d{3})*)(?:([.,])(\d+))?"
)
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_MONTH = "(?:Jan|Feb|M[aäé]r|Mrz|Apr|Ma[iy]|Ju[nl]|Aug|Sept?|O[ck]t|Nov|De[cz])"
_DATE = re.compile(
    r"(?i)(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{2,4}|"
    rf"\d\d?[-. ]+{_MONTH}[a-z]*[-., ]+\d{{2,4}}|{_MONTH}[a-z]*\.? +\d\d?,? +\d{{4}})"
    r"(?:[ T]\d\d?:\d\d.*)?"
)
_CLOCK_OR_PERIOD = re.compile(
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?|"
    r"(?:19|20)\d\d-(?:[01]\d|Q[1-4])|(?:\d\d?[ -])?[A-Z][a-z]{2,8}\.?[ -](?:19|20)\d\d"
)
# What a spreadsheet makes of MARCH1 or SEPT2.
GENE_AS_DATE = re.compile(
    rf"(?i)\d\d?[-. /]+{_MONTH}(?:[-. /]\d+)?|{_MONTH}-\d\d|"
    r"\d{4}-\d\d-\d\d(?: 00:00:00)?|\d\d?[./]\d\d?[./]\d{2,4}"
)


class Unparsed(NamedTuple):
    """The cells that hold neither a number nor a word for a missing one."""

    rows: Ints
    columns: Ints
    texts: NDArray[np.object_]
    are_words: Mask  # and not malformed numbers, such as 2,450


def is_missing(cell: str, table: str = "numbers") -> bool:
    return cell.lower() in _MISSING[table]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_grouped_or_number(cell: str) -> bool:
    """Like `is_number`, but 24,820.5 is one too."""
    return is_number(cell) or _ungrouped(cell) is not None


def cell_text(cell: object) -> str:
    """A value as a file would hold it: 182 for 182.0."""
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def tidied(cell: str) -> str:
    """With ordinary characters for their look-alikes, and single spaces."""
    return " ".join(normalize("NFKC", cell).split())


def parse_cells(cells: list[str], width: int = 1, decimal: str = ".") -> tuple[Floats, Unparsed]:
    """Turn rows of `width` cells, laid end to end, into numbers with NaN for all else."""
    codes, distinct = pd.factorize(np.array(cells, object))
    texts = np.array([cell.strip() for cell in distinct], object)
    spellings = str.maketrans({"−": "-", "_": "x", ".": "x"} | {decimal: "."})
    numbers = np.full(len(texts), np.nan)
    failed, words = np.zeros((2, len(texts)), bool)
    for index, text in enumerate(texts):
        if (value := _WORD_VALUES.get(text.lower())) is not None:
            numbers[index] = value
        elif text[0].isalpha() and text[0] not in "iI":  # most ids; but Inf is a number
            failed[index] = words[index] = True
        else:
            try:
                numbers[index] = float(_ungrouped(text) or text.translate(spellings))
            except ValueError:
                failed[index] = True
                words[index] = not (is_number(text) or _MEANT_AS_NUMBER.fullmatch(text))
    places = np.flatnonzero(failed[codes])
    unparsed = Unparsed(*np.divmod(places, width), texts[codes[places]], words[codes[places]])
    return numbers[codes].reshape(-1, width), unparsed


def _ungrouped(text: str) -> str | None:
    """Return 1200.5 for 1,200.5 or 1 200,5, and None for 2,450, which could be a decimal."""
    if not (parts := _GROUPED.fullmatch(text)):
        return None
    first, groups, mark, decimal, fraction = parts.groups()
    if mark == decimal or _THOUSANDS_OR_DECIMAL.fullmatch(text):
        return None
    return f"{first}{groups.replace(mark, '')}.{fraction or 0}"


def shows_decimal_comma(cells: Iterable[str]) -> bool:
    """Whether any is a number such as 2,45, whose comma cannot separate thousands."""
    commas = (cell for cell in cells if "," in cell[:-1])
    return any(is_number(cell) and not _THOUSANDS_OR_DECIMAL.fullmatch(cell) for cell in commas)


def decimal_mark(cells: list[str], separator: str) -> str:
    """The mark that the numbers use. Outside a semicolon file 2,450 could be either."""
    if separator != ";" and "," not in "".join(cells):
        return "."
    numbers = list(filter(is_number, cells[:200_000]))
    commas = [number for number in numbers if "," in number]
    dots = [number for number in numbers if "." in number]
    if separator != ";":
        return "," if len(commas) > len(dots) and shows_decimal_comma(commas) else "."
    if not dots or len(commas) > len(dots):
        return ","
    if len(dots) < 0.9 * len(numbers) and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, dots)):
        raise InputError(
            f"'{dots[0]}' could be a decimal or hold a thousands separator. Save the numbers "
            "without thousands separators, and with commas or tabs between the cells."
        )
    return "."


def as_text(cells: pd.Series, *, verbatim: bool = False) -> pd.Series:
    """Each annotation as tidy text; unless `verbatim`, words for a missing value become None."""
    if cells.dtype != object and len(distinct := cells.drop_duplicates()) < len(cells) / 2:
        places = cells.factorize(use_na_sentinel=False)[0]
        return as_text(distinct, verbatim=verbatim).take(places).set_axis(cells.index)
    has_signs = any(
        isinstance(cell, str) and re.fullmatch(r"(?i)\s*(\++|pos\w*)\s*", cell) for cell in cells
    )

    def text(cell: object) -> str | None:
        if verbatim:
            return cell_text(cell).strip()
        words = "" if cell is None else tidied(cell_text(cell))
        bare = words.removeprefix("[").removesuffix("]")  # TCGA writes [Unknown] and '--
        is_blank = is_missing(bare, "annotations") or not bare.removeprefix("'").strip("-")
        return None if is_blank and not (words == "-" and has_signs) else words

    return pd.Series([text(cell) for cell in cells.astype(object)], cells.index, object)


def as_numbers(text: pd.Series, *, marks: str = ",") -> pd.Series:
    """NaN for whatever is not plainly a number, such as 1,200 where no other cell explains it.

    The `marks` may be taken to separate thousands by the size of the other numbers alone.
    """
    written = text.dropna().drop_duplicates()
    cells = written.astype(str).str.replace("−", "-").str.rstrip("% ").reset_index(drop=True)
    for mark in ",.":
        if _separates_thousands(mark, cells, by_size=mark in marks):
            in_doubt = cells.str.fullmatch(_THOUSANDS_OR_DECIMAL.pattern)
            cells = cells.mask(in_doubt, cells.str.replace(mark, ""))
    numerals = cells.str.fullmatch(_NUMERAL)
    if shows_decimal_comma(cells):
        cells = cells.mask(numerals, cells.str.replace(",", "."))
    plain = cells.where(numerals | cells.map(_ungrouped).notna(), "")
    return text.map(pd.Series(parse_cells(list(plain))[0][:, 0], written)).astype(float)


def _separates_thousands(mark: str, cells: pd.Series, *, by_size: bool) -> bool:
    """Whether the other cells show that 1,607 is over a thousand.

    1,200,000 does. So do 445 and 902, if no cell has another number of digits after the mark.
    """
    marked = cells[cells.str.contains(mark, regex=False)]
    if marked[marked.str.contains(rf"[{mark}]\d{{3}}[.,]")].map(_ungrouped).notna().any():
        return True
    if not by_size or marked.empty or not all(map(_THOUSANDS_OR_DECIMAL.fullmatch, marked)):
        return False
    whole = cells[cells.str.fullmatch(r"[-+]?\d+")].astype(float).abs()
    if len(whole) < 2 or whole.max() >= 1000:
        return False
    as_decimal = marked.str.replace(",", ".").astype(float).abs().median()
    return bool(whole.median() > as_decimal * np.sqrt(1000))  # midway on a log scale


def notes_on_thousands(name: str, text: pd.Series, numbers: pd.Series) -> list[str]:
    """Say so if a cell that could have been a decimal was read as thousands."""
    large = text[numbers.abs() >= 1000].astype(str)
    if cell := next(filter(_THOUSANDS_OR_DECIMAL.fullmatch, large), None):
        return [f"In '{name}', numbers such as '{cell}' were read as {re.sub('[,.]', '', cell)}."]
    return []


def holds_dates(text: pd.Series) -> bool:
    """Whether most cells are written like dates."""
    written = text.dropna().unique()
    return sum(_DATE.fullmatch(cell) is not None for cell in written) > len(written) / 2


def holds_times(cells: list[str]) -> bool:
    """Whether nearly all cells are dates, times of day or periods such as 2020-Q1."""
    some = [cell for cell in cells[:200] if cell]
    forms = _DATE, _CLOCK_OR_PERIOD, GENE_AS_DATE
    return sum(any(form.fullmatch(cell) for form in forms) for cell in some) > 0.8 * len(some)


def as_dates(text: pd.DataFrame) -> pd.DataFrame:
    """NaT for a mistyped date, such as 31/2/2020 or 3//2020.

    Raises InputError for words, or unless the cells show one order of day and month.
    """
    column_of = {cell: name for name, cells in text.items() for cell in cells.dropna().unique()}
    for cell, name in column_of.items():
        if not (cell[0].isdigit() or _DATE.fullmatch(cell)):
            raise InputError(f"'{name}' holds '{cell}', which is no date.")
    day_first = _days(list(column_of), "%d %m")
    month_first = _days(list(column_of), "%m %d")
    real_days = day_first.keys() | month_first.keys()
    readings = [each for each in (day_first, month_first) if each.keys() == real_days]
    if not readings or readings[0] != readings[-1]:
        cell = next(cell for cell in column_of if day_first.get(cell) != month_first.get(cell))
        raise InputError(
            f"The dates in '{column_of[cell]}', such as '{cell}', do not show whether the day or "
            "the month comes first in all of them. Write them as 2020-03-01."
        )
    return text.apply(lambda cells: pd.to_datetime(cells.map(readings[0])))


def _days(cells: list[str], order: str) -> dict[str, pd.Timestamp]:
    """The cells that are real days, if day and month come in that `order` where both are digits."""
    dates = filter(None, map(_DATE.fullmatch, cells))
    fields = pd.Series({d[0]: " ".join(re.findall(r"\d+|\b[^\W\d]{3}", d[1])) for d in dates})
    formats = f"{order} %Y", f"{order} %y", "%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y"
    readings = [pd.to_datetime(fields, format=each, errors="coerce") for each in formats]
    return reduce(pd.Series.fillna, readings).dropna().to_dict()


def as_categories(text: pd.Series) -> pd.Series:
    """Male and MALE are one category, under the commoner spelling. Aa and aa are two."""
    counts = text.value_counts()
    if all(re.fullmatch(r"(?i)(\w)/?\1", level) for level in counts.index):
        return text
    keys = {level: level.lower().rstrip(".") for level in counts.index}
    usual = {keys[level]: level for level in sorted(keys, key=lambda level: (counts[level], level))}
    return text.map({level: usual[key] for level, key in keys.items()})
