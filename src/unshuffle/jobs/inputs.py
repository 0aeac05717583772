"""From what a command is given, be it files or data in memory, to one Dataset."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import user_path
from unshuffle._core.wording import folded, listed
from unshuffle._runtime.context import current_context
from unshuffle.data.annotations.join import joined
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import input_paths
from unshuffle.data.matrix import as_dataset, as_matrix

_CLASS_NAMES = ("truth", "label", "class", "group", "subtype", "type", "cluster", "target")


def is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def as_list(given: Any) -> list[Any]:
    """For an option that may be given once, several times or not at all."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def request_for(kind: str | None = None, ignore: Any = None, **options: Any) -> io.Request:
    options.setdefault("edges", None if kind in (None, "similarity") else kind == "edges")
    return io.Request(kind=kind, ignore=as_list(ignore), **options)


def loaded(
    data: Any,
    request: io.Request,
    annotations: Any = None,
    in_memory: Callable[[Any, str | None], Dataset] = as_dataset,
) -> Dataset:
    """Its annotations are those given as tables, then those given as files, then the data's own."""
    sheets = list(filter(is_path, as_list(annotations)))
    tables = [table for table in as_list(annotations) if not is_path(table)]
    files = [data] if is_path(data) else data
    if is_path(data) or (
        isinstance(data, list) and data and all(isinstance(f, PathLike) for f in data)
    ):
        dataset = io.read_dataset(files, request, sheets)
    else:
        if request.samples_in not in (None, "rows") or request.sheet:
            raise InputError(f"{option('samples_in')} and {option('sheet')} are for files.")
        data, aside = _set_aside(data, request.ignore)
        dataset = in_memory(data, request.layer)
        tables += [io.read_annotations(sheet, dataset.samples) for sheet in sheets]
        dataset = replace(dataset, annotations=(*dataset.annotations, *aside))
    others = (*dataset.source.other_files, *map(Path, input_paths(*tables)))
    source = replace(dataset.source, other_files=others)
    return replace(dataset, annotations=(*tables, *dataset.annotations), source=source)


def stacked(matrices: Iterable[Any], layer: str | None) -> Dataset:
    """Several matrices in memory, each with its own annotations joined to its samples."""
    parts = []
    for matrix in matrices:
        part = as_matrix(as_dataset(matrix, layer))
        parts.append(
            replace(part, annotations=(joined(list(part.annotations), part.samples).cells,))
        )
    return io.stacked(parts, [f"matrix {number}" for number in range(1, len(parts) + 1)])


def accepted(dataset: Dataset, *, numbers_only: bool = True) -> Dataset:
    """Refuse a file that the command cannot take; or else say how it was understood."""
    is_other_kind = dataset.graph is not None or dataset.kind is not None
    if dataset.source.obstacle and (numbers_only or not is_other_kind):
        raise InputError(f"{dataset.source.files[0].name}: {dataset.source.obstacle}")
    current_context().notes(dataset.notes)
    return dataset


def _set_aside(data: Any, ignore: Iterable[str]) -> tuple[Any, list[pd.DataFrame]]:
    if not (names := list(ignore)):
        return data, []
    columns = data.columns if isinstance(data, pd.DataFrame) else []
    if absent := [name for name in names if name not in columns]:
        raise InputError(f"{option('ignore', absent[0])}: there is no such column to set aside.")
    return data.drop(columns=names), [data[names]]


def survival_names(survival: Any) -> list[str]:
    """The columns that it may name, which are then no features."""
    if len(named := as_list(survival)) != 2:
        return []
    return [named[0], *named[0].split(","), named[1].partition("=")[0]]


def names_a_file(given: Any) -> bool:
    """Whether `truth` is a file, and not the name of a column."""
    return is_path(given) and user_path(given).exists() and not user_path(given).is_dir()


def only_column(sheet: pd.DataFrame, file: str) -> pd.Series:
    telling = [name for name in sheet if folded(str(name)) in _CLASS_NAMES]
    if len(names := telling or list(sheet)) > 1:
        raise InputError(
            f"{file} has several columns ({listed(names)}). Give "
            f"{option('annotations', str(file))} and {option('truth', 'COLUMN')}."
        )
    return sheet[names[0]]


def named_column(sheets: Iterable[Any], column: str) -> pd.Series:
    for sheet in map(pd.DataFrame, sheets):
        for name in sheet:
            if folded(str(name)) == folded(column):
                return sheet[name]
    raise InputError(f"{option('truth', column)}: there is no such file, and no such column.")
