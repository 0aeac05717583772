"""Reading the rows of a delimited text quickly, a block at a time.

The value cells of a block go to pandas as one long column. That is faster than a table, and costs
no more when there are half a million columns.
"""

import csv
import re
from collections.abc import Collection, Iterator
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
from unshuffle.data.cell_words import MISSING, Strays, is_missing, is_number, parse_cells
from unshuffle.io._text._body import Body
from unshuffle.io._text._head import Head
from unshuffle.io._text._lines import Text

_HIDDEN = "\x1f"  # stands for a separator inside quotation marks
_UNUSED = "\x1e"
_BLOCK_CELLS = 250_000
_MOST_THREADS = 6
_EDGE = 64  # text columns this near either end are cut off before the numbers are parsed


def read_body(
    text: Text,
    head: Head,
    start: int,
    width: int,
    verbatim: Collection[int],
    n_jobs: int | None,
    missing: Collection[str] = (),
) -> Body:
    """Read `width` columns from line `start` on; the `verbatim` ones stay as they are written."""
    if (most_rows := text.most_lines - start) * width > MAX_CELLS + 2 * width:
        raise InputError(f"{most_rows:,} × {width:,} cells is over the limit of {MAX_CELLS:,}.")
    mark, seen = head.separator, [r.cells for r in head.records if r.start >= start]
    lead, trail = _edges({*verbatim, *_wordy(seen[-5:], width)}, width)
    decimal = _decimal_mark(
        [cell for row in seen for cell in row[lead : width - trail] or row[1:]], mark
    )
    values = np.empty((most_rows, width))
    edge_columns = [*range(lead), *range(width - trail, width)]
    lines: list[int] = []
    edges: list[list[str]] = []

    def middles() -> Iterator[str]:
        for number, row in _rows(text, start, mark, width):
            *left, middle = row.split(mark, lead)
            middle, *right = middle.rsplit(mark, trail)
            lines.append(number)
            edges.append(row.split(mark) if len(edge_columns) == width else left + right)
            yield middle

    def blocks(rows: Iterator[str]) -> Iterator[tuple[int, str, int]]:
        while block := list(islice(rows, 1 + _BLOCK_CELLS // width)):
            yield len(lines) - len(block), mark.join([*block, ""]), len(block)

    waiting, turn = blocks(middles()), Lock()

    def work(_: int) -> list[Strays]:
        """Take turns at cutting lines, so that one thread does that while the others parse."""
        found: list[Strays] = []
        while True:
            with turn:
                block = next(waiting, None)
            if block is None:
                return found
            if len(edge_columns) < width and (
                some := _parse_block(values[:, lead : width - trail], mark, decimal, block)
            ):
                found.append(some._replace(columns=some.columns + lead))

    # Once a block this large has been freed, glibc reuses smaller ones: a third less time.
    np.empty(31 * 2**20, np.uint8)
    threads = range(min(_MOST_THREADS, 1 + values.size // _BLOCK_CELLS))
    strays = list(chain.from_iterable(parallel_map(work, threads, n_jobs)))
    if not lines:
        raise InputError("there are no rows under the header.")
    written = {
        column: [cell.replace(_HIDDEN, mark) for cell in cells]
        for column, cells in zip(edge_columns, zip(*edges, strict=True), strict=True)
    }
    return Body(values[: len(lines)], written, lines, strays, decimal, missing)


def _wordy(rows: list[list[str]], width: int) -> set[int]:
    near_edges = {*range(min(_EDGE, width)), *range(max(0, width - _EDGE), width)}
    return {
        column
        for column in near_edges
        for row in rows
        if column < len(row) and not is_number(row[column]) and not is_missing(row[column])
    }


def _edges(columns: set[int], width: int) -> tuple[int, int]:
    """How many columns at the left and at the right take in all of `columns`."""
    lead = 1 + max((column for column in columns if 2 * column < width), default=-1)
    return lead, width - min((column for column in columns if 2 * column >= width), default=width)


def _parse_block(
    values: Floats, mark: str, decimal: str, block: tuple[int, str, int]
) -> Strays | None:
    first, cells, count = block
    target = values[first : first + count]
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
    target[:], strays = parse_cells(split, target.shape[1], decimal)
    return strays._replace(rows=strays.rows + first)


def _decimal_mark(cells: list[str], separator: str) -> str:
    """The mark that the numbers use. Outside a semicolon file 2,450 could be either."""
    if separator != ";" and "," not in "".join(cells):
        return "."
    numbers = [cell for cell in cells[:200_000] if is_number(cell)]
    commas, dots = ([number for number in numbers if mark in number] for mark in ",.")

    def could_be_thousands(marked: list[str]) -> bool:
        return all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", number) for number in marked)

    if len(commas) > len(dots) and (separator == ";" or not could_be_thousands(commas)):
        return ","
    if separator == ";" and 0 < len(dots) < 0.9 * len(numbers) and could_be_thousands(dots):
        raise InputError(
            f"'{dots[0]}' could be a decimal or hold a thousands separator. Save the numbers "
            "without thousands separators, and with commas or tabs between the cells."
        )
    return "," if separator == ";" and not dots else "."


def _rows(text: Text, start: int, mark: str, width: int) -> Iterator[tuple[int, str]]:
    """The lines that hold data, by number, as exactly `width` cells without quotation marks."""
    numbered = islice(enumerate(text, 1), start, None)
    footnote, blank = None, mark + ' \t\n"'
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
            row, count = row.rsplit(mark, count - width)[0], width
        if count == width and not footnote:
            yield number, row
            continue
        footnote = footnote or InputError(
            f"line {number} has {count} cells, but the header calls for {width}."
        )
        if count > 1 or " " not in row.strip():  # a sentence under the table is no fault
            raise footnote


def _unquoted(
    line: str, later: Iterator[tuple[int, str]], mark: str, width: int, number: int
) -> str:
    """Take the quotation marks out of a row, which may go on in `later` lines."""
    cut = line.find(mark, line.rfind('"'))
    closed = cut >= 0 and line.count('"', 0, cut) % 2 == 0
    quoted, rest = (line[:cut], line[cut:]) if closed else (line, "")
    if (
        closed and quoted[0] == quoted[-1] == '"' and quoted.count('"') == 2
    ):  # an id, as R writes it
        return quoted[1:-1].replace(mark, _HIDDEN) + rest
    source = chain([quoted], (more for _, more in later))
    with suppress(csv.Error):
        cells = next(csv.reader(source, delimiter=mark, skipinitialspace=True))
        if not any("\n" in cell and cell.count(mark) >= width - 1 for cell in cells):
            return mark.join(c.replace(mark, _HIDDEN).replace("\n", " ") for c in cells) + rest
    raise InputError(f"line {number} opens a quotation mark and does not close it.")
