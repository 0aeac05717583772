"""A folder with one file per sample, as HTSeq and featureCounts leave them."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.paths import is_system_file, name_text
from unshuffle._core.wording import counted, listed
from unshuffle.io._stream import check_cells, naming
from unshuffle.io._table import Table

_COUNT_COLUMNS = ("NumReads", "est_counts", "expected_count")  # Salmon, kallisto and RSEM


def read_sample_files(folder: Path, read_one: Callable[[Path], Table]) -> Table:
    """Join the files that share the most common ending. Each sample is named after its file."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and not is_system_file(p.name))
    files = [path for path in files if path.suffix != ".summary"]
    endings = [Path(path.name.removesuffix(".gz")).suffix for path in files]
    ending = max(sorted(set(endings)), key=endings.count, default="")
    chosen = [path for path, own in zip(files, endings, strict=True) if own == ending]
    if len(chosen) < 2:
        raise InputError("a folder must hold images, a 10x matrix.mtx, or counts per sample.")

    first = _one_sample(chosen[0], read_one)
    features = first.data.columns
    check_cells(len(chosen), len(features))
    values = np.empty((len(chosen), len(features)))
    for row, path in enumerate(chosen):
        sample = (_one_sample(path, read_one) if row else first).data.iloc[0]
        if not sample.index.equals(features):
            if not features.is_unique or sorted(sample.index) != sorted(features):
                raise InputError(f"{path.name} and {chosen[0].name} do not list the same features.")
            sample = sample[features]
        values[row] = sample

    notes = [note for note in first.notes if "set aside" in note]
    if others := [path.name for path in files if path not in chosen]:
        notes.append(f"Left out {counted(len(others), 'file')} of another kind: {listed(others)}.")
    data = pd.DataFrame(values, pd.Index(_sample_ids(chosen), dtype=str), features)
    return Table.checked(data, "in one file each", notes, first.descriptions)


def _one_sample(path: Path, read_one: Callable[[Path], Table]) -> Table:
    with naming(path.name):
        table = read_one(path)
    ids = list(table.data.index)
    is_star = len(ids) == 3 and any("N_unmapped" in note for note in table.notes)
    if chosen := [name for name in ids if name in _COUNT_COLUMNS] or ids[:1] * is_star:
        what = "first column (unstranded)" if is_star else f"column '{chosen[0]}'"
        note = f"Of each file the {what} was used, and the rest set aside."
        table = replace(table, data=table.data.loc[chosen[:1]], notes=[*table.notes, note])
    if len(table.data) != 1:
        raise InputError(
            f"{path.name} has {len(table.data)} columns of numbers. In a folder, each file must "
            "hold one sample."
        )
    return table


def _sample_ids(files: list[Path]) -> list[str]:
    """The file names without endings such as .htseq.counts, unless only those tell them apart."""
    words = r"[._-](htseq|feature|genes?|raw|read)?_?(counts?)?|[._]?ReadsPerGene\.out"
    ending = rf"(?i)(?<=.)({words})*(\.[a-z]+)?(\.gz)?$"
    names = [name_text(path.name) for path in files]
    ids = [re.sub(ending, "", name) for name in names]
    return ids if len(set(ids)) == len(ids) else names
