"""CSV tables that a spreadsheet can open safely."""

import csv
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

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
_USAGE_HEADER = re.compile(rb"sample(,programme_\d+)+")


def write_table(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    """Each distinct value is spelt once. pandas takes five times as long over a million rows."""
    columns = [_spelt(column) for _, column in table.items()]
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        file.write(_lines([map(_cell, table.columns)]))
        for rows in runs_of(len(table), 1 + _CELLS_AT_ONCE // max(len(columns), 1)):
            cells = [texts[codes[rows]].tolist() for codes, texts in columns]
            file.write(_lines(zip(*cells, strict=True)))


def _spelt(column: pd.Series) -> tuple[Ints, np.ndarray]:
    """Places among some texts. The last text is that of a missing value."""
    codes, distinct = _factorised(column)
    values = distinct.tolist()
    if distinct.dtype.kind == "f":
        texts = [*map("{:.6g}".format, values)]
    else:
        texts = [*map(str if distinct.dtype.kind in "biu" else _cell, values)]
    return codes.astype(np.min_scalar_type(-len(texts) - 1)), np.array([*texts, ""], object)


def _factorised(column: pd.Series) -> tuple[Ints, Any]:
    if column.dtype == object:  # in which 1, 1.0 and True would be one value
        column = column.map(str, na_action="ignore")
    if column.dtype != object and not isinstance(column.dtype, pd.StringDtype):
        return column.factorize()
    # Among strings alone, pandas takes those with a NUL or a lone surrogate for one another.
    codes, distinct = pd.factorize(np.append(column.to_numpy(object), np.array([None])))
    return codes[:-1], distinct


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    # An empty line would be no row.
    lines = [",".join(row) or '""' for row in rows]
    return "\n".join([*lines, ""]).encode(errors="backslashreplace")


def _cell(value: object) -> str:
    text = str(value)
    if _PLAIN.fullmatch(text):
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
    cells = ",%.6g" * table.shape[1] + "\n"
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        ids = csv.writer(file, lineterminator="", quoting=csv.QUOTE_ALL)
        ids.writerow(map(_as_text, [table.index.name, *table]))
        file.write("\n")
        for name, row in zip(table.index, table.to_numpy(), strict=True):
            ids.writerow([_as_text(name)])
            file.write(cells % tuple(row.tolist()))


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
        first_line = stream.readline(len(own_header) + 10_000)
    header = first_line.strip().removesuffix(b",leading")
    if _USAGE_HEADER.fullmatch(header) or (programmes and header == own_header):
        return True
    return not first_line or first_line.strip().replace(b",group_name", b"") in _PREDICTION_HEADERS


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
        shutil.move(draft, path, shutil.copyfile)  # it copies onto a file that is a mount point
    except OSError as error:
        raise NotInPlaceError(draft, path, error) from error
