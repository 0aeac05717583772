"""Tables with typed columns. They do not say which way round they are, so they follow the rules
of a plain table."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_CELLS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Rows
from unshuffle.io._tables.matrix import interpret
from unshuffle.io._tables.plain import read_plain
from unshuffle.io._text import Text

Loader = Callable[[File, int], pd.DataFrame]  # which refuses a table of more cells than that


def read_loaded(file: File, request: Request, load: Loader) -> Dataset:
    return read_frame(load(file, MAX_CELLS), file, request)


def read_rows(file: File, _: Request, load: Loader) -> list[Rows]:
    return [as_rows(load(file, MAX_ANNOTATION_CELLS))]


def read_frame(frame: pd.DataFrame, file: File, request: Request) -> Dataset:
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
