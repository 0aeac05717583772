"""The samples as points in a plane."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Result
from unshuffle.discovery.discover import DOUBTFUL_BELOW
from unshuffle.discovery.figure_choices import choices
from unshuffle.report import _tracks
from unshuffle.report._canvas import (
    SHAPES,
    SMALL,
    Axis,
    Canvas,
    Mark,
    Plot,
    Points,
    Text,
    box,
    fitted,
    padded,
    text_width,
)
from unshuffle.report._grouping import Grouping, grouping
from unshuffle.report._keys import LINE, Entry, key
from unshuffle.report._style import GREY, INK, WIDTH

_MOST_DRAWN = 20_000
_FEWEST_DRAWN = 200  # of a group
_CROWDED = 1000  # points, among which shapes cannot be told apart
_LABELLED_FROM = 8  # groups
_LEFT = 0.55  # inches


def scatter(found: Result, coordinates: pd.DataFrame, *, scaled: bool = True) -> Canvas:
    """The axes are labelled by the columns' names. Unless they are `scaled`, they have no ticks."""
    canvas, title, entries = points(found, coordinates, 4.9, 3.8, scaled=scaled)
    beside = canvas.width + 0.15
    room = WIDTH - beside
    longest = max(text_width(entry.label) for entry in entries)
    if LINE * (len(entries) + 2) < canvas.height and longest < room - 0.15:
        canvas.add(Text(beside, 0.1, fitted(title, room / 1.12), bold=True))
        canvas.place(key(entries, room, stacked=True), beside, 0.05 + LINE * bool(title))
    else:
        canvas = points(found, coordinates, WIDTH - 0.05, 4.6, scaled=scaled)[0]
        canvas.add(Text(_LEFT, canvas.height, fitted(title, 5), bold=True))
        canvas.place(key(entries, WIDTH - _LEFT), _LEFT, canvas.height + LINE / 2 * bool(title))
    canvas.width = WIDTH
    canvas.height += 0.03
    return canvas


def points(
    found: Result, coordinates: pd.DataFrame, width: float, height: float, *, scaled: bool
) -> tuple[Canvas, str, list[Entry]]:
    """The plot alone, then the title and the entries of its key."""
    groups = grouping(found)
    if not found.colouring.empty:
        coordinates = coordinates[coordinates.index.isin(found.colouring.index)]
    coordinates = thinned(coordinates, groups, _MOST_DRAWN)
    x, y = coordinates.to_numpy(float).T
    places = groups.places[coordinates.index].to_numpy()
    size = float(np.clip(21 * np.sqrt(width * height / len(x)), 1.3, min(5.5, 2 + 0.8 * width)))
    title = ""
    if found.colouring.empty:
        doubtful = (found.confidence[coordinates.index] < DOUBTFUL_BELOW).to_numpy()
        if "level" in found.settings or "level" in choices(found):  # it is that of other groups
            doubtful = np.zeros_like(doubtful)
        marks, entries = _by_group(x, y, size, groups, places, doubtful)
    else:
        track = _tracks.point_track(found.colouring.iloc[:, 0])
        shades = track.places[coordinates.index].to_numpy()
        missing = len(track.colours) - 1
        marks = [Points(x[shades == missing], y[shades == missing], GREY, size, hollow=True)]
        marks += [
            Points(x[shades == shade], y[shades == shade], colour, size)
            for shade, colour in enumerate(track.colours[:missing])
        ]
        title = track.name
        entries = [
            Entry(label, GREY, 0, True) if colour == track.colours[-1] else Entry(label, colour, 0)
            for label, colour, *_ in track.key
        ]

    left, below = (_LEFT, 0.38) if scaled else (0.25, 0.22)
    sides = width - left, height - below - 0.05
    axes = _equal_axes(coordinates, sides, scaled)
    plot = Plot(left, 0.05, *sides, *axes, [mark for mark in marks if len(mark.x)])
    canvas = Canvas(width, height, [plot])
    if _is_labelled(groups, len(x)):
        canvas.add(*_labels(groups, places, *plot.on_canvas(x, y)))
    return canvas, title, entries


def _is_labelled(groups: Grouping, drawn: int) -> bool:
    return len(groups.marks) >= (2 if drawn > _CROWDED else _LABELLED_FROM)


def thinned(coordinates: pd.DataFrame, groups: Grouping, most: int) -> pd.DataFrame:
    """Every so many members of each large group."""
    if len(coordinates) <= most:
        return coordinates
    places = groups.places[coordinates.index]
    sizes = places.groupby(places).transform("size")
    counts = np.maximum(_FEWEST_DRAWN, most * sizes // len(places))
    return coordinates[places.groupby(places).cumcount() % -(-sizes // counts) == 0]


def _by_group(
    x: np.ndarray,
    y: np.ndarray,
    size: float,
    groups: Grouping,
    places: np.ndarray,
    doubtful: np.ndarray,
) -> tuple[list[Points], list[Entry]]:
    names = groups.names if len(groups.marks) > 1 else [groups.given[0] or "Samples"]
    marks = [Points(x[places < 0], y[places < 0], GREY, size)]
    entries = []
    for place, (name, members) in enumerate(zip(names, groups.sizes, strict=True)):
        colour = groups.colours[place]
        shape = 0 if len(x) > _CROWDED else place % len(SHAPES)
        for hollow in (False, True):
            chosen = (places == place) & (doubtful == hollow)
            marks.append(Points(x[chosen], y[chosen], colour, size, shape, hollow))
        if groups.given[place] and _is_labelled(groups, len(x)):
            name = f"{groups.marks[place]}: {name}"
        entries.append(Entry(f"{name} (n = {members:,})", colour, shape))
    if (places < 0).any():
        entries.append(Entry("In no group", GREY, 0))
    if doubtful.any():
        entries.append(Entry(f"Hollow: confidence under {DOUBTFUL_BELOW}", INK, 0, hollow=True))
    return marks, entries


def _equal_axes(
    coordinates: pd.DataFrame, sides: tuple[float, float], scaled: bool
) -> tuple[Axis, Axis]:
    """One unit is as long on the one as on the other."""
    spans = [padded(values) for _, values in coordinates.items()]
    unit = max((span.high - span.low) / side for span, side in zip(spans, sides, strict=True))
    across, up = (
        Axis(
            (span.low + span.high - unit * side) / 2,
            (span.low + span.high + unit * side) / 2,
            fitted(name, side + 0.3, 7.5),
            None if scaled else [],
        )
        for span, side, name in zip(spans, sides, coordinates.columns, strict=True)
    )
    return across, up


def _labels(groups: Grouping, places: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[Mark]:
    """Each group's name, or its number if that is too long; above it, where it would hide it."""
    marks: list[Mark] = []
    for place in np.unique(places[places >= 0]):
        left, middle, right = np.quantile(x[places == place], [0.05, 0.5, 0.95])
        name = groups.given[place]
        text = name if 0 < text_width(name) < right - left + 0.2 else groups.marks[place]
        length = text_width(text) + 0.05
        top, level, foot = np.quantile(y[places == place], [0.05, 0.5, 0.95])
        if foot - top < 0.25 or np.sum(places == place) < 50:
            level = top - 0.1
        else:
            marks.append(box(middle - length / 2, level - 0.06, length, 0.12, "#ffffff", GREY))
        marks.append(Text(middle, level, text, SMALL, "center"))
    return marks
