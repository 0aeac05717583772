"""From the files that a command is given to one Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import full_path, name_text
from unshuffle._core.wording import folded
from unshuffle.data.annotations.join import joined
from unshuffle.data.dataset import Dataset, Source
from unshuffle.data.id_columns import match_samples
from unshuffle.io._annotations import AnnotationFile
from unshuffle.io._codes import read_code_table
from unshuffle.io._read import read_table
from unshuffle.io._table import Request, Table
from unshuffle.io._together import stacked

Paths = Sequence[str | PathLike[str]]


def read_dataset(files: Paths, request: Request, annotations: Paths = ()) -> Dataset:
    """Read one file of any kind, or stack several matrices.

    The Dataset's annotations are one table for each of `annotations`, then the file's own. A sound
    file without a matrix of numbers is no error here: `source.obstacle` says what it holds.
    """
    sheets = [AnnotationFile(path) for path in annotations]
    request = request._replace(
        samples=set().union(*(sheet.possible_ids for sheet in sheets)),
        about_samples=[*request.ignore, *request.about_samples],
    )
    sets, codes = None, None
    if len(files) > 1:
        table, sets = stacked(_joined_tables(files, request, sheets, annotations), _names(files))
        frames = []
    else:
        if request.kind == "codes":
            table, codes = read_code_table(files[0], request._replace(kind=None))
        else:
            table = read_table(files[0], request)
        frames = [sheet.frame(_ids(table)) for sheet in sheets]
    _check_ignored(table, request.ignore)
    options = {
        "samples_in": request.samples_in,
        "layer": request.layer,
        "sheet": request.sheet,
        "ignore": list(request.ignore),
        "annotations": _names(annotations),
    }
    source = Source(
        tuple(map(full_path, files)),
        tuple(map(full_path, annotations)),
        options,
        table.rows_are,
        table.names_samples,
        table.obstacle,
    )
    return Dataset(
        table.data,
        table.data.index,
        table.data.columns,
        table.descriptions,
        (*frames, table.annotations),
        tuple(table.notes),
        table.kind,
        table.graph,
        table.strings,
        codes,
        table.image_shape,
        sets,
        source,
    )


def _names(files: Paths) -> list[str]:
    return [name_text(Path(file).name) for file in files]


def _ids(table: Table) -> list[str]:
    return [str(sample) for sample in table.data.index]


def _joined_tables(
    files: Paths, request: Request, sheets: list[AnnotationFile], paths: Paths
) -> list[Table]:
    tables, unused = [], set(map(str, paths))
    for file in files:
        table = read_table(file, request)
        if table.obstacle:
            raise InputError(f"{file}: {table.obstacle}")
        fitting: list[pd.DataFrame] = []
        for path, sheet in zip(paths, sheets, strict=True):
            frame = sheet.frame(_ids(table))
            if match_samples(_ids(table), list(frame.index.astype(str))).found:
                fitting.append(frame)
                unused.discard(str(path))
        own = joined([*fitting, table.annotations], table.data.index)
        tables.append(replace(table, annotations=own.cells, notes=table.notes + own.notes))
    if unused:
        raise InputError(f"{min(unused)} names no sample of any of the files.")
    return tables


def _check_ignored(table: Table, ignore: Sequence[str]) -> None:
    aside = {folded(str(name)) for name in table.annotations}
    for name in ignore:
        if folded(name) in aside:
            continue
        if name in table.data.index:
            raise InputError(
                f"{option('ignore', name)}: that is a sample. Remove it from the file."
            )
        raise InputError(f"{option('ignore', name)}: the file has no such column to set aside.")
