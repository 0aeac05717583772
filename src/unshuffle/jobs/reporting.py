"""The command `report`: an earlier result again, with names, other figures or further tables."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import full_path
from unshuffle._core.wording import check_choice
from unshuffle._runtime.context import current_context
from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.cohort import with_cohort
from unshuffle.discovery.exports import EXPORTS
from unshuffle.discovery.other_level import check_level
from unshuffle.jobs.inputs import accepted, loaded_as_before, request_for
from unshuffle.store.destination import claimed
from unshuffle.store.folder import load, save_to

Location = str | PathLike[str]


def with_data(found: Discovery, data: Any, **reading: Any) -> Discovery:
    request = request_for(features=set(map(str, found.centres.index)), **reading)
    if found.settings.get("scale"):
        request = request._replace(edges=False)
    dataset = loaded_as_before(data, request, found.settings, found.as_new_samples)
    return with_cohort(found, accepted(dataset))


def report(
    result: Location,
    out: Location,
    *,
    names: Mapping[str, str],
    colours: Mapping[str, str],
    level: str | None,
    figures: Mapping[str, Any],
    export: Sequence[str],
    data: Location | None,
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
    with claimed(out, [data] if data else []) as destination:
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
