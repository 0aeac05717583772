"""Feather, which is Arrow's file format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle.io._reader import File
from unshuffle.io._stream import check_cells, check_size, reporting_damage


def load(file: File, most_cells: int) -> pd.DataFrame:
    arrow = import_extra("pyarrow", "parquet")
    # pandas' metadata gives the last three.
    errors = arrow.ArrowException, OSError, KeyError, TypeError, ValueError
    with reporting_damage("the Feather file", *errors), _reporting_sizes(arrow):
        stream = file.binary()
        # Only the rows themselves tell how many there are, so one column is read first.
        first = arrow.ipc.open_file(stream, options=arrow.ipc.IpcReadOptions(included_fields=[0]))
        whole = arrow.ipc.open_file(stream)
        n_rows = 0
        for place in range(first.num_record_batches):
            n_rows += first.get_batch(place).num_rows
            check_cells(n_rows, len(whole.schema), most_cells)
        table = whole.read_all()
        check_size(table.nbytes)
        table.validate(full=True)  # Arrow trusts the offsets, and may crash on them
        return table.to_pandas()


@contextmanager
def _reporting_sizes(arrow: Any) -> Iterator[None]:
    """Arrow asks for as much memory as the file declares, however absurd that is."""
    try:
        yield
    except arrow.ArrowMemoryError as error:
        raise InputError(
            f"the Feather file is damaged, or too large for memory ({error})."
        ) from None
