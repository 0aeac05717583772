"""Tables of codes: 0/1 calls, alleles or letters, with gaps. Cells are symbols, not amounts."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle.data.cells import is_missing, is_number
from unshuffle.data.codes import SURELY_IDS, loci_only
from unshuffle.data.column_names import FEATURE_WORDS, names_genotypes, names_individuals
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids, numbered
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._reader import Request, checked, oriented
from unshuffle.io._stream import check_cells
from unshuffle.io._tables.ids import orientation
from unshuffle.io._tables.layout import CODES, find_layout, later, rows_of_codes, used_width
from unshuffle.io._tables.short_cells import distinct_cells
from unshuffle.io._text import Head, Record, Text

_LOCUS = re.compile(
    rf"(?i)^(?:{FEATURE_WORDS}|loc(?:us)?|band|l(?=\d)|rs(?=\d))|\d_?[ab]$|\.fasta$"
)
_CALLS = re.compile(r"(?i)[012ACGTN?.*-]{2,}")
_NUMBER = re.compile(r"[1-9]\d{0,3}")  # too short to be taken for a string of calls
_BIT_ROW = re.compile(r'(?:[^\s,;]+[\s,;]+)?"?([01N?*-]{3,})"?')
_BITS = {"0": 0.0, "1": 1.0} | dict.fromkeys("Nn?*-.", np.nan)
_LOOKED_AT = 50  # columns, for the ids
_BLOCK_CELLS = 100_000

RowFilter = Callable[[Iterable[Record], int], Iterable[Record]]  # of the rows and their width


class Grid(NamedTuple):
    """A table that holds each distinct text once."""

    names: list[str]  # all empty without a header
    cells: Ints  # places in `texts`
    texts: list[str]
    has_ids: bool = False  # for certain

    def column(self, column: int) -> list[str]:
        return [self.texts[place] for place in self.cells[:, column].tolist()]


def read_codes(heads: list[Head], request: Request) -> Dataset:
    """Each cell as a place among the Dataset's `codes`."""
    grid = read_grid(heads)
    has_header = any(grid.names)
    column = id_column(grid)
    cells = grid.cells if column is None else np.delete(grid.cells, column, 1)
    ids = numbered(len(cells)) if column is None else grid.column(column)
    names = [name for place, name in enumerate(grid.names) if place != column]
    if column is None:
        side = request.side("rows", "the table has no column of ids")
    elif not has_header or _are_row_numbers(ids) or names_individuals(grid.names[column]):
        side = request.side("rows", "each has its id")
    elif named_like_loci(names):
        side = request.side("rows", "the columns are named like loci")
    else:
        side = orientation(grid.names[column], ids, grid.names, request)
    names = names if has_header else numbered(len(names))
    if side.samples_in == "rows":
        dataset = Dataset(cells, as_ids(ids), as_ids(names), codes=grid.texts)
    else:
        dataset = Dataset(cells.T, as_ids(names), as_ids(ids), codes=grid.texts)
    return checked(loci_only(dataset, request.named, has_header=has_header), side)


def named_like_loci(names: list[str]) -> bool:
    return sum(bool(_LOCUS.search(name)) for name in names) > len(names) / 2


def holds_bit_strings(text: Text) -> bool:
    """Whether each row of a 0/1 matrix is one word, such as 0110N1, perhaps after an id."""
    lines = filter(None, (line.strip() for line in text if not line.startswith("#")))
    words = []
    for line in islice(lines, 1, 50):  # the first may be a heading
        if not (row := _BIT_ROW.fullmatch(line)):
            return False
        words.append(row[1])
    could_be_numbers = all(re.fullmatch(r"-?1[01]{1,3}", word) for word in words)
    return len(set(map(len, words))) == 1 and not could_be_numbers


def read_bit_strings(heads: list[Head], request: Request) -> Dataset:
    grid = read_grid(heads)
    cells = grid.cells[:, 1:] if grid.has_ids else grid.cells
    if odd := {grid.texts[place] for place in pd.unique(cells.ravel())} - _BITS.keys():
        raise InputError(f"the rows are strings of 0s and 1s, but one holds '{min(odd)}'.")
    values = np.array([_BITS.get(text, np.nan) for text in grid.texts])[cells]
    side = request.side("rows", "each is a string of 0s and 1s")
    return oriented(values, grid.column(0) if grid.has_ids else None, None, side)


def read_grid(heads: list[Head], keep: RowFilter | None = None) -> Grid:
    head = CODES.head(heads)
    used = used_width(head.records)
    if 0 < used <= 2 and _are_strings([record.cells[:used] for record in later(head.records)]):
        return _spelt_out(head, used)
    _, names, start, has_header = find_layout([head], CODES)
    if not has_header:  # then the first row may be the one of the wrong length
        rows = [record for record in head.records if record.start >= start]
        is_padded = len(rows) > 5 and all(len(record.unpadded) <= used for record in rows)
        names = [""] * (used if is_padded else mode(len(r.cells) for r in later(rows) + rows))
    if keep:
        return grid_of(keep(head.all_records(start), len(names)), names, head.text.most_lines)
    cells = _Cells(names, head.text.most_lines)
    start += cells.add_lines(islice(head.text, start, None), head.separator)
    cells.add_records(head.all_records(start))
    return cells.grid()


def _are_strings(rows: list[list[str]]) -> bool:
    lasts = [row[-1] for row in rows]
    if len(rows[-1]) == 2 and (all(map(_NUMBER.fullmatch, lasts)) or max(map(len, lasts)) <= 2):
        return False
    return sum(bool(_CALLS.fullmatch(last)) for last in lasts) >= len(lasts) / 2


def _spelt_out(head: Head, used: int) -> Grid:
    """A column for each character of the strings in the last of the `used` columns."""
    rows = rows_of_codes(head.records)
    length = mode(len(row.cells[:used][-1]) for row in later(head.records) + rows)
    calls = re.compile(r"^(?i:[012ACGTN?.*-]+)$|^[01]|[01]{2}")
    first = next((row for row in rows if calls.search(row.cells[:used][-1])), rows[0])
    spelt = (
        row._replace(cells=[*row.cells[: used - 1], *row.cells[:used][-1]])
        for row in head.all_records(first.start)
    )
    grid = grid_of(spelt, [""] * (used - 1 + length), head.text.most_lines)
    return grid._replace(has_ids=used == 2)


def grid_of(records: Iterable[Record], names: list[str], most_rows: int) -> Grid:
    cells = _Cells(names, most_rows)
    cells.add_records(records)
    return cells.grid()


class _Cells:
    """A Grid that is being filled."""

    def __init__(self, names: list[str], most_rows: int) -> None:
        check_cells(most_rows, len(names))
        self._names = names
        self._places: dict[str, int] = defaultdict(count().__next__)
        self._cells = array("i")

    def add_lines(self, lines: Iterator[str], mark: str) -> int:
        """Take blocks of lines for as long as they are regular; return the number of lines."""
        width = len(self._names)
        taken = 0
        np.empty(31 * 2**20, np.uint8)  # once this is freed, glibc reuses the memory of each block
        while block := list(islice(lines, 1 + _BLOCK_CELLS // width)):
            if not (found := distinct_cells(block, mark, width)):
                break
            cells, texts = found
            if "" in texts and not np.array([*map(bool, texts)])[cells].any(axis=1).all():
                break  # an empty row is no record
            places = np.array([*map(self._places.__getitem__, texts)], np.int32)
            self._cells.frombytes(places[cells].tobytes())
            taken += len(block)
        return taken

    def add_records(self, records: Iterable[Record]) -> None:
        width = len(self._names)
        for row, line, _ in records:
            if len(row) < width or any(row[width:]):
                fault = "missing" if len(row) < width else "one too many"
                raise InputError(
                    f"row {len(self._cells) // width + 1} (line {line + 1}) has {len(row)} columns "
                    f"and the others {width}, so column {min(len(row), width) + 1} is {fault}."
                )
            self._cells.extend(map(self._places.__getitem__, row[:width]))

    def grid(self) -> Grid:
        if not self._cells:
            raise InputError("there are no rows under the header.")
        cells = np.frombuffer(self._cells, np.int32).reshape(-1, len(self._names))
        return Grid(self._names, cells, list(self._places))


def _are_row_numbers(cells: list[str]) -> bool:
    return len(cells) > 3 and counts_rows(cells[:50])


def _all_differ(places: Ints) -> bool:
    return all(len(pd.unique(some)) == len(some) for some in (places[:1000], places))


def id_column(grid: Grid) -> int | None:
    """One whose cells all differ: by its heading, or else the first if it cannot be a locus."""
    names, cells, texts, has_ids = grid
    if len(names) == 1:
        return None
    first_columns = enumerate(cells.T[:_LOOKED_AT])
    distinct = [column for column, places in first_columns if _all_differ(places)]
    for column in distinct:
        if names_genotypes(names[column]):
            return column
    like_the_next = names[0] and re.sub(r"\d", "", names[0]) == re.sub(r"\d", "", names[1])
    if 0 not in distinct or like_the_next:
        return None
    firsts = grid.column(0)
    if has_ids or len(cells) >= SURELY_IDS or _are_row_numbers(firsts):
        return 0
    codes = {texts[place].upper() for place in np.unique(cells[:, 1:])} | {"N"}
    words = [t for t in firsts if not (is_number(t) or is_missing(t) or t.upper() in codes)]
    return 0 if len(words) > len(firsts) / 2 else None
