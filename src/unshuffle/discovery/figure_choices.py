"""What the figures of a result show. The choices, and the values that they need, stay with it."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_DRAWN_FEATURES, MAX_TRACKS
from unshuffle._core.options import option
from unshuffle._core.wording import check_choice, folded, listed
from unshuffle.analyses.maps import map_of
from unshuffle.discovery.cohort import checked_groups, prepared_values
from unshuffle.discovery.names import feature_labels, features_called

VIEWS = {"umap": "UMAP", "tsne": "t-SNE"}
FIGURE_TABLES = ("chosen_values", "colouring", *VIEWS)

_COLUMNS = {"above": "supergroup", "chosen": "group", "below": "subgroup"}
# What each choice is when none has been made.
_USUAL: dict[str, Any] = {
    "genes": [],
    "level": "chosen",
    "colour_by": "group",
    "view": "axes",
    "paper": False,
}

Names = str | Iterable[str] | None


def choices(found: Any) -> dict[str, Any]:
    return found.settings.get("figures", {})


def level_column(found: Any, level: str | int) -> str:
    """The column of `samples` that holds a level, or the groups at some k."""
    if level == "chosen":
        return "group"
    if level not in _COLUMNS:
        if f"k{level}" in found.samples:
            return f"k{level}"
        ks = listed(sorted(found.consensus), 20)
        raise InputError(
            f"{option('level', level)} cannot be used. It is above, chosen, below, or a k that "
            f"was tried: {ks}."
        )
    if not has_level(found, str(level)):
        raise InputError(f"The search found no level {level} these groups.")
    return _COLUMNS[str(level)]


def has_level(found: Any, level: str) -> bool:
    if level == "chosen":
        return True
    marks = found.samples.get(_COLUMNS[level], pd.Series()).unique()
    return any(mark[-1:].isalpha() for mark in marks)


def with_choices(found: Any, **given: Any) -> Any:
    """The result with the choices that are not None, beside its earlier ones."""
    given = {name: choice for name, choice in given.items() if choice is not None}
    is_search = "marker_values" in found.INNER_TABLES
    shared = () if "usage" in found.TABLES else ("tracks", "colour_by")
    if refused := [name for name in given if not is_search and name not in shared]:
        raise InputError(f"{option(refused[0])} is for the result of discover.")
    tables = dict(found.tables)
    if "view" in given:
        check_choice("view", given["view"], [_USUAL["view"], *VIEWS])
    if "level" in given:
        level_column(found, given["level"])
    if "tracks" in given:
        given["tracks"] = [_track(found, name) for name in _texts(given["tracks"], MAX_TRACKS)]
    if "genes" in given:
        given["genes"] = _texts(given["genes"], MAX_DRAWN_FEATURES)
        tables.pop("chosen_values", None)
        if given["genes"]:
            tables["chosen_values"] = _heatmap_values(found, given["genes"])
    if "colour_by" in given:
        tables.pop("colouring", None)
        if given["colour_by"] != _USUAL["colour_by"]:
            tables["colouring"] = _colouring(found, str(given["colour_by"]))
    if (view := given.get("view")) in VIEWS and view not in tables:
        tables[view] = map_of(checked_groups(found, f"A {VIEWS[view]} map"), view)
    made = {name: c for name, c in (choices(found) | given).items() if c != _USUAL.get(name)}
    settings = {name: each for name, each in found.settings.items() if name != "figures"}
    return replace(found, tables=tables, settings=settings | ({"figures": made} if made else {}))


def _texts(given: Any, most: int) -> list[str]:
    texts = [str(each) for each in (given if pd.api.types.is_list_like(given) else [given])]
    if len(texts) > most:
        raise InputError(f"{listed(texts, 3)} are more than a figure can show, which is {most}.")
    return [text for text in dict.fromkeys(texts) if text]


def _annotation(found: Any, name: str) -> str | None:
    alike = [other for other in found.annotations if folded(other) == folded(name)]
    return name if name in found.annotations else alike[0] if len(alike) == 1 else None


def _track(found: Any, name: str) -> str:
    if meant := _annotation(found, name):
        return meant
    known = listed(list(found.annotations), 20) or "none"
    raise InputError(f"The result has no annotation '{name}'. It has {known}.")


def _colouring(found: Any, name: str) -> pd.DataFrame:
    if meant := _annotation(found, name):
        return found.annotations[[meant]]
    if name == "confidence":
        return found.samples[[name]]
    if "marker_values" not in found.INNER_TABLES:
        _track(found, name)
    values = _feature_values(found, [name], found.coordinates.index, "annotation or feature")
    return values.iloc[:, [values.std().argmax()]]


def _heatmap_values(found: Any, genes: list[str]) -> pd.DataFrame:
    return _feature_values(found, genes, found.marker_values.index, "feature")


def _feature_values(found: Any, wanted: list[str], samples: pd.Index, noun: str) -> pd.DataFrame:
    """Under the features' names in figures. They come from the result if it holds them all."""
    features = found.centres.index
    places = features_called(found, wanted)
    if unknown := [name for name, own in zip(wanted, places, strict=True) if not len(own)]:
        known = [*map(str, features), *found.symbol_of.values(), *found.annotations]
        near = get_close_matches(unknown[0], known, n=1)
        hint = "".join(f" Did you mean '{name}'?" for name in near)
        raise InputError(
            f"The result has no {noun} {listed([repr(name) for name in unknown])}. Features "
            f"go by ids such as {listed(list(features[:2])) or 'none'}, and those that hardly vary "
            f"are left out.{hint}"
        )
    columns = pd.unique(np.concatenate(places))
    ids = features[columns]
    stored = found.marker_values
    is_stored = ids.is_unique and stored.columns.is_unique and ids.isin(stored.columns).all()
    if is_stored and (found.cohort is None or samples.isin(stored.index).all()):
        values = stored[ids]
    else:
        need = f"Drawing {listed(list(ids[~ids.isin(stored.columns)]) or list(ids), 3)}"
        values = prepared_values(checked_groups(found, need), columns).loc[samples]
    return values.set_axis(feature_labels(found, ids), axis=1)
