"""How the files were understood, as the facts that a page shows."""

from typing import Any

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle.data.dataset import Dataset
from unshuffle.data.layers import split_layers
from unshuffle.jobs.inspection import Inspection

_SHOWN = 5, 6  # samples and features


def preview_of(inspected: Inspection) -> dict[str, Any]:
    dataset = inspected.dataset
    parts = split_layers(dataset) or {"": dataset}
    preview = {
        "notes": dataset.notes,
        "parts": [_part(name, part) for name, part in parts.items()],
        "columns": list({str(name): None for sheet in dataset.annotations for name in sheet}),
        "steps": [],
        "obstacle": dataset.source.obstacle if dataset.kind is dataset.graph is None else "",
    }
    try:
        preview["steps"] = inspected.steps()
    except InputError as error:  # the annotations may not fit, though the data were read
        preview["obstacle"] = str(error)
    return preview


def _part(name: str, dataset: Dataset) -> dict[str, Any]:
    cells = io.first_cells(dataset, *_SHOWN)
    return {
        "layer": name,
        "n_samples": len(dataset.samples),
        "n_features": len(dataset.features),
        "features": list(map(str, cells.columns)),
        "rows": [list(map(str, row)) for row in cells.itertuples()],
    }
