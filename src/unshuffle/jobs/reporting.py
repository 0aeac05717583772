"""The command `report`: an earlier result again, with names, other figures or further tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LAYERS
from unshuffle._core.options import option
from unshuffle._core.paths import full_path
from unshuffle._core.wording import check_choice, counted, listed
from unshuffle._runtime.context import current_context
from unshuffle.data.dataset import Dataset
from unshuffle.data.layers import are_several
from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.cohort import with_cohort
from unshuffle.discovery.exports import EXPORTS
from unshuffle.discovery.other_level import check_level
from unshuffle.jobs.choice import at_columns, at_rows
from unshuffle.jobs.inputs import Location, accepted, each_input, loaded_as_before, request_for
from unshuffle.jobs.layers import loaded_together, named_inputs
from unshuffle.store.destination import claimed
from unshuffle.store.folder import load, save_to


def with_data(found: Discovery, data: Any, **reading: Any) -> Discovery:
    request = request_for(features=set(map(str, found.centres.index)), **reading)
    if scale := found.settings.get("scale"):
        request = request._replace(edges=False)
    if layers := found.settings.get("layers"):
        data = _as_layers(data, layers)
        if isinstance(scale, Mapping):
            scale = {name: each for name, each in scale.items() if name in layers}
        dataset = loaded_together(data, request, None, scale or {})
    elif are_several(data):
        dataset = loaded_together(data, request, None)
    else:
        dataset = loaded_as_before(data, request, found.settings, found.as_new_samples)
    return with_cohort(found, _narrowed(accepted(dataset), found))


def _as_layers(data: Any, layers: list[str]) -> dict[str, Any]:
    """Under the result's names: by their own if those fit, and otherwise in order."""
    named = named_inputs(data if are_several(data) else [data])
    if named.keys() >= set(layers):
        return {name: named[name] for name in layers}
    if len(named) != len(layers) or isinstance(data, Mapping):
        raise InputError(
            f"This result was made from the layers {listed(layers, MAX_LAYERS)}. Give them all, "
            "under those names or in that order."
        )
    return dict(zip(layers, named.values(), strict=True))


def _narrowed(dataset: Dataset, found: Discovery) -> Dataset:
    """Only the result's samples and features, under its ids."""
    samples = found.samples.index
    scale = found.settings.get("scale")
    rows = dataset.samples.astype(str).get_indexer(samples.astype(str))
    if len(absent := samples[rows < 0]):
        raise InputError(
            f"These are not the data of the result: they lack {counted(len(absent), 'sample')} "
            f"of it ({listed(absent, 3)})."
        )
    if not np.array_equal(rows, np.arange(len(dataset.samples))):
        dataset = at_rows(dataset, rows, scale)
    dataset = replace(dataset, samples=samples)
    kept = dataset.features.astype(str).isin(found.centres.index.astype(str))
    if len(dataset.features) <= found.source["n_features"] or not kept.any():
        return dataset
    dataset = at_columns(dataset, kept, scale)
    return dataset if "chosen_from" in found.settings else replace(dataset, background=None)


def report(
    result: Location,
    out: Location,
    *,
    names: Mapping[str, str],
    colours: Mapping[str, str],
    level: str | None,
    figures: Mapping[str, Any],
    export: Sequence[str],
    data: Any,
    reading: Mapping[str, Any],
) -> Result:
    """`figures` and `reading` are the keywords of `with_figures` and `with_data`."""
    for name in export:
        check_choice("export", name, list(EXPORTS))
    context = current_context()
    found: Any = load(result)
    searched = {"level": level, "export": export, "data": data}
    if not isinstance(found, Discovery) and (given := [n for n, v in searched.items() if v]):
        raise InputError(f"{option(given[0])} is for the result of discover.")
    if names or colours:
        found = found.renamed(names, colours=colours)
    if level:
        check_level(found, level)
    with claimed(out, each_input(data) if data else []) as destination:
        if data:
            found = found.with_data(data, **reading)
        if level:
            found = found.renamed(level=level)
        found = found.with_figures(**figures)
        tables = _earlier_exports(found, result, export)
        tables |= {name: found.export(name) for name in export}
        context.progress("Writing the report")
        context.notes([*found.failures, *save_to(found, destination, tables)])
    return found


def _earlier_exports(
    found: Result, folder: Location, asked: Sequence[str]
) -> dict[str, pd.DataFrame | Path]:
    """They stay with the result. The matrix names no group, so its file is copied."""
    if not isinstance(found, Discovery):
        return {}
    files = {name: full_path(folder) / f"{name}.csv" for name in EXPORTS if name not in asked}
    return {
        name: file if name == "matrix" else found.export(name)
        for name, file in files.items()
        if file.is_file()
    }
