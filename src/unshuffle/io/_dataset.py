"""From a file and its files of annotations to one Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.paths import full_path, name_text
from unshuffle.data.dataset import Dataset
from unshuffle.io._encodings import decoding
from unshuffle.io._reader import Request, own_annotations
from unshuffle.io._registry import read_file, read_sheets
from unshuffle.io._stream import naming
from unshuffle.io._tables.sample_sheet import best_sheet, possible_ids


class AnnotationFile:
    """It is read before the matrix, which its ids help to lay out, and laid out after it."""

    def __init__(
        self, path: str | PathLike[str], sheet: str | None = None, encoding: str | None = None
    ) -> None:
        self._path = path
        with decoding(encoding) as self._decoded:
            self._sheets = read_sheets(path, sheet)

    def possible_ids(self) -> set[str]:
        return possible_ids(self._sheets)

    def table(self, samples: Sequence[object]) -> tuple[pd.DataFrame, list[str]]:
        """The annotations by id, and the notes on how the file was read."""
        table, notes = best_sheet(self._path, self._sheets, list(map(str, samples)))
        cells = (str(cell) for _, column in table.items() for cell in column)
        with naming(self._path):
            notes += self._decoded.notes(map(str, chain(table.index, table.columns)), cells)
        return table, [f"{name_text(Path(self._path).name)}: {note}" for note in notes]


def read_input(file: str | PathLike[str], request: Request) -> Dataset:
    """One file or folder of any format, with a note on any encoding that was assumed."""
    with decoding(request.encoding) as decoded:
        dataset = read_file(file, request)
    with naming(file):
        ids = map(str, chain(dataset.samples, dataset.features))
        notes = decoded.notes(ids, dataset.strings or ())
    return replace(dataset, notes=(*dataset.notes, *notes))


def read_dataset(
    file: str | PathLike[str], request: Request, annotations: Sequence[str | PathLike[str]] = ()
) -> Dataset:
    """Read one file of any kind.

    The Dataset's annotations are one table for each of `annotations`, then the file's own. A sound
    file without a matrix of numbers is no error here: `source.obstacle` says what it holds.
    """
    sheets = [AnnotationFile(path, encoding=request.encoding) for path in annotations]
    known = set(request.samples).union(*(sheet.possible_ids() for sheet in sheets))
    request = request._replace(samples=known)
    dataset = read_input(file, request)
    options = {
        "samples_in": request.samples_in,
        "layer": request.layer,
        "sheet": request.sheet,
        "values": request.values,
        "encoding": request.encoding,
        "ignore": list(request.ignore),
        "annotations": [name_text(Path(path).name) for path in annotations],
    }
    source = replace(
        dataset.source,
        files=(full_path(file),),
        other_files=(*dataset.source.other_files, *map(full_path, annotations)),
        options=options,
    )
    return annotated(replace(dataset, source=source), sheets)


def annotated(dataset: Dataset, sheets: Sequence[AnnotationFile]) -> Dataset:
    """With a table of annotations for each of the `sheets`, and last the data's own."""
    tables = []
    notes = list(dataset.notes)
    for sheet in sheets:
        table, said = sheet.table(dataset.samples)
        tables.append(table)
        notes += said
    return replace(dataset, annotations=(*tables, own_annotations(dataset)), notes=tuple(notes))
