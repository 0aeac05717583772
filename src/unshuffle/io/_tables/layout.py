"""How a plain table is laid out: its separator, the titles above it, and its header.

The steps are the same for every table. What a table holds decides only what counts as evidence.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, takewhile, zip_longest
from math import inf
from statistics import mode
from typing import NamedTuple

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATION_CELLS
from unshuffle.data.cells import is_missing, is_number
from unshuffle.data.column_names import names_genotypes, names_records, names_rows
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._stream import check_cells
from unshuffle.io._text import HEAD_RECORDS, Head, OpenQuoteError, Record, Text

Rows = list[list[str]]
_UNIT = re.compile(r"(?!NA$)[^\d\s+−-]\D{0,14}\d?[)\]]?|-")
_YEAR = re.compile(r"(?:19|20)\d\d")
_RESIDUES = re.compile(r"[A-Z*.-]{16,}|[ACGTUN]{4,}|[acgtun]{6,}")


class Layout(NamedTuple):
    head: Head
    names: list[str]  # one for each column; all empty without a header
    start: int  # the line on which the rows start
    has_header: bool = True


class Content(NamedTuple):
    """The evidence that one sort of table gives."""

    merit: Callable[[Head], tuple[float, ...]]  # of a separator
    first_row: Callable[[list[Record]], Record]  # under any titles
    is_header: Callable[[list[str], Rows], bool]  # of that row, given those below it

    def head(self, heads: list[Head]) -> Head:
        """The one whose separator fits best."""
        return max(heads, key=self.merit)


def find_layout(heads: list[Head], content: Content) -> Layout:
    head = content.head(heads)
    if len(head.records) < (1 if content is CODES else 2):
        raise InputError("there is no table here: it takes a header and rows.")
    first = content.first_row(head.records)
    below = [record for record in head.records if record.start >= first.end]
    rows = [record.cells for record in below]
    names = list(first.cells)
    if not content.is_header(names, rows):
        return Layout(head, [""] * len(names), first.start, has_header=False)
    if lacks_corner(names, rows):
        # GenAlEx leaves out the name of the last allele instead.
        names.insert(len(names) if content is CODES and names_genotypes(names[0]) else 0, "")
    used = used_width(head.records)
    while len(names) > used and not names[-1]:
        names.pop()
    has_units = content is WORDS and rows and _gives_units(rows[0], rows[1:])
    return Layout(head, names, below[0].end if has_units else first.end)


def later(records: list[Record]) -> list[Record]:
    """Those that are surely rows of the table, and no titles."""
    return records[len(records) // 2 :]


def used_width(records: list[Record]) -> int:
    return max((len(record.unpadded) for record in later(records)), default=0)


def lacks_corner(names: list[str], rows: Rows) -> bool:
    """Whether the header is one cell short, as R writes it."""
    width = mode([len(row) for row in rows] or [0])
    return width == len(names) + 1 and any(row[-1] for row in rows if len(row) == width)


def all_rows(text: Text) -> Rows:
    """Every row of a table of words, titles included."""
    head = WORDS.head(text.heads())
    rows = []
    width = 0
    for cells, line, _ in head.all_records():
        if any("\n" in cell and cell.count(head.separator) >= max(2, width - 1) for cell in cells):
            raise OpenQuoteError(line + 1)  # a whole row is inside one cell
        rows.append(cells)
        width = max(width, len(cells))
        check_cells(len(rows), width, MAX_ANNOTATION_CELLS)
    return rows


def transposed(rows: Rows) -> Rows:
    """The columns, padded to one length."""
    return [list(column) for column in zip_longest(*rows, fillvalue="")]


def titles(names: list[str]) -> list[str]:
    """A name of its own for every column."""
    return [
        f"{name} (column {column + 1})"
        if name and name in names[:column]
        else name or f"column {column + 1}"
        for column, name in enumerate(names)
    ]


def _most_numbers(head: Head) -> tuple[float, ...]:
    """The numbers that the lines above them could head; then all numbers; then the lines split.

    So the semicolons of a long list in one cell do not outvote the header. A line with a tab
    inside a cell heads nothing.
    """
    last = [record.cells[:2000] for record in head.records[-5:]]
    counts = [sum(map(is_number, cells)) for cells in last]
    above = takewhile(lambda record: not any(map(is_number, record.cells)), head.records)
    widths = (1 if "\t" in "".join(record.cells) else len(record.cells) for record in above)
    headed = max(widths, default=inf)
    return sum(min(count, headed) for count in counts), sum(counts), sum(len(c) > 1 for c in last)


def _regularity(head: Head) -> tuple[float, float]:
    """Whether most lines split into one number of cells; then whether nearly all split."""
    split = Counter(len(record.cells) for record in head.records if len(record.cells) > 1)
    lines = max(len(head.records), 1)
    return min(0.6, max(split.values(), default=0) / lines), split.total() > 0.7 * lines


def separator_in_prose(text: Text, is_heading: Callable[[str], bool]) -> str | None:
    """None if the marks in the lines are only punctuation, which a space follows."""
    merits = {}
    for mark in text.separator or "\t;,|":
        rows = [row for row in islice(csv.reader(text, delimiter=mark), HEAD_RECORDS) if any(row)]
        first = rows[0] if rows else []
        headed = len(first) > 1 and all(len(name.split()) <= 1 for name in first)
        headed &= any(names_records(name) or is_heading(name) for name in first if name.strip())
        split = Counter(len(r) for r in rows if r[1:] and (mark == "\t" or r[1][:1] != " "))
        regular = max(split.values(), default=0) / max(len(rows), 1)
        if headed or regular >= (0.8 if len(rows) > 20 else 0.6):
            merits[mark] = headed, round(regular, 1)
    return max(merits, key=merits.__getitem__, default=None)


def _first_full_row(records: list[Record]) -> Record:
    """The first that fills most columns, unless it only gives the conditions of those below."""
    width = mode(len(record.cells) for record in later(records))
    filled = {place for record in later(records) for place, cell in enumerate(record.cells) if cell}
    needed = max(min(2, len(filled) - 1), 0.6 * min(len(filled), width))

    def is_full(record: Record) -> bool:
        corner, *rest = record.cells
        is_remark = corner.startswith("!") or len(rest) + 1 < max(filled) + corner.startswith("#")
        return 1 + sum(map(bool, rest)) >= needed and not is_remark

    full = filter(is_full, records)
    first = next(full, records[0])
    if header := _header_under_bands(first, records):
        return header
    second = next(full, first)
    names = [cell for cell in second.cells[1:] if cell]
    are_ids = len(set(names)) == len(names) > 2 and sum(map(is_number, names)) < len(names) / 2
    return second if are_ids and len(set(first.cells[1:]) - {""}) < len(names) else first


def _header_under_bands(first: Record, records: list[Record]) -> Record | None:
    """MS-DIAL describes the samples in rows above the header, which leave its start empty."""
    if any(first.cells[:3]):
        return None
    header = next((r for r in records if r.start > first.start and any(r.cells[:3])), first)
    is_worded = all(header.cells[:3]) and not any(map(is_number, header.cells[:3]))
    heads_numbers = not is_number(header.unpadded[-1]) and is_number(records[-1].unpadded[-1])
    return header if is_worded and heads_numbers else None


def _first_row_of_words(records: list[Record]) -> Record:
    """The first full row, or the next if that is only a band of headings over groups of columns."""
    first = _first_full_row(records)
    below = [record for record in records if record.start >= first.end]
    if not below:
        raise InputError("there are no rows under the header.")
    cells, *rows = [record.cells for record in below]
    if "" not in first.cells[1:-1] or not all(cells) or any(map(is_number, cells)):
        return first
    named = [column for column, cell in enumerate(cells) if not is_missing(cell)]
    heads_numbers = any(_are_numbers(_filled(rows, column)) for column in named)
    return below[0] if heads_numbers or any(map(names_records, cells)) else first


def _first_row_of_codes(records: list[Record]) -> Record:
    rows = rows_of_codes(records)
    # GenAlEx has two lines of counts and titles above its header.
    return next((row for row in rows[:3] if names_genotypes(row.cells[0])), rows[0])


def rows_of_codes(records: list[Record]) -> list[Record]:
    """A row may be nearly all gaps, so only remarks and lone cells are titles."""
    fewest = min(used_width(records), 2)
    rows = [record for record in records if not re.match(r"#(\s|$)", record.cells[0])]
    return [row for row in rows if len(row.unpadded) >= fewest] or later(records)


def _heads_numbers(cells: list[str], rows: Rows) -> bool:
    """Tell a header, which may name samples by numbers, from a first row of values."""
    corner, *rest = cells
    if lacks_corner(cells, rows):
        return True
    values = [cell for cell in rest if not is_missing(cell)]
    words = [cell for cell in values if not is_number(cell)]
    if len(words) > 1 or len(words) == len(values) or any(map(names_rows, [corner, *words])):
        return bool(rest) or not is_number(corner)
    if is_number(corner):
        return counts_rows(cells)
    # Numbers that name samples are whole and distinct, and rise or are of one length.
    whole = len(set(values)) == len(values) and all(value.isdecimal() for value in values)
    if not whole or not corner:
        return whole
    rising = values == sorted(values, key=int)
    even = len(set(map(len, values))) == 1 and not re.search(r"\d", corner)
    return len(values) > 3 and (rising or even)


def _heads_words(cells: list[str], rows: Rows) -> bool:
    """A first row that resembles the others is one of them."""
    alike = False
    for column, cell in enumerate(cells):
        if is_missing(cell) or not (others := _filled(rows, column)):
            continue
        if not _are_numbers(others):
            alike |= _shape(cell) in map(_shape, others) and not names_records(cell)
        elif is_number(cell):
            alike |= not _YEAR.fullmatch(cell)
        else:
            return True
    return not alike or lacks_corner(cells, rows)


def _heads_codes(cells: list[str], rows: Rows) -> bool:
    codes = {cell.upper() for row in rows for cell in row[1:] or row} | {"N"}
    words = [c for c in cells if not (is_number(c) or is_missing(c) or c.upper() in codes)]
    numbered = counts_rows(cells[1:]) and (len(cells) > 3 or not cells[0])
    return names_genotypes(cells[0]) or numbered or len(words) > sum(map(bool, cells)) / 2


def _gives_units(cells: list[str], rows: Rows) -> bool:
    return not all(cells) and all(
        _are_numbers(_filled(rows, column)) and _UNIT.fullmatch(cell)
        for column, cell in enumerate(cells)
        if cell
    )


def _filled(rows: Rows, column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and not is_missing(row[column])]


def _are_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > 0.8 * len(cells)


def _shape(cell: str) -> str:
    """The same for doc1 and doc22, and for any two sequences."""
    return "" if _RESIDUES.fullmatch(cell) else re.sub(r"\d+", "0", cell)


NUMBERS = Content(_most_numbers, _first_full_row, _heads_numbers)
WORDS = Content(_regularity, _first_row_of_words, _heads_words)
CODES = Content(_regularity, _first_row_of_codes, _heads_codes)
