"""The names and colours that a user gives to groups, and the names that features go by."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_NAME_LENGTH
from unshuffle._core.wording import listed, printable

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
    """What figures call these features. A description of one word is a symbol, and leads."""
    described = _descriptions(found)
    names = []
    for name in map(str, ids):
        text = described.get(name, "").strip()
        if text not in ("", name):
            name = f"{name}: {text}" if " " in text else f"{text} ({name})"
        names.append(name)
    return names


def features_called(found: Any, ids: pd.Index, wanted: str) -> list[int]:
    """The places among `ids` of the features with this id, or else with this name."""
    texts = [str(each) for each in ids]
    if wanted in texts:
        return [place for place, text in enumerate(texts) if text == wanted]
    described = _descriptions(found)
    return [
        place
        for place, (text, name) in enumerate(zip(texts, feature_names(found, ids), strict=True))
        if wanted.casefold() in (each.casefold().partition(" (")[0] for each in (text, name))
        or described.get(text, "").casefold().split()[:1] == [wanted.casefold()]
    ]


def _descriptions(found: Any) -> dict[str, str]:
    cohort = getattr(found, "cohort", None)
    if cohort and cohort.matrix.descriptions is not None:
        pairs = zip(cohort.matrix.features, cohort.matrix.descriptions, strict=True)
    elif "description" in found.markers:
        pairs = zip(found.markers["feature"], found.markers["description"], strict=True)
    else:
        return {}
    return {str(name): text for name, text in pairs if isinstance(text, str)}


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
