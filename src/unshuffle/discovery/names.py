"""The names and colours that a user gives to groups, and the names that features go by."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_NAME_LENGTH
from unshuffle._core.wording import listed, printable
from unshuffle.analyses.symbols import display_names
from unshuffle.data.layers import told_by_layer
from unshuffle.prediction.features import matched

_LEVELS = ("group", "supergroup", "subgroup")


def group_name(found: Any, group: object) -> str:
    """Return "B cell", or "Group 2" for one without a name."""
    return found.names.get(str(group)) or f"Group {group}"


def called(found: Any, group: object) -> str:
    """What follows the word "group" in a sentence: "1 (B cell)", or "2"."""
    name = found.names.get(str(group))
    return f"{group} ({name})" if name else str(group)


def sizes_by_name(found: Any) -> str:
    """Return "B cell (95) and group 2 (33)"."""
    parts = [
        f"{found.names.get(str(group), f'group {group}')} ({size:,})"
        for group, size in found.sizes.items()
        if size
    ]
    return listed(parts, len(parts))


def feature_names(found: Any, ids: Iterable[object]) -> list[str]:
    """Each one's gene symbol, or else its id; and its layer if there are several."""
    texts = [str(each) for each in ids]
    names = display_names(texts, found.symbol_of)
    for place, text in enumerate(texts):
        if layer := found.layer_of.get(text):
            own = names[place].removesuffix(told_by_layer("", layer))
            names[place] = told_by_layer(own, layer)
    return names


def marker_ids(found: Any, markers: pd.DataFrame) -> list[Any]:
    """Their ids in the other tables. A table of markers has each as its own layer names it."""
    if "layer" not in markers:
        return list(markers["feature"])
    told = map(told_by_layer, markers["feature"], markers["layer"])
    return [
        longer if longer in found.layer_of else own
        for longer, own in zip(told, markers["feature"], strict=True)
    ]


def marker_names(found: Any, markers: pd.DataFrame) -> list[str]:
    return _told_apart(found, marker_ids(found, markers))


def feature_labels(found: Any, ids: Iterable[object]) -> list[str]:
    """Names for a figure, which has room for the description of a marker without a symbol."""
    texts = [str(each) for each in ids]
    described = {}
    if "description" in (markers := found.markers):
        pairs = zip(marker_ids(found, markers), markers["description"].fillna(""), strict=True)
        described = {str(name): text.strip() for name, text in pairs}
    return [
        name
        if text in found.symbol_of or described.get(text, "") in ("", text)
        else f"{name}: {described[text]}"
        for text, name in zip(texts, _told_apart(found, texts), strict=True)
    ]


def _told_apart(found: Any, ids: list[Any]) -> list[str]:
    """Several probes of one gene get their ids too."""
    names = feature_names(found, ids)
    counts = Counter(names)
    return [
        f"{name} ({id_})" if counts[name] > 1 and str(id_) in found.symbol_of else name
        for id_, name in zip(ids, names, strict=True)
    ]


def features_called(found: Any, wanted: list[str]) -> list[Ints]:
    """For each of these ids or symbols, the places of its features in the table `centres`."""
    ids = found.centres.index.astype(str)
    suffixes = [told_by_layer("", found.layer_of.get(each, "")) for each in ids]
    codes, own = pd.factorize(pd.Index(map(str.removesuffix, ids, suffixes)))
    asked = matched(own, pd.Index(wanted), (found.symbol_of, {})).columns[codes]
    names = pd.Index(feature_names(found, ids))
    return [
        np.flatnonzero((asked == place) | (ids == name) | (names == name))
        for place, name in enumerate(wanted)
    ]


def with_names(found: Any, names: Mapping[Any, str], colours: Mapping[Any, str]) -> Any:
    """The result with these beside those that it has. An empty text takes one away."""
    for setting, given, checked in (("names", names, _name), ("colours", colours, _colour)):
        if not isinstance(given, Mapping | pd.Series):
            raise InputError(f"The {setting} go by group, as in {{1: ..., 2: ...}}.")
        new = {_group(found, group): checked(text) for group, text in given.items()}
        settings = dict(found.settings)
        if kept := {g: text for g, text in (settings.pop(setting, {}) | new).items() if text}:
            settings[setting] = kept
        found = replace(found, settings=settings)
    tables = {
        name: table if name in found.INNER_TABLES else with_name_columns(found, table)
        for name, table in found.tables.items()
    }
    return replace(found, tables=tables)


def with_name_columns(found: Any, table: pd.DataFrame) -> pd.DataFrame:
    """With `group_name` after `group`, and likewise for the other levels, where any has a name."""
    for level in _LEVELS:
        if list(table.columns).count(level) != 1:
            continue
        table = table.drop(columns=f"{level}_name", errors="ignore")
        groups = table[level].dropna().unique() if found.names else []
        names = {group: group_name(found, group) for group in groups if group != ""}
        # A group that does not split is its own subgroup, which is no reason for a column.
        own = [str(group) for group in names if level == "group" or not str(group).isdecimal()]
        if any(group in found.names for group in own):
            cells = table[level].astype(object).map(names).fillna("").astype(str)
            table.insert(table.columns.get_loc(level) + 1, f"{level}_name", cells)
    return table


def _group(found: Any, given: object) -> str:
    """A group of any level, by its number, its letters or the name that it has."""
    marks = [str(group) for group in range(1, found.k + 1)]
    for level in _LEVELS[1:]:
        marks += sorted(set(found.samples.get(level, ())) - {"", *marks})
    text = str(given).strip()
    if text in marks:
        return text
    if len(named := [mark for mark, name in found.names.items() if name == text]) == 1:
        return named[0]
    raise InputError(f"The result has no group '{text}', only {listed(marks, 20)}.")


def _name(given: object) -> str:
    name = " ".join(printable("" if given is None else given).split())
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"The name '{name[:20]}…' is longer than {MAX_NAME_LENGTH} characters.")
    return name


def _colour(given: object) -> str:
    from PIL import ImageColor

    if given is None or given == "":
        return ""
    try:
        return f"#{bytes(ImageColor.getrgb(str(given).strip())[:3]).hex()}"
    except ValueError:
        raise InputError(
            f"'{given}' is no colour. Give a name such as teal, or a code such as #1b9e77."
        ) from None
