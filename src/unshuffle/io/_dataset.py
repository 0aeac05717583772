"""From a file and its files of annotations to one Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from unshuffle._core.paths import full_path, name_text
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import Request, own_annotations
from unshuffle.io._registry import read_file, read_sheets
from unshuffle.io._tables.sample_sheet import best_sheet, possible_ids


def read_dataset(
    file: str | PathLike[str], request: Request, annotations: Sequence[str | PathLike[str]] = ()
) -> Dataset:
    """Read one file of any kind.

    The Dataset's annotations are one table for each of `annotations`, then the file's own. A sound
    file without a matrix of numbers is no error here: `source.obstacle` says what it holds.
    """
    sheets = [(path, read_sheets(path)) for path in annotations]
    request = request._replace(samples=set().union(*(possible_ids(each) for _, each in sheets)))
    dataset = read_file(file, request)
    ids = list(map(str, dataset.samples))
    frames = [best_sheet(path, each, ids) for path, each in sheets]
    options = {
        "samples_in": request.samples_in,
        "layer": request.layer,
        "sheet": request.sheet,
        "ignore": list(request.ignore),
        "annotations": [name_text(Path(path).name) for path in annotations],
    }
    source = replace(
        dataset.source,
        files=(full_path(file),),
        other_files=(*dataset.source.other_files, *map(full_path, annotations)),
        options=options,
    )
    return replace(dataset, annotations=(*frames, own_annotations(dataset)), source=source)
