"""Annotations as colours: for strips above a heatmap, and for points."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.wording import counted
from unshuffle.analyses.associations import related
from unshuffle.data.annotations.technical import words_of
from unshuffle.discovery import Result
from unshuffle.discovery.figure_choices import choices
from unshuffle.preprocessing import MEASURED
from unshuffle.report._canvas import Canvas, Line, Picture, Text, fitted, round_numbers
from unshuffle.report._keys import Entry
from unshuffle.report._style import COLOURS, in_order, number_text, rgb, shades

# Paul Tol's muted and light colours: none is that of one of the first groups.
_LEVELS = (
    *("#332288", "#ddcc77", "#cc6677", "#44aa99", "#882255"),
    *("#bbccee", "#999933", "#555555", "#ee8866"),
)
_OTHER = "#bbbbbb"
_MISSING = "#ffffff"
_SCALES = (
    ("#dedcee", "#8f8ac1", "#3f007d"),
    ("#d3eecd", "#5db86b", "#00441b"),
    ("#fddcb8", "#f67d2c", "#7f2704"),
    ("#d0e1f2", "#57a0ce", "#08306b"),
)
_STEPS = 33
_NO, _YES = "#d9d9d9", "#333333"
_ANSWERS = (
    dict.fromkeys(["false", "no", "n", "0", "neg", "negative", "absent", "wt", "-"], _NO)
    | dict.fromkeys(["true", "yes", "y", "1", "pos", "positive", "present", "mut", "+"], _YES)
    | {"wild type": _NO, "wildtype": _NO, "mutant": _YES, "mutated": _YES}
)
_DEGREES = (
    *("none", "never", "low", "mild", "early", "former", "medium", "mid", "intermediate"),
    *("moderate", "high", "severe", "late", "advanced", "current"),
)
_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi")
_STAGE = re.compile(r"(|.*?[\W_]|[a-z]+(?=\d))(\d+|iv|vi?|i{1,3})([a-d]?\d?)")
_RANKS = re.compile(
    r"\b(stage|grade|score|gleason|ecog|dose|age|time|hours?|days?|weeks?|months?|passage|"
    r"[cp]?[tnmg])\b"
)
STRIP = 0.11  # inches


class Track(NamedTuple):
    name: str
    places: pd.Series  # by sample, the place of its colour
    colours: list[str]  # the last is for a missing value
    key: list[Entry]


def tracks(found: Result, most: int) -> list[Track]:
    """Those that the user chose, or else the `most` that go best with the groups."""
    names = choices(found).get("tracks")
    if names is None:
        names = list(found.annotations)
        if len(found.associations):
            ranked = found.associations.sort_values("followed", ascending=False, kind="stable")
            names = [name for name in related(ranked) if name in names]
        names = [name for name in names if name not in MEASURED or name in found.confounders][:most]
    return [track(found.annotations[name], number) for number, name in enumerate(names)]


def track(cells: pd.Series, number: int = 0, palette: Sequence[str] = _LEVELS) -> Track:
    """Its `number` among the tracks varies the colours."""
    scale = _SCALES[number % len(_SCALES)]
    if cells.dtype.kind == "f":
        places, colours, key = _quantity(cells, scale)
    else:
        counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        turned = np.roll(palette, -2 * number).tolist()
        shown = _meaningful(list(counts.index), str(cells.name), scale) or dict(
            zip(in_order(counts.index[: len(palette)]), turned, strict=False)
        )
        colours = [*shown.values(), _OTHER]
        places = pd.Index(list(shown)).get_indexer(cells) % len(colours)
        key = [Entry(*pair) for pair in shown.items()]
        if len(others := counts.index.difference(list(shown))):
            key.append(
                Entry(counted(len(others), "other") if others[1:].size else others[0], _OTHER)
            )
    known = cells.notna().to_numpy()
    if not known.all():
        key.append(Entry("missing", _MISSING))
    places = pd.Series(np.where(known, places, len(colours)), cells.index)
    return Track(str(cells.name), places, [*colours, _MISSING], key)


def point_track(cells: pd.Series) -> Track:
    """For points, of which many more kinds can be told apart than of thin strips."""
    if cells.dtype.kind != "f":
        return track(cells, palette=_LEVELS if cells.nunique() <= len(_LEVELS) else COLOURS)
    # Not by rank, which would spread the cells that lack a gene over most of the shades.
    colours = shades(_STEPS, _SCALES[0])
    low, span = cells.min(), cells.max() - cells.min() or 1
    places = ((cells - low) / span * (_STEPS - 1)).round().fillna(_STEPS).astype(int)
    key = [
        Entry(number_text(value), colours[round((value - low) / span * (_STEPS - 1))])
        for value in round_numbers(low, low + span)[::-1]
    ]
    key += [Entry("missing", _MISSING)] * bool(cells.isna().any())
    return Track(str(cells.name), places, [*colours, _MISSING], key)


def _quantity(cells: pd.Series, scale: Sequence[str]) -> tuple[np.ndarray, list[str], list[Entry]]:
    """Shaded by rank, so that one wild value does not leave the rest in one shade."""
    colours = shades(_STEPS, scale)
    places = (cells.rank(pct=True).fillna(0) * (_STEPS - 1)).round().to_numpy(int)
    marked = cells.quantile([0, 0.25, 0.5, 0.75, 1], interpolation="nearest").dropna().unique()
    firsts = [np.argmax(cells.to_numpy() == value) for value in marked]
    return places, colours, [Entry(number_text(cells.iloc[i]), colours[places[i]]) for i in firsts]


def _meaningful(levels: list[str], name: str, scale: Sequence[str]) -> dict[str, str]:
    """Colours for yes and no, or for levels with an order, such as stages. Otherwise none."""
    answers = {level: _ANSWERS.get(level.lower(), "") for level in levels}
    if sorted(answers.values()) == sorted([_NO, _YES]):
        return dict(sorted(answers.items(), key=lambda pair: pair[1] == _YES))
    ranks = {level: rank for level in levels if (rank := _rank(level.lower(), name))}
    # One level, such as TX or "unknown", may stand outside the order.
    if len(ranks) < max(2, len(levels) - 1) or len({rank[0] for rank in ranks.values()}) > 1:
        return {}
    return dict(zip(sorted(ranks, key=ranks.__getitem__), shades(len(ranks), scale), strict=True))


def _rank(level: str, name: str) -> tuple[str, int, str] | None:
    """("stage ", 2, "b") for "stage iib". Mere numbers have no order: they may count batches."""
    if level in _DEGREES:
        return "", _DEGREES.index(level), ""
    if not (parts := _STAGE.fullmatch(level)):
        return None
    prefix, numeral, suffix = parts.groups()
    if not numeral.isdecimal():
        return prefix, _ROMAN.index(numeral), suffix
    is_rank = _RANKS.search(words_of(f"{name} {prefix}"))
    return (prefix, int(numeral), suffix) if is_rank else None


def strips(some: Sequence[Track], samples: pd.Index, left: float, width: float) -> Canvas:
    """A strip for each track, with its name in the margin `left`."""
    canvas = Canvas(left + width, STRIP * len(some))
    if some:
        pixels = np.array([rgb(each.colours)[each.places[samples]] for each in some])
        canvas.add(Picture(left, 0, width, canvas.height, pixels))
    for row, each in enumerate(some):
        name = fitted(each.name, (left - 0.1) / 1.12)
        canvas.add(
            Text(left - 0.06, STRIP * (row + 0.5), name, align="right", bold=True),
            Line([left, left + width], [STRIP * (row + 1)] * 2, "#ffffff", 1),
        )
    return canvas
