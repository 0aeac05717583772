"""Parquet. It does not say which way round it is, so it follows the rules of a plain table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_CELLS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._stream import check_cells, check_size, reporting_damage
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


def read_parquet(file: File, request: Request) -> Dataset:
    with _opened(file) as table:
        if pivoted := read_long(_as_long(table, request), request):
            return pivoted
        frame = _frame(table, MAX_CELLS)
    if frame.empty:
        raise InputError("there are no rows under the header.")
    if request.kind in WORDED_KINDS:
        return read_plain(File(file.path, text=Text.from_rows(_as_text(frame))), request)
    return interpret(Body.from_frame(frame), list(frame.columns), request, has_header=True)


def read_rows(file: File, _: Request) -> list[Rows]:
    with _opened(file) as table:
        return [_as_text(_frame(table, MAX_ANNOTATION_CELLS))]


def _as_long(table: Any, request: Request) -> Source:
    # pandas stores an index that has no name under one like __index_level_0__.
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.schema_arrow.names]

    def frames(size: int) -> Iterator[pd.DataFrame]:
        for batch in table.iter_batches(size):
            yield batch.to_pandas(ignore_metadata=True)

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

    is_flat = all(not field.type.num_fields for field in table.schema_arrow)
    head = next(frames(HEAD_RECORDS), None) if is_flat and 0 < len(names) <= MOST_COLUMNS else None
    return Source(
        names, [] if head is None else _as_text(head)[1:], table.metadata.num_rows, blocks
    )


def _as_text(frame: pd.DataFrame) -> Rows:
    """The header and the rows, as a text file would hold them."""
    rows = frame.convert_dtypes().to_numpy(object, na_value="")
    return [list(frame.columns), *([str(cell).strip() for cell in row] for row in rows)]


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    arrow = import_extra("pyarrow", "parquet")
    # pandas' metadata gives the last two.
    errors = arrow.ArrowException, OSError, KeyError, JSONDecodeError
    with reporting_damage("the Parquet file", *errors):
        table = import_extra("pyarrow.parquet", "parquet").ParquetFile(file.binary())
        facts = table.metadata
        check_size(sum(facts.row_group(g).total_byte_size for g in range(facts.num_row_groups)))
        yield table


def _frame(table: Any, most_cells: int) -> pd.DataFrame:
    """The file's columns, named by text, with a stored index first."""
    check_cells(table.metadata.num_rows, table.metadata.num_columns, most_cells)
    frame = table.read().to_pandas()
    frame.columns = [str(name) for name in frame.columns]
    if frame.index.names != [None] or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index.names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(allow_duplicates=True)
    return frame
