"""From lines of delimited text to cells, and from cells to numbers."""

import csv
import re
from io import BytesIO
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS

MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", ".", "?", "-"]
_MISSING_IN_ANY_CASE = {word.lower() for word in MISSING}
_SEPARATORS = "\t;,| "
_HEAD_RECORDS = 200
_HEAD_CELLS = 100_000
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|TRUE|FALSE|True|False")
_MEANT_AS_NUMBER = r"[-+−(<>$€£]?\s?\d[\d.,' \xa0\u202f]*[%)]?"


class Record(NamedTuple):
    cells: list[str]  # stripped
    start: int  # its first line, from 0
    end: int  # the line after its last


class Head(NamedTuple):
    """The first records that hold anything."""

    separator: str
    records: list[Record]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING_IN_ANY_CASE


def read_head(lines: list[bytes]) -> Head:
    """Split the first lines by the separator that yields the most numbers."""
    heads = [Head(separator, _records(lines, separator)) for separator in _SEPARATORS]

    def numbers(head: Head) -> tuple[int, int]:
        last = [record.cells for record in head.records[-5:]]
        return sum(sum(map(is_number, cells)) for cells in last), sum(len(c) > 1 for c in last)

    return max(heads, key=numbers)


def _records(lines: list[bytes], separator: str) -> list[Record]:
    reader = csv.reader(
        (line.decode() + "\n" for line in lines), delimiter=separator, skipinitialspace=True
    )
    records, start, seen = [], 0, 0
    try:
        for cells in islice(reader, _HEAD_RECORDS):
            if any(stripped := [cell.strip() for cell in cells]):
                records.append(Record(stripped, start, reader.line_num))
            start, seen = reader.line_num, seen + len(cells)
            if seen > _HEAD_CELLS and len(records) > 10:
                break
    except csv.Error:  # one enormous cell: not the separator of this file
        return []
    return records


class Body:
    """The rows under a header, indexed by their line numbers, with columns numbered from 0."""

    def __init__(self, lines: list[bytes], head: Head, start: int, width: int, text: int) -> None:
        """Read `width` columns from line `start` on; the first `text` of them stay as written."""
        self._decimal = _decimal_mark(head, start, text)
        rows, longest = _data_rows(lines, start, head.separator, width)
        if not rows:
            raise InputError("there are no rows under the header.")
        if len(rows) * width > MAX_CELLS:
            raise InputError(f"{len(rows):,} × {width:,} cells is over the limit of {MAX_CELLS:,}.")
        self.cells = pd.read_csv(
            BytesIO(b"\n".join(rows.values())),
            sep=head.separator,
            skipinitialspace=True,
            decimal=self._decimal,
            names=range(longest),
            usecols=range(width),
            index_col=False,
            dtype=dict.fromkeys(range(text), str),
            keep_default_na=False,
            na_values=dict.fromkeys(range(text, width), MISSING),
            skip_blank_lines=False,
            low_memory=False,
        )
        self.cells.index = list(rows)

    def words(self, column: int) -> list[str]:
        return [cell.strip() for cell in self.cells[column].fillna("").astype(str)]

    def share_of_words(self, column: int) -> float:
        """How much of what the column holds was never meant as numbers."""
        if self.cells[column].dtype.kind in "biuf":
            return 0.0
        cells = [cell for cell in self.words(column) if not is_missing(cell)]
        words = sum(not (is_number(c) or re.fullmatch(_MEANT_AS_NUMBER, c)) for c in cells)
        return words / max(len(cells), 1)

    def numbers(self, columns: list[int], names: list[str], ids: list[str]) -> pd.DataFrame:
        """The `columns` as numbers; `names` heads every column and `ids` every row."""
        values = np.empty((len(columns), len(self.cells)))
        for row, column in enumerate(columns):
            cells = self.cells[column]
            plain = cells.dtype.kind in "biuf"
            values[row] = cells if plain else self._parsed(column, names[column], ids)
        header = pd.Index([names[column] for column in columns], dtype=str)
        return pd.DataFrame(values.T, pd.Index(ids, dtype=str), header, copy=False)

    def _parsed(self, column: int, name: str, ids: list[str]) -> list[float]:
        spellings = str.maketrans({"−": "-", "_": "x", ".": "x"} | {self._decimal: "."})
        numbers = []
        for line, row, word in zip(self.cells.index, ids, self.words(column), strict=True):
            spelt = {"true": "1", "false": "0"}.get(word.lower(), word.translate(spellings))
            try:
                numbers.append(np.nan if is_missing(word) else float(spelt))
            except ValueError:
                advice = (
                    "Save the numbers plainly, with one decimal mark and no thousands separators."
                    if re.fullmatch(_MEANT_AS_NUMBER, word)
                    else "Correct it, or leave the cell empty."
                )
                raise InputError(
                    f"line {line}, row '{row}', column '{name}': '{word}' is not a number. {advice}"
                ) from None
        return numbers


def _decimal_mark(head: Head, start: int, text: int) -> str:
    """The mark that the numbers use. Outside a semicolon file 2,450 could be either."""
    cells = [c for record in head.records if record.start >= start for c in record.cells[text:]]
    numbers = [cell for cell in cells if is_number(cell)]
    commas, dots = ([number for number in numbers if mark in number] for mark in ",.")

    def could_be_thousands(marked: list[str]) -> bool:
        return all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", number) for number in marked)

    if len(commas) > len(dots) and (head.separator == ";" or not could_be_thousands(commas)):
        return ","
    if head.separator == ";" and 0 < len(dots) < 0.9 * len(numbers) and could_be_thousands(dots):
        raise InputError(
            f"'{dots[0]}' could be a decimal or hold a thousands separator. Save the numbers "
            "without thousands separators, and with commas or tabs between the cells."
        )
    return "."


def _data_rows(
    lines: list[bytes], start: int, separator: str, width: int
) -> tuple[dict[int, bytes], int]:
    """The lines that hold data, by number, checked to have `width` cells; and the most cells."""
    rows, longest, mark = {}, width, separator.encode()
    for number, line in enumerate(lines[start:], start + 1):
        if not line.strip(mark + b' \t"'):
            continue
        count = line.count(mark) + 1
        if count != width or b'"' in line or separator == " ":
            if line.startswith((b"#", b"!")) and count < width:
                continue
            cells = _split(line, separator, number)
            count = len(cells)
            if count == 1 < width and " " in cells[0].strip() and number > len(lines) - 5:
                continue  # a note under the table
            if count < width or any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"line {number} has {count} cells, but the header calls for {width}."
                )
        rows[number], longest = line, max(longest, count)
    return rows, longest


def _split(line: bytes, separator: str, number: int) -> list[str]:
    try:
        cells = next(csv.reader([line.decode() + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise InputError(f"line {number} cannot be split into cells.") from None
    if cells[-1].endswith("\n"):
        raise InputError(f"line {number} opens a quotation mark and does not close it.")
    return cells
