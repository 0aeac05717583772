"""From what a command is given, be it files or data in memory, to one Dataset."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import user_path
from unshuffle._core.wording import folded, listed
from unshuffle._runtime.context import current_context
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import input_paths
from unshuffle.data.layers import are_several
from unshuffle.data.wrapping import as_dataset, check_unique

Location = str | PathLike[str]
Converter = Callable[[Any, str | None], Dataset]  # from data in memory and the name of a layer

_WITH_LAYERS = (".h5ad", ".npz", ".loom", ".rds", ".rdata", ".rda", ".mat")
_CLASS_NAMES = ("truth", "label", "class", "group", "subtype", "type", "cluster", "target")


def is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def as_list(given: Any) -> list[Any]:
    """For an option that may be given once, several times or not at all."""
    if given is None:
        return []
    is_table = isinstance(given, pd.DataFrame | pd.Series | Mapping)
    return list(given) if pd.api.types.is_list_like(given) and not is_table else [given]


def each_input(data: Any) -> list[Any]:
    """The layers, or else the one input."""
    if not are_several(data):
        return [data]
    return list(data.values() if isinstance(data, Mapping) else data)


def request_for(kind: str | None = None, ignore: Any = None, **options: Any) -> io.Request:
    options.setdefault("edges", None if kind in (None, "similarity") else kind == "edges")
    return io.Request(kind=kind, ignore=list(map(str, as_list(ignore))), **options)


def loaded(
    data: Any, request: io.Request, annotations: Any = None, in_memory: Converter = as_dataset
) -> Dataset:
    """One input. Its annotations are a table for each that was given, and last the data's own."""
    dataset = load_one(data, request, as_list(annotations), in_memory)
    check_ignored(dataset, request.ignore)
    return dataset


def loaded_as_before(
    data: Any, request: io.Request, settings: Mapping[str, Any], in_memory: Converter
) -> Dataset:
    """New samples. Where `request` is silent, a file is read as the `settings` of a result say."""
    if not is_path(data):
        return loaded(data, request, in_memory=in_memory)
    if request.layer is None and Path(data).suffix.lower() in _WITH_LAYERS:
        request = request._replace(layer=settings.get("layer"))
    request = request._replace(encoding=request.encoding or settings.get("encoding"))
    if request.values or not (values := settings.get("values")):
        return loaded(data, request)
    with suppress(InputError):  # the new file may be a plain matrix
        return loaded(data, request._replace(values=values))
    dataset = loaded(data, request)
    note = f"The result was made with {option('values', values)}, which does not fit this file."
    return replace(dataset, notes=(*dataset.notes, note))


def uncertainties(
    given: Any, dataset: Dataset, samples_in: str | None, encoding: str | None
) -> Any:
    """Each cell's standard deviation, in the order of `dataset`; None if none is given."""
    if given is None:
        return None
    features = set(map(str, dataset.features))
    of_file = request_for(samples_in=samples_in, encoding=encoding, features=features)
    return io.aligned(loaded(given, of_file if is_path(given) else request_for()), dataset)


def accepted(dataset: Dataset, *, numbers_only: bool = True) -> Dataset:
    """Refuse a file that the command cannot take; or else say how it was understood."""
    is_other_kind = dataset.graph is not None or dataset.kind is not None
    if dataset.source.obstacle and (numbers_only or not is_other_kind):
        raise InputError(f"{dataset.source.files[0].name}: {dataset.source.obstacle}")
    current_context().notes(dataset.notes)
    return dataset


def load_one(data: Any, request: io.Request, given: list[Any], in_memory: Converter) -> Dataset:
    """Like `loaded`, but a column to be ignored need not be there."""
    sheets = list(filter(is_path, given))
    if is_path(data):
        dataset = io.read_dataset(data, request, sheets)
    else:
        dataset = _from_memory(data, request, sheets, in_memory)
    *from_sheets, own = dataset.annotations
    tables = [from_sheets.pop(0) if is_path(each) else each for each in given]
    others = (*dataset.source.other_files, *map(Path, input_paths(*tables)))
    source = replace(dataset.source, other_files=others)
    return replace(dataset, annotations=(*tables, own), source=source)


def _from_memory(
    data: Any, request: io.Request, sheets: list[Any], in_memory: Converter
) -> Dataset:
    """As `io.read_dataset` does for a file."""
    for_files = {
        "samples_in": request.samples_in not in (None, "rows"),
        "sheet": request.sheet,
        "values": request.values,
        "encoding": request.encoding and not sheets,
    }
    if name := next((name for name, is_given in for_files.items() if is_given), None):
        raise InputError(
            f"{option(name)} says how a file is read, but these data are in memory. Leave it out, "
            "or give the path of the file."
        )
    if isinstance(data, list | tuple) and any(isinstance(item, PathLike) for item in data):
        raise InputError("Only joint-nmf takes several files here.")
    own = pd.DataFrame()
    if isinstance(data, pd.DataFrame) and (named := request.named):
        is_named = np.array([folded(str(name)) in named for name in data.columns], bool)
        if is_named.any():
            own = data.loc[:, is_named]
            data = data.loc[:, ~is_named]
    dataset = in_memory(data, request.layer)
    check_unique(dataset.samples)
    dataset = replace(dataset, annotations=dataset.annotations or (own,))
    return io.annotated(dataset, [io.AnnotationFile(s, encoding=request.encoding) for s in sheets])


def check_ignored(dataset: Dataset, ignore: Sequence[str]) -> None:
    aside = {folded(str(name)) for name in dataset.annotations[-1]}
    for name in ignore:
        if folded(name) in aside:
            continue
        asked = option("ignore", name)
        if name in dataset.samples:
            raise InputError(f"{asked}: that is a sample. Remove it from the file.")
        raise InputError(f"{asked}: the table has no such column to set aside.")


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
