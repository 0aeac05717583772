"""Several inputs as one Dataset, for joint NMF."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.paths import name_text
from unshuffle.data.annotations.join import joined
from unshuffle.data.dataset import Dataset
from unshuffle.data.id_columns import count_known
from unshuffle.data.matrix import as_matrix
from unshuffle.data.wrapping import as_dataset
from unshuffle.jobs.inputs import as_list, check_ignored, is_path, load_one


def stacked(inputs: Sequence[Any], request: io.Request, annotations: Any) -> Dataset:
    """The samples of several matrices, each with the annotations that name any of its own."""
    given = as_list(annotations)
    unused = set(range(len(given)))
    parts = []
    names = []
    for number, data in enumerate(inputs, 1):
        part = load_one(data, request, given, _checked_matrix)
        if part.source.obstacle:
            raise InputError(f"{data}: {part.source.obstacle}")
        *tables, own = part.annotations
        ids = list(map(str, part.samples))
        fitting = {at: t for at, t in enumerate(tables) if count_known(pd.DataFrame(t).index, ids)}
        unused -= fitting.keys()
        about = joined([*fitting.values(), own], part.samples)
        parts.append(replace(part, annotations=(about.cells,), notes=(*part.notes, *about.notes)))
        names.append(name_text(Path(data).name) if is_path(data) else f"matrix {number}")
    if unused:
        sheet = given[min(unused)]
        name = sheet if is_path(sheet) else "A table of annotations"
        raise InputError(f"{name} names no sample of any of the files.")
    dataset = io.stacked(parts, names)
    check_ignored(dataset, request.ignore)
    return dataset


def _checked_matrix(data: Any, layer: str | None) -> Dataset:
    return as_matrix(as_dataset(data, layer))
