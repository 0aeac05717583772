"""The first records of a text, and the separator that they show."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from unshuffle.data.cell_words import is_number
from unshuffle.io._text._lines import Text

SEPARATORS = "\t;,| "
_HEAD_RECORDS = 200
_HEAD_CELLS = 50_000


class Record(NamedTuple):
    cells: list[str]  # stripped
    start: int  # its first line, from 0
    end: int  # the line after its last

    @property
    def unpadded(self) -> list[str]:
        """The cells up to the last that holds anything."""
        return self.cells[: 1 + max(place for place, cell in enumerate(self.cells) if cell)]


class Head(NamedTuple):
    """The first records that hold anything."""

    separator: str
    records: list[Record]


def records(text: Text, separator: str, start: int = 0) -> Iterator[Record]:
    """The records that hold anything, from line `start` on. May raise csv.Error."""
    lines = (line for number, line in enumerate(text) if number >= start)
    reader, first = csv.reader(lines, delimiter=separator, skipinitialspace=True), start
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            yield Record(stripped, first, start + reader.line_num)
        first = start + reader.line_num


def read_head(text: Text, start: int = 0) -> Head:
    """Split the first lines from `start` on by the separator that yields the most numbers."""

    def numbers(head: Head) -> tuple[int, int]:
        last = [record.cells[:2000] for record in head.records[-5:]]
        return sum(sum(map(is_number, cells)) for cells in last), sum(len(c) > 1 for c in last)

    return max((_head(text, mark, start) for mark in text.separator or SEPARATORS), key=numbers)


def _head(text: Text, separator: str, start: int) -> Head:
    found, seen = [], 0
    try:
        for record in records(text, separator, start):
            found.append(record)
            seen += len(record.cells)
            if len(found) == _HEAD_RECORDS or (seen > _HEAD_CELLS and len(found) > 10):
                break
    except csv.Error:  # one enormous cell: not the separator of this file, or a quote left open
        pass
    return Head(separator, found)


def as_grid(rows: list[list[str]]) -> pd.DataFrame:
    """Rows of cells, padded to one length."""
    width = max(map(len, rows), default=0)
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows])
