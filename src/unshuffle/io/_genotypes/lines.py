"""The rows of a text of genotypes, and a quick look at its first ones.

Every plain table passes the tests for these formats, so they share one look, by one separator.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import median_low, mode
from typing import NamedTuple
from weakref import WeakKeyDictionary

from unshuffle.data.column_names import TOTAL
from unshuffle.io._text import Record, Text

MOST_TITLES = 5  # rows above the first of a format
_TOP_LINES = 80
_FEWEST_LINES = 10
_TOP_CHARACTERS = 200_000
_BLANK = ' \t\r\n,;|"'
_COMMENT = re.compile(r"#(?:#|\s|$)|```")
_UNIT = re.compile(r"(?i)-?|[(\[]?(?:bp|nt|bases)[)\]]?")
_PLAIN_WORD = re.compile(r"(?![acgt]{2}$)[^\W\d]{2,}\W?")


class Top(NamedTuple):
    """The first rows that hold anything."""

    separator: str
    rows: list[Record]  # a spreadsheet's view: an empty cell keeps its place
    words: list[Record]  # a population geneticist's: any run of blanks ends a cell


_TOPS: WeakKeyDictionary[Text, Top] = WeakKeyDictionary()


def top_of(text: Text) -> Top:
    if text not in _TOPS:
        lines = list(_first_lines(text))
        separator = text.separator or _separator([line for _, line in lines])
        rows = [Record(_cells(line, separator), at, at + 1) for at, line in lines]
        words = [Record(_words(line, separator), at, at + 1) for at, line in lines]
        _TOPS[text] = Top(separator, rows, [record for record in words if record.cells])
    return _TOPS[text]


def usual_width(records: list[Record]) -> int:
    """The number of cells in the later rows, which are surely no titles."""
    later = records[len(records) // 2 :]
    return mode(len(record.cells) for record in later) if later else 0


def word_rows(text: Text, start: int = 0) -> Iterator[Record]:
    """The words of each line from `start` on, but for comments and remarks."""
    top = top_of(text)
    lines = islice(enumerate(text), start, None)
    records = (Record(_words(line, top.separator), at, at + 1) for at, line in lines)
    return without_remarks(records, usual_width(top.words))


def without_remarks(records: Iterable[Record], width: int) -> Iterator[Record]:
    return (record for record in records if any(record.cells) and not is_remark(record, width))


def is_remark(record: Record, width: int = 0) -> bool:
    """Whether this is a comment, a row of totals or units, or a sentence short of `width`."""
    first, *rest = record.cells[:100]
    if _COMMENT.match(first) or TOTAL.fullmatch(first):
        return True
    lacks_id = not first or len(record.cells) != width
    if lacks_id and all(map(_UNIT.fullmatch, record.cells)):
        return True
    if len(record.cells) == width and any(rest):
        return False
    words = " ".join([first, *rest]).split()
    n_plain = sum(bool(_PLAIN_WORD.fullmatch(word)) and not word.isupper() for word in words)
    return n_plain > 2 and n_plain >= len(words) / 2


def _first_lines(text: Text) -> Iterator[tuple[int, str]]:
    filled = ((at, line) for at, line in enumerate(text) if line.strip(_BLANK))
    n_characters = 0
    for count, (at, line) in enumerate(islice(filled, _TOP_LINES), 1):
        yield at, line
        n_characters += len(line)
        if n_characters > _TOP_CHARACTERS and count >= _FEWEST_LINES:
            return


def _separator(lines: list[str]) -> str:
    later = [line[:1000] for line in lines[len(lines) // 2 :]] or [""]
    return next((m for m in "\t;,|" if median_low(line.count(m) for line in later) > 1), " ")


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            return list(map(str.strip, cells))
    return line.split() if separator == " " else list(map(str.strip, line.split(separator)))


def _words(line: str, separator: str) -> list[str]:
    """A name may hold a space if something else separates the genotypes."""
    if '"' not in line and (separator == " " or (separator == "\t" and " " not in line)):
        return line.split()
    cells = list(filter(None, _cells(line, separator)))
    is_spaced = separator in " \t" and any(" " in cell for cell in cells[len(cells) // 2 :])
    return " ".join(cells).split() if is_spaced else cells
