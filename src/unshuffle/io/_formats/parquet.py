"""Parquet. It does not say which way round it is, so it follows the rules of a plain table."""

from json import JSONDecodeError

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_CELLS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._stream import check_cells, check_size, reporting_damage
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Rows
from unshuffle.io._tables.matrix import interpret
from unshuffle.io._tables.plain import read_plain
from unshuffle.io._text import Text


def read_parquet(file: File, request: Request) -> Dataset:
    frame = _frame(file, MAX_CELLS)
    if frame.empty:
        raise InputError("there are no rows under the header.")
    if request.kind in WORDED_KINDS:
        return read_plain(File(file.path, text=Text.from_rows(_as_text(frame))), request)
    return interpret(Body.from_frame(frame), list(frame.columns), request, has_header=True)


def read_rows(file: File, _: Request) -> list[Rows]:
    return [_as_text(_frame(file, MAX_ANNOTATION_CELLS))]


def _as_text(frame: pd.DataFrame) -> Rows:
    """The header and the rows, as a text file would hold them."""
    rows = frame.convert_dtypes().to_numpy(object, na_value="")
    return [list(frame.columns), *([str(cell).strip() for cell in row] for row in rows)]


def _frame(file: File, most_cells: int) -> pd.DataFrame:
    """The file's columns, named by text, with a stored index first."""
    arrow = import_extra("pyarrow", "parquet")
    # pandas' metadata gives the last two.
    errors = arrow.ArrowException, OSError, KeyError, JSONDecodeError
    with reporting_damage("the Parquet file", *errors):
        table = import_extra("pyarrow.parquet", "parquet").ParquetFile(file.binary())
        facts = table.metadata
        check_cells(facts.num_rows, facts.num_columns, most_cells)
        check_size(sum(facts.row_group(g).total_byte_size for g in range(facts.num_row_groups)))
        frame = table.read().to_pandas()
    frame.columns = [str(name) for name in frame.columns]
    if frame.index.names != [None] or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index.names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(allow_duplicates=True)
    return frame
