"""Reading the rows of a delimited text quickly, a block at a time.

The value cells of a block go to pandas as one long column. That is faster than a table, and costs
no more when there are half a million columns.
"""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from threading import Lock

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._runtime.parallel import parallel_map
from unshuffle.data.cells import (
    NO_NUMBER,
    Unparsed,
    decimal_mark,
    is_missing,
    is_number,
    parse_cells,
)
from unshuffle.data.column_names import hints_at_features
from unshuffle.io._reader import Request
from unshuffle.io._stream import check_cells
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Layout, Rows
from unshuffle.io._text import OpenQuoteError

Lines = Iterator[tuple[int, str]]  # each with its number

_HIDDEN = "\x1f"  # stands for a separator inside quotation marks
_UNUSED = "\x1e"
_BLOCK_CELLS = 250_000
_MOST_THREADS = 6
_EDGE = 64  # text columns this near either end are cut off before the numbers are parsed
MISSING = [case(word) for word in NO_NUMBER for case in (str, str.lower, str.upper)]


def read_body(layout: Layout, verbatim: Collection[int], request: Request) -> Body:
    """Read the rows of a table. The `verbatim` columns also stay as they are written."""
    text, mark, records = layout.head
    width = len(layout.names)
    most_rows = text.most_lines - layout.start
    check_cells(most_rows - 2, width, MAX_CELLS)  # the last lines may be empty
    seen = [record.cells for record in records if record.start >= layout.start]
    lead, trail = _edges({*verbatim, *_worded(seen[-5:], width)}, width)
    after_ids = 0 if request.kind == "mixed" else 1
    shown = [cell for row in seen for cell in row[lead : width - trail] or row[after_ids:]]
    decimal = decimal_mark(shown, mark)
    most_lacking = 0 if request.kind else width - _fewest_cells(seen, layout.names)
    values = np.empty((most_rows, width))
    middle = values[:, lead : width - trail]
    lines: list[int] = []
    edges: Rows = []
    has_middle = lead + trail < width

    def middles() -> Iterator[str]:
        for number, row in _rows(
            layout, islice(enumerate(text, 1), layout.start, None), most_lacking
        ):
            *left, rest = row.split(mark, lead)
            rest, *right = rest.rsplit(mark, trail)
            lines.append(number)
            edges.append(left + right if has_middle else row.split(mark))
            yield rest

    waiting = middles()
    turn = Lock()

    def work(_: int) -> list[Unparsed]:
        """Take turns at cutting lines, so that one thread does that while the others parse."""
        found: list[Unparsed] = []
        while True:
            with turn:
                first = len(lines)
                block = list(islice(waiting, 1 + _BLOCK_CELLS // width))
            if not block:
                return found
            target = middle[first : first + len(block)]
            if has_middle and (some := _parse(mark.join([*block, ""]), mark, decimal, target)):
                found.append(some._replace(rows=some.rows + first, columns=some.columns + lead))

    # Once this is freed, glibc reuses the memory of each block. Without it, reading takes a third
    # longer.
    np.empty(31 * 2**20, np.uint8)
    threads = range(min(_MOST_THREADS, 1 + values.size // _BLOCK_CELLS))
    unparsed = list(chain.from_iterable(parallel_map(work, threads, request.n_jobs)))
    if not lines:
        raise InputError("there are no rows under the header.")
    edge_columns = [*range(lead), *range(width - trail, width)]
    written = {
        column: [cell.replace(_HIDDEN, mark) for cell in cells]
        for column, cells in zip(edge_columns, zip(*edges, strict=True), strict=True)
    }
    return Body(values[: len(lines)], written, lines, unparsed, decimal, request.missing)


def cells_in_blocks(layout: Layout, numbered: Lines) -> Iterator[tuple[Sequence[int], list[str]]]:
    """The numbers of some of those lines at a time, and their cells laid end to end."""
    mark = layout.head.separator
    seen = [record.cells for record in layout.head.records if record.start >= layout.start]
    rows = _rows(layout, numbered, len(layout.names) - _fewest_cells(seen, layout.names))
    while block := list(islice(rows, 1 + _BLOCK_CELLS // len(layout.names))):
        lines, texts = zip(*block, strict=True)
        joined = mark.join(texts)
        cells = joined.split(mark)
        yield lines, [cell.replace(_HIDDEN, mark) for cell in cells] if _HIDDEN in joined else cells


def read_column(cells: list[str], lines: Sequence[int], decimal: str, request: Request) -> Body:
    values = np.empty((len(cells), 1))
    unparsed = _parse(_HIDDEN.join([*cells, ""]), _HIDDEN, decimal, values)
    return Body(values, {}, lines, [unparsed] if unparsed else [], decimal, request.missing)


def _worded(rows: Rows, width: int) -> set[int]:
    near_edges = {*range(min(_EDGE, width)), *range(max(0, width - _EDGE), width)}
    cells = ((column, row[column]) for column in near_edges for row in rows if column < len(row))
    return {column for column, cell in cells if not (is_number(cell) or is_missing(cell))}


def _fewest_cells(rows: Rows, names: list[str]) -> int:
    """How short a row may be: some programs leave off the empty cells that would end it.

    It may lack only descriptions. Among measurements, nothing shows which cell was lost.
    """
    width = len(names)
    if sum(1 < len(row) < width for row in rows) < 2 or not all(row[-1] for row in rows):
        return width
    worded = _worded(rows, width)
    while width > 2 and (width - 1 in worded or hints_at_features(names[width - 1])):
        width -= 1
    return width


def _edges(columns: set[int], width: int) -> tuple[int, int]:
    """How many columns at the left and at the right take in all of `columns`."""
    lead = 1 + max((column for column in columns if 2 * column < width), default=-1)
    return lead, width - min((column for column in columns if 2 * column >= width), default=width)


def _parse(cells: str, mark: str, decimal: str, target: Floats) -> Unparsed | None:
    """Fill `target`: by pandas if the cells are all plain numbers, and else one by one."""
    if "\0" not in cells and _UNUSED not in cells:
        column = pd.read_csv(
            BytesIO(cells.encode()),
            sep=_UNUSED,
            lineterminator=mark,
            quoting=csv.QUOTE_NONE,
            decimal=_HIDDEN if decimal == mark else decimal,
            names=[0],
            keep_default_na=False,
            na_values=MISSING,
            skip_blank_lines=False,
            low_memory=False,
        )[0]
        if column.dtype.kind in "iuf" and len(column) == target.size:
            target[:] = column.to_numpy().reshape(target.shape)
            return None
    split = [cell.replace(_HIDDEN, mark) for cell in cells.split(mark)[:-1]]
    target[:], unparsed = parse_cells(split, target.shape[1], decimal)
    return unparsed


def _rows(layout: Layout, numbered: Lines, most_lacking: int) -> Lines:
    """The lines that hold data, by number, each with a cell for every name and without quotes.

    A row that lacks up to `most_lacking` cells is padded.
    """
    mark = layout.head.separator
    width = len(layout.names)
    blank = mark + ' \t\n"'
    footnote = None
    for number, line in numbered:
        if line[0] in blank and not line.strip(blank):
            continue
        if line.startswith(("#", "!")) and line.count(mark) + 1 < width:
            continue
        row = _unquoted(line, numbered, mark, width, number) if '"' in line else line
        row = row.removesuffix("\n")
        if mark == " " and (row.startswith(" ") or "  " in row):
            row = re.sub(" +", " ", row).lstrip(" ")
        count = row.count(mark) + 1
        if count > width and not row.split(mark, width)[-1].strip(mark + " \t"):
            row = row.rsplit(mark, count - width)[0]
            count = width
        if 0 <= width - count <= most_lacking and not footnote:
            yield number, row + mark * (width - count)
            continue
        footnote = footnote or InputError(
            f"line {number} has {count} cells, but the header calls for {width}."
        )
        # A sentence under the table is no fault, nor is a rule or Markdown's fence.
        if count > 1 or (" " not in row.strip() and any(map(str.isalnum, row))):
            raise footnote


def _unquoted(line: str, later: Lines, mark: str, width: int, number: int) -> str:
    """Take the quotation marks out of a row, which may go on in `later` lines."""
    cut = line.find(mark, line.rfind('"'))
    closed = cut >= 0 and line.count('"', 0, cut) % 2 == 0
    quoted, rest = (line[:cut], line[cut:]) if closed else (line, "")
    if closed and quoted[0] == quoted[-1] == '"' and quoted.count('"') == 2:
        return quoted[1:-1].replace(mark, _HIDDEN) + rest  # an id, as R writes it
    source = chain([quoted], (more for _, more in later))
    with suppress(csv.Error):
        cells = next(csv.reader(source, delimiter=mark, skipinitialspace=True))
        if not any("\n" in cell and cell.count(mark) >= width - 1 for cell in cells):
            return mark.join(c.replace(mark, _HIDDEN).replace("\n", " ") for c in cells) + rest
    raise OpenQuoteError(number)
