"""A file that lists ids: one to a line, all in one line, or in a column of a table."""

from os import PathLike

import pandas as pd

from unshuffle.io._encodings import decoding
from unshuffle.io._registry import read_sheets
from unshuffle.io._tables.layout import transposed

_MOST_COLUMNS = 50  # that are offered one by one


def read_id_lists(path: str | PathLike[str], encoding: str | None = None) -> list[list[str]]:
    """Each way in which the file may list ids, the likeliest first. Their user knows which fits."""
    with decoding(encoding):
        sheets = read_sheets(path)
    lists = []
    for sheet in sheets:
        if isinstance(sheet, pd.DataFrame):
            table = sheet.reset_index(allow_duplicates=True).astype(str)
            rows = [list(map(str, table.columns)), *table.to_numpy().tolist()]
        else:
            rows = sheet
        columns = transposed(rows)
        if named := [cells[1:] for cells in columns if cells[0] == "feature"]:  # our own tables
            lists += named
            continue
        lists += columns[:_MOST_COLUMNS]
        # An id may hold the very mark that was taken for the separator.
        lists += [[mark.join(row) for row in rows] for mark in (" ", ",", ", ")]
        lists.append([cell for row in rows for cell in row])
    return [[cell for cell in dict.fromkeys(cells) if cell] for cells in lists]
