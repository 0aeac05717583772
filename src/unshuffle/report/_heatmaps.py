"""Figures with a column for each sample: groups and tracks above, and their keys below."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle.report import _tracks
from unshuffle.report._canvas import (
    MEDIUM,
    SMALL,
    Area,
    Axis,
    Canvas,
    Line,
    Picture,
    Plot,
    Text,
    box,
    fitted,
    text_width,
)
from unshuffle.report._grouping import Grouping
from unshuffle.report._keys import LINE, Entry, colour_bar, key, titled_keys
from unshuffle.report._style import BLUE_TO_RED, WIDTH, ink_over, shaded

MOST_TRACKS = 6
ROW = 0.115  # inches
BAND = 0.15
_MOST_NAMED = 60
_WIDEST_MARGIN = 2.3
_ROOM_FOR_A_NAME = 0.7
_REACH = 2.5  # standard deviations


class Heatmap(NamedTuple):
    canvas: Canvas
    cells: Picture


def heatmap(
    values: pd.DataFrame,
    columns: Grouping,
    rows: Sequence[str],
    height: float,
    tracks: Sequence[_tracks.Track],
    *,
    binary: bool = False,
    alone: bool = True,
) -> Heatmap:
    """`values` are samples × features, and `rows` are the features' labels, if they have any.

    Unless the figure stands `alone`, it leaves out the samples' ids and the key to the groups.
    """
    cells = values.to_numpy(float)
    drawn = cells[values.index.get_indexer(columns.places.index)].T
    if binary:
        pixels = shaded(drawn, ("#f8fbff", "#2f7ebc"))
    else:
        spread = values.std().to_numpy(float)[:, None]
        scores = (drawn - values.mean().to_numpy(float)[:, None]) / np.where(spread > 0, spread, 1)
        pixels = shaded(0.5 + scores / (2 * _REACH), BLUE_TO_RED)
    size = min(SMALL, 68 * height / max(len(rows), 1))
    left = margin([each.name for each in tracks], [text_width(row, size) for row in rows])
    width = WIDTH - left - 0.55

    canvas = Canvas(height=0.03)
    canvas.append(_tracks.strips(tracks, columns.places.index, left, width))
    canvas.height += 0.03
    untold = add_band(canvas, columns, left, width)
    picture = Picture(left, canvas.height, width, height, pixels)
    canvas.add(picture, *_dividers(columns, picture.x, picture.y, width, height))
    for place, row in enumerate(rows):
        y = picture.y + height * (place + 0.5) / len(rows)
        canvas.add(Text(left - 0.1, y, fitted(row, left - 0.12, size), size, "right"))
    if not binary:
        ticks = {0.5 + n / (2 * _REACH): f"{n}".replace("-", "−") for n in (-2, 0, 2)}
        bar = colour_bar(BLUE_TO_RED, ticks, "SD from the mean")
        canvas.place(bar, left + width + 0.08, picture.y)
    canvas.height = max(canvas.height, picture.y + height)
    if alone:
        _add_ids(canvas, columns.places.index, left, picture.y + height, width)
    add_keys(canvas, untold if alone else [], tracks, left)
    return Heatmap(canvas, picture)


def mixtures(
    shares: pd.DataFrame, columns: Grouping, parts: Sequence[str], colours: Sequence[str]
) -> Canvas:
    """Each sample as a stack of its `shares` of the `parts`."""
    left, height = 0.6, 1.5
    width = WIDTH - left - 0.05
    canvas = Canvas(height=0.03)
    untold = add_band(canvas, columns, left, width)
    top = canvas.height
    n = len(columns.places)
    edges = np.arange(n + 1).repeat(2)[1:-1]
    levels = shares.loc[columns.places.index].to_numpy().cumsum(axis=1).repeat(2, axis=0)
    # Each part is filled down to the axis, and the lower ones cover it.
    areas = [
        Area([*edges, n, 0], [*level, 0, 0], colour)
        for level, colour in zip(levels.T, colours, strict=True)
    ]
    share = Axis(0, 1, "Share of the sample", [0, 0.5, 1])
    canvas.add(
        Plot(left, top, width, height, Axis(0, n, ticks=[]), share, areas[::-1]),
        *_dividers(columns, left, top, width, height),
    )
    canvas.height += height
    _add_ids(canvas, columns.places.index, left, canvas.height, width)
    canvas.place(key([*map(Entry, parts, colours)], width), left, canvas.height + LINE / 2)
    add_keys(canvas, untold, [], left)
    return canvas


def margin(titles: Sequence[str], widths: Sequence[float] = ()) -> float:
    """The room on the left for these bold titles, and for labels of these widths."""
    widest = max([0.4, *widths, *(1.12 * text_width(title) for title in titles)])
    return min(widest + 0.14, _WIDEST_MARGIN)


def add_band(canvas: Canvas, columns: Grouping, left: float, width: float) -> list[Entry]:
    """Add the groups as a band of colour. Return a key, if the band cannot name them all."""
    top = canvas.height
    is_told = True
    for place, start, length in _stretches(columns, left, width):
        canvas.add(box(start, top, length, BAND, columns.colours[place]))
        wanted = columns.given[place] or columns.marks[place]
        text = fitted(wanted, length - 0.04) if length > _ROOM_FOR_A_NAME else wanted
        tried = product([text, columns.marks[place]], [MEDIUM, SMALL, 5.5])
        text, size = next((each for each in tried if text_width(*each) < length), ("", SMALL))
        ink = ink_over(columns.colours[place])
        canvas.add(Text(start + length / 2, top + BAND / 2, text, size, "center", ink))
        is_told &= text == wanted
    canvas.height += BAND + 0.03
    pairs = zip(columns.marks, columns.given, strict=True)
    labels = [f"{mark}: {name}" if name else mark for mark, name in pairs]
    return [] if is_told else [*map(Entry, labels, columns.colours)]


def add_keys(
    canvas: Canvas, groups: Sequence[Entry], tracks: Sequence[_tracks.Track], left: float
) -> None:
    keys = [("Group", groups)] * bool(groups) + [(each.name, each.key) for each in tracks]
    canvas.height += LINE / 2 if keys else 0
    canvas.append(titled_keys(keys, left, canvas.width))
    canvas.height += 0.05


def _stretches(columns: Grouping, left: float, width: float) -> list[tuple[int, float, float]]:
    """For each group that is drawn: its place, where it starts, and its length."""
    places, starts, sizes = np.unique(columns.places, return_index=True, return_counts=True)
    unit = width / len(columns.places)
    stretches = zip(places, left + unit * starts, unit * sizes, strict=True)
    return [stretch for stretch in stretches if stretch[0] >= 0]


def _dividers(
    columns: Grouping, left: float, top: float, width: float, height: float
) -> list[Line]:
    starts = [start for _, start, _ in _stretches(columns, left, width)[1:]]
    thickness = 1.2 if len(starts) < 15 else 0.5
    return [Line([x, x], [top, top + height], "#ffffff", thickness) for x in starts]


def _add_ids(canvas: Canvas, samples: pd.Index, left: float, top: float, width: float) -> None:
    if len(samples) <= _MOST_NAMED:
        add_upright_labels(canvas, samples, left, top, width)


def add_upright_labels(
    canvas: Canvas, labels: Sequence[object], left: float, top: float, width: float
) -> None:
    """Below equal columns that end at `top`."""
    texts = [fitted(label, 1.1, 5.5) for label in labels]
    for column, text in enumerate(texts):
        x = left + width * (column + 0.5) / len(texts)
        canvas.add(Text(x, top + 0.04, text, 5.5, "right", turned=True))
    canvas.height = max(canvas.height, top + 0.06 + max(text_width(text, 5.5) for text in texts))
