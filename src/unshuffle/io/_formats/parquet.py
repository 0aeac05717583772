"""Parquet. It does not say which way round it is, so it follows the rules of a plain table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any

import pandas as pd

from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_CELLS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request
from unshuffle.io._stream import check_cells, check_size, reporting_damage
from unshuffle.io._tables.frames import as_long, as_rows, read_wide
from unshuffle.io._tables.layout import Rows
from unshuffle.io._tables.long.read import read_long
from unshuffle.io._tables.long.rows import Source


def read_parquet(file: File, request: Request) -> Dataset:
    with _opened(file) as table:
        if pivoted := read_long(_as_long(table, request), request):
            return pivoted
        frame = _frame(table, MAX_CELLS)
    return read_wide(frame, file, request)


def read_rows(file: File, _: Request) -> list[Rows]:
    with _opened(file) as table:
        return [as_rows(_frame(table, MAX_ANNOTATION_CELLS))]


def _as_long(table: Any, request: Request) -> Source:
    # pandas stores an index that has no name under one like __index_level_0__.
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.schema_arrow.names]

    def frames(size: int) -> Iterator[pd.DataFrame]:
        for batch in table.iter_batches(size):
            yield batch.to_pandas(ignore_metadata=True)

    is_flat = all(not field.type.num_fields for field in table.schema_arrow)
    return as_long(names if is_flat else [], table.metadata.num_rows, frames, request)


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
    check_cells(table.metadata.num_rows, table.metadata.num_columns, most_cells)
    return table.read().to_pandas()
