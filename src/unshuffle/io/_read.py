"""From a path to a matrix with samples in rows. The content tells the format, not the name."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.arrays import Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.paths import user_path
from unshuffle._core.wording import check_choice, listed
from unshuffle.data.frames import read_from
from unshuffle.io._formats import arrays, h5ad, image_sets, parquet, tenx, workbook
from unshuffle.io._formats.delimited import read_text
from unshuffle.io._formats.plain import KINDS_IN_ROWS
from unshuffle.io._formats.sample_files import read_sample_files
from unshuffle.io._formats.strings import read_text_files
from unshuffle.io._formats.strings_table import NOUNS
from unshuffle.io._formats.unread import refuse_unread
from unshuffle.io._stream import naming, opened, random_access, starts_with
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Text


def read(
    path: str | PathLike[str],
    *,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    kind: str | None = None,
) -> pd.DataFrame:
    """Read a matrix as samples × features, with ids as text.

    `samples_in`, "rows" or "columns", overrides what the file's layout suggests. `layer` picks
    the matrix of an h5ad or npz file, and `sheet` that of a workbook. `kind` is as on the command
    line: with "mixed", columns of words are kept as categories.
    """
    if kind is not None:
        check_choice(
            "kind", kind, ("table", "mixed", *KINDS_IN_ROWS, "similarity", "distance", *NOUNS)
        )
    table = read_table(path, Request(samples_in, layer, sheet, edges=False, kind=kind))
    if table.strings is not None:
        reader = "read_texts" if table.kind == "text" else "read_sequences"
        raise InputError(f"{path}: {table.obstacle} In Python, use unshuffle.io.{reader}.")
    return read_from(table.data, path)


def read_sequences(
    path: str | PathLike[str], *, sheet: str | None = None, ignore: Sequence[str] = ()
) -> pd.Series:
    """Read a FASTA file, a column of a table or one sequence a line, as strings by id.

    `ignore` names columns that hold neither the sequences nor their ids.
    """
    return _strings(path, Request(sheet=sheet, about_samples=ignore, kind="sequences"))


def read_texts(
    path: str | PathLike[str], *, sheet: str | None = None, ignore: Sequence[str] = ()
) -> pd.Series:
    """Read a column of a table, one text a line or a folder of .txt files, as strings by id.

    `ignore` names columns that hold neither the texts nor their ids.
    """
    return _strings(path, Request(sheet=sheet, about_samples=ignore, kind="text"))


def _strings(path: str | PathLike[str], request: Request) -> pd.Series:
    if isinstance(request.about_samples, str):
        request = request._replace(about_samples=[request.about_samples])
    table = read_table(path, request)
    return read_from(pd.Series(table.strings, table.data.index, dtype=str), path)


def read_edges(path: str | PathLike[str], *, sheet: str | None = None) -> tuple[Sparse, pd.Index]:
    """Read a list of edges as a symmetric sparse matrix, and the ids of its vertices."""
    table = read_table(path, Request(sheet=sheet, edges=True))
    return table.graph, table.data.index


def read_table(path: str | PathLike[str], request: Request = Request()) -> Table:  # noqa: B008
    """Like `read`, with what else was learnt about the file."""
    if request.samples_in not in (None, "rows", "columns"):
        raise InputError(f"Samples are in 'rows' or in 'columns', not in '{request.samples_in}'.")
    found = user_path(path)
    with naming(path):
        table = _read_folder(found, request) if found.is_dir() else _read_file(found, request)
        if request.edges and table.graph is None:
            raise InputError("a list of edges is read from a text file or a workbook.")
        if request.kind in NOUNS and table.strings is None:
            raise InputError(f"it holds numbers, not {NOUNS[request.kind]}s.")
    return replace(table, kind="mixed") if request.kind == "mixed" and not table.obstacle else table


def _read_file(path: Path, request: Request) -> Table:
    with opened(path) as stream:
        refuse_unread(stream)
        is_h5ad = starts_with(stream, h5ad.SIGNATURE)
        is_npz = arrays.is_npz(stream)
        is_workbook = starts_with(stream, workbook.SIGNATURES) and not is_npz
        _check_options(request, has_layers=is_h5ad or is_npz, is_workbook=is_workbook)
        if is_h5ad:
            return h5ad.read_h5ad(random_access(stream), request)
        if is_workbook:
            return workbook.read_workbook(random_access(stream), request)
        if is_npz:
            return arrays.read_npz(random_access(stream), request)
        if starts_with(stream, arrays.SIGNATURE):
            return arrays.read_npy(random_access(stream), request)
        if starts_with(stream, parquet.SIGNATURE):
            return parquet.read_parquet(random_access(stream), request)
        if starts_with(stream, tenx.SIGNATURE) and not request.edges:
            return tenx.read_tenx(path, request)
        return read_text(Text.from_stream(stream), request)


def _read_folder(folder: Path, request: Request) -> Table:
    _check_options(request)
    try:
        if request.kind == "text":
            return read_text_files(folder)
        if request.kind == "sequences":
            raise InputError("sequences are read from one file. Join those of this folder first.")
        matrices = tenx.matrices_in(folder)
        if len(matrices) > 1:
            names = [str(path.relative_to(folder)) for path in matrices]
            raise InputError(f"there are several 10x matrices here; name one: {listed(names)}.")
        if matrices:
            return tenx.read_tenx(matrices[0], request)
        images, others = image_sets.images_in(folder)
        if images:
            return image_sets.read_images(folder, images, others, request)
        return read_sample_files(
            folder, partial(_read_file, request=Request("columns", n_jobs=1, edges=False))
        )
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None


def _check_options(
    request: Request, *, has_layers: bool = False, is_workbook: bool = False
) -> None:
    if request.layer is not None and not has_layers:
        raise InputError("a layer was asked for, but only h5ad and npz files have layers.")
    if request.sheet is not None and not is_workbook:
        raise InputError("a sheet was asked for, but this is not a workbook.")
