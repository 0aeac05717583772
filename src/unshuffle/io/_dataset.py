"""From the files that a command is given to one Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import full_path, name_text
from unshuffle._core.wording import folded
from unshuffle.data.annotations.join import joined
from unshuffle.data.dataset import Dataset
from unshuffle.data.id_columns import count_known
from unshuffle.io._reader import Request, own_annotations
from unshuffle.io._registry import read_file, read_sheets
from unshuffle.io._stack import stacked
from unshuffle.io._tables.sample_sheet import Sheet, best_sheet, possible_ids

Paths = Sequence[str | PathLike[str]]
AnnotationFiles = list[tuple[str | PathLike[str], list[Sheet]]]


def read_dataset(files: Paths, request: Request, annotations: Paths = ()) -> Dataset:
    """Read one file of any kind, or stack several matrices.

    The Dataset's annotations are one table for each of `annotations`, then the file's own. A sound
    file without a matrix of numbers is no error here: `source.obstacle` says what it holds.
    """
    sheets = [(path, read_sheets(path)) for path in annotations]
    request = request._replace(samples=set().union(*(possible_ids(each) for _, each in sheets)))
    if len(files) > 1:
        dataset = stacked(_annotated_matrices(files, request, sheets), _names(files))
        frames = []
    else:
        dataset = read_file(files[0], request)
        frames = [best_sheet(path, each, list(map(str, dataset.samples))) for path, each in sheets]
    _check_ignored(dataset, request.ignore)
    options = {
        "samples_in": request.samples_in,
        "layer": request.layer,
        "sheet": request.sheet,
        "ignore": list(request.ignore),
        "annotations": _names(annotations),
    }
    source = replace(
        dataset.source,
        files=tuple(map(full_path, files)),
        other_files=tuple(map(full_path, annotations)),
        options=options,
    )
    return replace(dataset, annotations=(*frames, own_annotations(dataset)), source=source)


def _names(files: Paths) -> list[str]:
    return [name_text(Path(file).name) for file in files]


def _annotated_matrices(files: Paths, request: Request, sheets: AnnotationFiles) -> list[Dataset]:
    """Each with one table of annotations, joined from all that name any of its samples."""
    matrices = []
    unused = {str(path) for path, _ in sheets}
    for file in files:
        dataset = read_file(file, request)
        if dataset.source.obstacle:
            raise InputError(f"{file}: {dataset.source.obstacle}")
        ids = list(dataset.samples)
        frames = {str(path): best_sheet(path, each, ids) for path, each in sheets}
        fitting = {path: frame for path, frame in frames.items() if count_known(frame.index, ids)}
        unused -= fitting.keys()
        own = joined([*fitting.values(), *dataset.annotations], dataset.samples)
        notes = (*dataset.notes, *own.notes)
        matrices.append(replace(dataset, annotations=(own.cells,), notes=notes))
    if unused:
        raise InputError(f"{min(unused)} names no sample of any of the files.")
    return matrices


def _check_ignored(dataset: Dataset, ignore: Sequence[str]) -> None:
    aside = {folded(str(name)) for name in own_annotations(dataset)}
    for name in ignore:
        if folded(name) in aside:
            continue
        asked = option("ignore", name)
        if name in dataset.samples:
            raise InputError(f"{asked}: that is a sample. Remove it from the file.")
        raise InputError(f"{asked}: the file has no such column to set aside.")
