"""A folder with one file per sample, as HTSeq and featureCounts leave them."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.paths import is_system_file, name_text
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_array, as_ids
from unshuffle.io._reader import File, Request, SetAside, checked, noted
from unshuffle.io._stream import check_cells, naming, opened

Reader = Callable[[File, Request], Dataset]
_COUNT_COLUMNS = ("NumReads", "est_counts", "expected_count")  # Salmon, kallisto and RSEM


def is_folder(file: File, _: Request) -> bool:
    return file.path.is_dir()


def read_folder(file: File, _: Request, read: Reader) -> Dataset:
    """Join the files that share the most common ending. Each sample is named after its file."""
    files = sorted(p for p in file.path.iterdir() if p.is_file() and not is_system_file(p.name))
    files = [path for path in files if path.suffix != ".summary"]
    endings = [Path(path.name.removesuffix(".gz")).suffix for path in files]
    ending = max(sorted(set(endings)), key=endings.count, default="")
    chosen = [path for path, own in zip(files, endings, strict=True) if own == ending]
    if len(chosen) < 2:
        raise InputError("a folder must hold images, a 10x matrix.mtx, or counts per sample.")

    first = _one_sample(chosen[0], read)
    features = first.features
    check_cells(len(chosen), len(features))
    values = np.empty((len(chosen), len(features)))
    for row, path in enumerate(chosen):
        sample = _one_sample(path, read) if row else first
        if sample.features.equals(features):
            values[row] = sample.values[0]
        elif features.is_unique and sorted(sample.features) == sorted(features):
            values[row] = sample.values[0, sample.features.get_indexer(features)]
        else:
            raise InputError(f"{path.name} and {chosen[0].name} do not list the same features.")

    notes: list[str] = [note for note in first.notes if isinstance(note, SetAside)]
    if others := [path.name for path in files if path not in chosen]:
        notes.append(f"Left out {counted(len(others), 'file')} of another kind: {listed(others)}.")
    ids = as_ids(_sample_ids(chosen))
    dataset = Dataset(values, ids, features, first.descriptions, notes=tuple(notes))
    return checked(dataset, "in one file each")


def _one_sample(path: Path, read: Reader) -> Dataset:
    """The file, with its column of counts as the only row of the values."""
    with naming(path.name), opened(path) as stream:
        file = File(path, stream)
        dataset = read(file, Request("columns", n_jobs=1, edges=False))
    ids = list(dataset.samples)
    if counts := next((name for name in ids if name in _COUNT_COLUMNS), None):
        what = f"column '{counts}'"
    elif len(ids) == 3 and b"N_unmapped" in file.start:  # STAR
        what = "first column (unstranded)"
    elif len(ids) == 1:
        return replace(dataset, values=as_array(dataset.values))
    else:
        raise InputError(
            f"{path.name} has {len(ids)} columns of numbers. In a folder, each file must hold one "
            "sample."
        )
    values = as_array(dataset.values[[ids.index(counts or ids[0])]])
    note = SetAside(f"Of each file the {what} was used, and the rest set aside.")
    return noted(replace(dataset, values=values), note)


def _sample_ids(files: list[Path]) -> list[str]:
    """The file names without endings such as .htseq.counts, unless only those tell them apart."""
    words = r"[._-](htseq|feature|genes?|raw|read)?_?(counts?)?|[._]?ReadsPerGene\.out"
    ending = rf"(?i)(?<=.)({words})*(\.[a-z]+)?(\.gz)?$"
    names = [name_text(path.name) for path in files]
    ids = [re.sub(ending, "", name) for name in names]
    return ids if len(set(ids)) == len(ids) else names
