"""Annotations as strips of colour above a heatmap, and their key below it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from unshuffle._core.wording import counted
from unshuffle.discovery import Result
from unshuffle.preprocessing import MEASURED
from unshuffle.report._style import WIDTH, in_order, number_text, shortened

# Paul Tol's muted and light colours: none is that of one of the first groups.
_LEVELS = (
    "#332288",
    "#ddcc77",
    "#cc6677",
    "#44aa99",
    "#882255",
    "#bbccee",
    "#999933",
    "#555555",
    "#ee8866",
)
_OTHER = "#cccccc"
_RAMPS = ("Purples", "Greens", "Oranges", "Greys")
_LINE = 0.14  # inches
_LETTER = 0.05
_KEYS_FROM = 1.5


class Track(NamedTuple):
    name: str
    colours: pd.DataFrame  # sample × red, green, blue
    key: list[tuple[str, tuple[float, ...]]]


def tracks(found: Result, most: int) -> list[Track]:
    """The annotations that the groups follow most. Depth and the like only if they do."""
    names = list(found.annotations)
    if len(found.associations):
        ranked = found.associations.sort_values("followed", ascending=False, kind="stable")
        names = [name for name in ranked["annotation"] if name in names]
    names = [name for name in names if name not in MEASURED or name in found.confounders]
    return [_track(found.annotations[name], number) for number, name in enumerate(names[:most])]


def _track(cells: pd.Series, number: int) -> Track:
    colours = np.ones((len(cells), 3))
    known = cells.notna().to_numpy()
    if cells.dtype.kind == "f":
        ramp = colormaps[_RAMPS[number % len(_RAMPS)]]
        marks = np.array([0, 0.25, 0.5, 0.75, 1])
        colours[known] = ramp(0.15 + 0.85 * cells[known].rank(pct=True).to_numpy())[:, :3]
        shades = pd.Series(cells[known].rank(pct=True).to_numpy(), cells[known].to_numpy())
        marked = cells.quantile(marks, interpolation="nearest").unique()
        key = [
            (number_text(value), ramp(0.15 + 0.85 * np.mean(shades[value]))[:3]) for value in marked
        ]
    else:
        counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = in_order(counts.index[: len(_LEVELS)])
        key = [
            (level, to_rgb(_LEVELS[(i + 2 * number) % len(_LEVELS)]))
            for i, level in enumerate(shown)
        ]
        palette = np.array([*(shade for _, shade in key), to_rgb(_OTHER)])
        colours[known] = palette[pd.Index(shown).get_indexer(cells[known])]
        if others := len(counts) - len(shown):
            key.append((counted(others, "other"), to_rgb(_OTHER)))
    if not known.all():
        key.append(("missing", (1.0, 1.0, 1.0)))
    return Track(str(cells.name), pd.DataFrame(colours, cells.index), key)


def strips(some: Sequence[Track], samples: pd.Index) -> np.ndarray:
    """An image with a row per track."""
    return np.array([track.colours.loc[samples].to_numpy() for track in some])


def key_height(some: Sequence[Track]) -> float:
    """In inches."""
    return _LINE * (sum(_places(track)[-1][1] + 1 for track in some) + bool(some) / 2)


def draw_key(figure: Figure, some: Sequence[Track]) -> None:
    """At the foot of the figure, which must have left `key_height` free."""
    inches = figure.dpi_scale_trans
    y = key_height(some) - _LINE
    style: dict[str, Any] = {"transform": inches, "size": 6.5, "va": "center"}
    for track in some:
        figure.text(
            _KEYS_FROM - 0.1, y, shortened(track.name, 24), ha="right", weight="bold", **style
        )
        for (label, colour), (x, line) in zip(track.key, _places(track), strict=True):
            corner = x, y - line * _LINE - 0.04
            figure.add_artist(
                Rectangle(corner, 0.09, 0.09, fc=colour, ec="#999999", lw=0.3, transform=inches)
            )
            figure.text(x + 0.13, y - line * _LINE, shortened(label, 22), **style)
        y -= _LINE * (_places(track)[-1][1] + 1)


def _places(track: Track) -> list[tuple[float, int]]:
    """Where each entry of the key starts, and on which of its lines."""
    places = []
    x = _KEYS_FROM
    line = 0
    for label, _ in track.key:
        width = 0.27 + _LETTER * 1.1 * len(shortened(label, 22))
        if x + width > WIDTH:
            x = _KEYS_FROM
            line = line + 1
        places.append((x, line))
        x += width
    return places
