"""Tables about samples. They are mostly words, so the ids, not the numbers, show their layout."""

from os import PathLike
from statistics import mode
from typing import TypeAlias

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle.data.column_names import names_samples
from unshuffle.data.id_columns import count_known, counts_rows, id_column
from unshuffle.io._reader import File, Request
from unshuffle.io._stream import naming
from unshuffle.io._tables.layout import (
    Rows,
    all_rows,
    lacks_corner,
    rows_of_sample_sheet,
    transposed,
)

Sheet: TypeAlias = Rows | pd.DataFrame  # a frame if the format says where the ids are


def read_rows(file: File, _: Request) -> list[Sheet]:
    return [all_rows(file.text)]


def possible_ids(sheets: list[Sheet]) -> set[str]:
    rows = (row for s in sheets for row in ([s.index] if isinstance(s, pd.DataFrame) else s))
    return {cell for row in rows for cell in row if isinstance(cell, str)}


def best_sheet(path: str | PathLike[str], sheets: list[Sheet], samples: list[str]) -> pd.DataFrame:
    """Of the sheets of one file, the one that names the most samples, by id."""
    with naming(path):
        frames = [s if isinstance(s, pd.DataFrame) else _by_id(s, samples) for s in sheets]
        if not (frames := [frame for frame in frames if not frame.empty]):
            raise InputError("it holds no annotations: it takes sample ids and one more column.")
    return max(frames, key=lambda frame: (count_known(frame.index, samples), _wordiness(frame)))


def _wordiness(frame: pd.DataFrame) -> float:
    """Tells the sample sheet from the matrix, where one workbook holds both."""
    corner = frame.iloc[:20, :50].astype(object)
    return corner.map(lambda cell: str(cell)[:1].isalpha()).to_numpy().mean() - frame.shape[1] / 1e4


def _by_id(rows: Rows, samples: list[str], *, may_turn: bool = True) -> pd.DataFrame:
    """Find the header under any titles, and the ids in whichever column or row has them."""
    if len(rows) < 2 or len(rows := rows_of_sample_sheet(rows, samples)) < 2:
        return pd.DataFrame()
    header, *body = rows
    header = ["", *header] if lacks_corner(header, body) else header
    columns = transposed([header, *body])
    ids = id_column([(name, cells) for name, *cells in columns], samples)
    found = 0 if ids is None else count_known(columns[ids][1:], samples)
    if may_turn and count_known(header, samples) > max(1, found, len(header) / 4):
        return _by_id(columns, samples, may_turn=False)
    if ids is None:
        ids = max(range(len(columns)), key=lambda column: names_samples(columns[column][0]))
    _check_lengths(header, body, ids)
    has_header = count_known(columns[ids], samples) <= count_known(columns[ids][1:], samples)
    names = [cells[0].lstrip("#") if has_header else "" for cells in columns]
    cells = pd.DataFrame(dict(enumerate(columns)))[int(has_header) :]
    cells = cells[cells[ids] != ""]
    idle = [c for c in cells if not names[c] and (not any(cells[c]) or counts_rows(cells[c]))]
    kept = [column for column in cells if column not in (ids, *idle)]
    index = pd.Index(list(cells[ids]), dtype=str, name=names[ids] or None)
    titles = [names[column] or f"column {column + 1}" for column in kept]
    return pd.DataFrame(cells[kept].to_numpy(), index, titles)


def _check_lengths(header: list[str], body: Rows, ids: int) -> None:
    """A separator inside a cell that is not quoted would shift the rest of its row."""
    width = max(mode(map(len, body)), len(header))
    named = 1 + max((place for place, name in enumerate(header) if name), default=width)
    longer = [row for row in body if any(row[named:]) or len(row) == width + 1]
    if 0 < len(longer) < len(body) / 2:
        raise InputError(
            f"the row of '{longer[0][ids]}' has more cells than the header. Put text that holds "
            "the separator in quotation marks."
        )
