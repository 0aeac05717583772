"""CSV tables that a spreadsheet opens rightly: with their accents, and with no formula."""

import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError, NotInPlaceError
from unshuffle._runtime.parallel import runs_of
from unshuffle.store.exchange import create_like, flush_to_disk
from unshuffle.store.outputs import Inputs, check_output, check_writable_folder, output_path

# The second kind starts a cell where a spreadsheet splits at semicolons.
_FORMULA = re.compile(
    r"^(?![-+]\d+\.?\d*$)(?=\s*[-+=@]|[\t\r])|(?<=[;\t\r\n])(?=\s*[=@]|[-+]\w*\()"
)
_PLAIN = re.compile(r"\w[\w .:/-]*")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_CELLS_AT_ONCE = 1_000_000
_PREDICTION_HEADERS = (b"sample,group,confidence", b"sample,group,confidence,nearest,distance,flag")
_USAGE_HEADER = re.compile(rb"sample(,programme_\d+)+(,leading)?")


def write_table(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    """Each distinct value is spelt once. pandas takes five times as long over a million rows."""
    columns = _with_neighbours_joined(_spelt(column) for _, column in table.items())
    header = [*map(_cell, table.columns)]
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        if isinstance(target, Path):  # a stream may be joined to others
            file.write(_mark_for(chain(header, *(texts for _, texts in columns))))
        file.write(_lines([header]))
        for rows in runs_of(len(table), 1 + _CELLS_AT_ONCE // max(len(columns), 1)):
            cells = [texts[codes[rows]].tolist() for codes, texts in columns]
            file.write(_lines(zip(*cells, strict=True)))


def _mark_for(texts: Iterable[str]) -> bytes:
    """The byte-order mark, without which Excel does not read UTF-8.

    Some programs take it for part of the first heading, so a file that is all ASCII has none.
    """
    return b"" if all(map(str.isascii, texts)) else BOM_UTF8


def _spelt(column: pd.Series) -> tuple[Ints, np.ndarray]:
    """Places among some texts. The last text is that of a missing value."""
    codes, distinct = _factorised(column)
    values = distinct.tolist()
    if distinct.dtype.kind == "f":
        texts = [*map("{:.6g}".format, values)]
    else:
        texts = [*map(str if distinct.dtype.kind in "biu" else _cell, values)]
    return codes.astype(np.min_scalar_type(-len(texts) - 1)), np.array([*texts, ""], object)


def _with_neighbours_joined(
    columns: Iterable[tuple[Ints, np.ndarray]],
) -> list[tuple[Ints, np.ndarray]]:
    """Columns of few texts, such as genotypes, become one with a text for each combination."""
    joined: list[tuple[Ints, np.ndarray]] = []
    for codes, texts in columns:
        if joined and len(joined[-1][1]) * len(texts) <= min(len(codes) // 8, 2**14):
            before, firsts = joined.pop()
            own = np.where(codes < 0, len(texts) - 1, codes)
            combined = before.astype(np.int16) * len(texts) + own  # -1 still counts from the end
            joined.append((combined, np.add.outer(firsts + ",", texts).ravel()))
        else:
            joined.append((codes, texts))
    return joined


def _factorised(column: pd.Series) -> tuple[Ints, Any]:
    if column.dtype != object and not isinstance(column.dtype, pd.StringDtype):
        return column.factorize()
    cells = np.asarray(column.array, object)
    if infer_dtype(cells, skipna=False) == "string" and len(set(cells[:1000])) == 1000:
        return np.arange(len(cells)), cells  # ids, among which it is no use to look for repeats
    cells = column.to_numpy(object, na_value=None)
    if column.dtype == object:  # in which 1, 1.0 and True would be one value
        cells = np.array([cell if cell is None else str(cell) for cell in cells], object)
    # Among strings alone, pandas takes those with a NUL or a lone surrogate for one another.
    codes, distinct = pd.factorize(np.append(cells, np.array([None])))
    return codes[:-1], distinct


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    # An empty line would be no row.
    lines = [",".join(row) or '""' for row in rows]
    return "\n".join([*lines, ""]).encode(errors="backslashreplace")


def _cell(value: object) -> str:
    text = str(value)
    if text.isalnum() or _PLAIN.fullmatch(text):
        return text
    text = _as_text(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_export(table: pd.DataFrame | Path, path: Path) -> None:
    """A table, or a copy of its file. For a matrix, this is several times faster than pandas."""
    if isinstance(table, Path):
        shutil.copyfile(table, path)
        return
    if any(dtype.kind != "f" for dtype in table.dtypes):
        write_table(table.reset_index() if table.index.name else table, path)
        return
    cells = ",%.6g" * table.shape[1]
    header = [*map(_cell, [table.index.name, *table.columns])]
    ids = [*map(_cell, table.index)]
    with path.open("wb") as file:
        file.write(_mark_for(chain(header, ids)))
        file.write(_lines([header]))
        for name, row in zip(ids, table.to_numpy(), strict=True):
            file.write(_lines([[name + cells % tuple(row.tolist())]]))


def _as_text(cell: object) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return _FORMULA.sub("'", str(cell))


def check_table_destination(
    file: str | PathLike[str], inputs: Inputs, programmes: Iterable[str] = ()
) -> Path:
    """Raise InputError unless predictions from `inputs` may go to `file`; return its full path.

    Earlier usages may be replaced if their columns are numbered, or are these `programmes`.
    """
    with output_path(file) as path:
        if path.exists() and not path.is_file():
            raise InputError(f"{file} is not a file. Give a name such as predicted.csv.")
        check_writable_folder(file, path.parent)
        check_output(file, [path] if path.exists() else [], inputs)
        if path.exists() and not _is_empty_or_prediction(path, [*programmes]):
            raise InputError(
                f"{file} exists and is not an earlier prediction, so it will not be replaced."
            )
    return path


def _is_empty_or_prediction(path: Path, programmes: list[str]) -> bool:
    own_header = _lines([map(_cell, ["sample", *programmes])]).strip()
    with path.open("rb") as stream:
        first_line = stream.readline(len(own_header) + 10_000).removeprefix(BOM_UTF8)
    header = first_line.strip()
    if _USAGE_HEADER.fullmatch(header):
        return True
    if programmes and header in (own_header, own_header + b",leading"):
        return True
    return not first_line or header.replace(b",group_name", b"") in _PREDICTION_HEADERS


def save_table(table: pd.DataFrame, path: Path) -> None:
    """Write the file whole or not at all, with the permissions of the one that it replaces."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        create_like(draft, path)
        write_table(table, draft)
        flush_to_disk(draft)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    try:
        _replace(path, draft)
    except OSError as error:
        raise NotInPlaceError(draft, path, error) from error


def _replace(path: Path, draft: Path) -> None:
    try:
        draft.replace(path)
    except OSError:  # a file that is a mount point can only be written into
        shutil.copyfile(draft, path)
        draft.unlink()
