"""Tables with typed columns. They do not say which way round they are, so they follow the rules
of a plain table."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_CELLS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.fast_csv import read_column
from unshuffle.io._tables.layout import Rows
from unshuffle.io._tables.long.columns import MOST_COLUMNS
from unshuffle.io._tables.long.read import read_long
from unshuffle.io._tables.long.rows import Block, Source, block_of
from unshuffle.io._tables.matrix import interpret
from unshuffle.io._tables.plain import read_plain
from unshuffle.io._text import HEAD_RECORDS, Text

_BLOCK_CELLS = 2_000_000
Loader = Callable[[File, int], pd.DataFrame]  # which refuses a table of more cells than that


def read_loaded(file: File, request: Request, load: Loader) -> Dataset:
    return read_frame(load(file, MAX_CELLS), file, request)


def read_rows(file: File, _: Request, load: Loader) -> list[Rows]:
    return [as_rows(load(file, MAX_ANNOTATION_CELLS))]


def read_frame(frame: pd.DataFrame, file: File, request: Request) -> Dataset:
    whole = _with_index_first(frame)

    def pieces(size: int) -> Iterator[pd.DataFrame]:
        return (whole.iloc[start : start + size] for start in range(0, len(whole), size))

    pivoted = read_long(as_long(list(whole.columns), len(whole), pieces, request), request)
    return pivoted or read_wide(frame, file, request)


def as_long(
    names: list[str], n_rows: int, frames: Callable[[int], Iterator[pd.DataFrame]], request: Request
) -> Source:
    """A table that may be long. `frames` gives its rows, so many at a time."""

    def blocks(wanted: list[int], value: int | None) -> Iterator[Block]:
        start = 1
        for frame in frames(1 + _BLOCK_CELLS // len(names)):
            cells = {column: frame.iloc[:, column] for column in wanted}
            lines = range(start, start + len(frame))
            start = lines.stop
            if value is None:
                yield Block(cells, np.ones(len(frame)))
            elif (column := frame.iloc[:, value]).dtype.kind in "biuf":
                yield Block(cells, column.to_numpy(float))
            else:
                texts = list(map(str, column.to_numpy(object, na_value="")))
                numbers = read_column(texts, lines, ".", request)
                yield block_of(cells, numbers, list(map(str, frame.iloc[:, 0])), names[value])

    head = next(frames(HEAD_RECORDS), None) if 0 < len(names) <= MOST_COLUMNS else None
    return Source(names, [] if head is None else as_rows(head)[1:], n_rows, blocks)


def read_wide(frame: pd.DataFrame, file: File, request: Request) -> Dataset:
    if frame.empty:
        raise InputError("there are no rows under the header.")
    if request.kind in WORDED_KINDS or request.edges:
        return read_plain(File(file.path, text=Text.from_rows(as_rows(frame))), request)
    frame = _with_index_first(frame)
    return interpret(Body.from_frame(frame), list(frame.columns), request, has_header=True)


def as_rows(frame: pd.DataFrame) -> Rows:
    """The header and the rows, as a text file would hold them."""
    frame = _with_index_first(frame)
    with np.errstate(invalid="ignore"):  # pandas tries each float as an integer, however large
        rows = frame.convert_dtypes().to_numpy(object, na_value="")
    return [list(frame.columns), *([str(cell).strip() for cell in row] for row in rows)]


def _with_index_first(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns, named by text, after any index that does more than count the rows."""
    frame = frame.copy(deep=False)
    frame.columns = [str(name) for name in frame.columns]
    if frame.index.names != [None] or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index = frame.index.set_names([name or "" for name in frame.index.names])
        frame = frame.reset_index(allow_duplicates=True)
    return frame
