"""The columns of a long text, a block of rows at a time.

pandas cuts up the blocks while all rows are regular, which is several times as fast. From the first
irregular one on, the rows take the path of any other table.
"""

from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle.io._reader import Request
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.fast_csv import MISSING, cells_in_blocks, read_column
from unshuffle.io._tables.layout import Layout

_BLOCK_CELLS = 1_000_000


class TextBlock(NamedTuple):
    n_rows: int
    columns: Mapping[int, Any]  # the cells of each, but for that of the values
    numbers: Body | None  # of the column of values, if there is one


def text_blocks(
    layout: Layout, value: int | None, decimal: str, request: Request
) -> Iterator[TextBlock]:
    width = len(layout.names)
    others = [column for column in range(width) if column != value]
    lines = islice(layout.head.text, layout.start, None)
    first = layout.start + 1
    while block := list(islice(lines, 1 + _BLOCK_CELLS // width)):
        if (frame := _regular(block, layout, value, decimal)) is None:
            break
        numbers = None
        if value is not None:
            values = frame[[value]].to_numpy(float, copy=True)
            numbers = Body(
                values, {}, range(first, first + len(block)), [], decimal, request.missing
            )
        yield TextBlock(len(block), {column: frame[column].array for column in others}, numbers)
        first += len(block)

    for places, cells in cells_in_blocks(layout, enumerate(chain(block, lines), first)):
        numbers = None
        if value is not None:
            numbers = read_column(cells[value::width], places, decimal, request)
        columns = {column: np.array(cells[column::width], object) for column in others}
        yield TextBlock(len(places), columns, numbers)


def _regular(
    lines: Sequence[str], layout: Layout, value: int | None, decimal: str
) -> pd.DataFrame | None:
    """None unless each line is one whole row, with a plain number or a gap for its value."""
    mark = layout.head.separator
    width = len(layout.names)
    joined = "".join(lines)
    has_empty_row = f"\n{mark * (width - 1)}\n" in f"\n{joined}\n"
    if mark in (" ", decimal) or "\0" in joined or has_empty_row:
        return None
    if joined.count(mark) != len(lines) * (width - 1):
        return None
    # pandas 3.1 makes numbers of categories that all look like one, so that 01 would become 1.
    worded_row = mark.join("0" if column == value else "word" for column in range(width))
    try:
        frame = pd.read_csv(
            BytesIO(f"{worded_row}\n{joined}".encode()),
            sep=mark,
            header=None,
            dtype={column: "category" for column in range(width) if column != value},
            decimal=decimal,
            keep_default_na=False,
            na_values={value: MISSING},
            skipinitialspace=True,
            low_memory=False,
        ).iloc[1:]
    except ValueError:
        return None
    if frame.shape != (len(lines), width):
        return None
    return frame if value is None or frame[value].dtype.kind in "iuf" else None
