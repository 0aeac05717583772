"""A folder with a file or a subfolder for each sample, as tools that count reads leave them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import name_text
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_array, as_ids
from unshuffle.io._formats import rcc
from unshuffle.io._formats.sample_paths import sample_ids, sample_paths, subfolders_without
from unshuffle.io._reader import File, Request, SetAside, checked
from unshuffle.io._stream import check_cells, naming, opened

Reader = Callable[[File, Request], Dataset]


def is_folder(file: File, _: Request) -> bool:
    return file.path.is_dir()


def read_folder(file: File, request: Request, read: Reader) -> Dataset:
    """Join the files of one kind. Each sample is named after its subfolder, or else its file."""
    chosen, others = sample_paths(file.path)
    if not chosen:
        raise InputError(
            "a folder must hold images, a 10x matrix.mtx, or counts per sample: a file or a "
            "subfolder for each of several samples."
        )
    of_each = Request("columns", n_jobs=1, edges=False, values=request.values)

    def name(path: Path) -> str:
        return name_text(path.relative_to(file.path).as_posix())

    first = _one_sample(chosen[0], name(chosen[0]), of_each, read)
    features = first.features
    check_cells(len(chosen), len(features))
    values = np.empty((len(chosen), len(features)))
    for row, path in enumerate(chosen):
        sample = _one_sample(path, name(path), of_each, read) if row else first
        if sample.features.equals(features):
            values[row] = sample.values[0]
        elif features.is_unique and sorted(sample.features) == sorted(features):
            values[row] = sample.values[0, sample.features.get_indexer(features)]
        else:
            raise InputError(f"{name(path)} and {name(chosen[0])} do not list the same features.")

    notes = [str(note) for note in first.notes if isinstance(note, SetAside)]
    if lacking := subfolders_without(chosen, others):
        notes.append(f"No sample was read from these subfolders: {listed(lacking)}.")
    if others:
        left_out = listed([name(path) for path in others], 3)
        notes.append(f"Left out {counted(len(others), 'file')} of another kind: {left_out}.")
    ids = as_ids(sample_ids(chosen))
    dataset = Dataset(values, ids, features, first.descriptions, notes=tuple(notes))
    return checked(dataset, f"in one file each, such as {name(chosen[0])}")


def _one_sample(path: Path, name: str, request: Request, read: Reader) -> Dataset:
    """The file, with its column of counts as the only row of the values."""
    with naming(name), opened(path) as stream:
        file = File(path, stream)
        dataset = read(rcc.counts_of(file) if rcc.is_rcc(file) else file, request)
    if len(dataset.samples) != 1:
        raise InputError(
            f"{name} has {len(dataset.samples)} columns of numbers. In a folder, each file must "
            f"hold one sample; {option('values')} names its column."
        )
    return replace(dataset, values=as_array(dataset.values))
