"""What the colours of a figure mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unshuffle.report._canvas import (
    SMALL,
    Canvas,
    Picture,
    Points,
    Text,
    box,
    fitted,
    text_width,
)
from unshuffle.report._style import shaded

LINE = 0.135  # inches
_SWATCH = 0.09


class Entry(NamedTuple):
    label: str
    colour: str
    shape: int | None = None  # that of a point; by default, a swatch
    hollow: bool = False


def key(entries: Sequence[Entry], width: float, *, stacked: bool = False) -> Canvas:
    """The entries run along lines, unless they are `stacked` one to a line."""
    canvas = Canvas(width, LINE)
    x = 0.0
    for entry in entries:
        label = fitted(entry.label, width - 0.15)
        length = 0.13 + text_width(label)
        if x and (stacked or x + length > width):
            x = 0
            canvas.height += LINE
        y = canvas.height - LINE / 2
        if entry.shape is None:
            canvas.add(box(x, y - _SWATCH / 2, _SWATCH, _SWATCH, entry.colour, "#999999"))
        else:
            canvas.add(Points([x + _SWATCH / 2], [y], entry.colour, 5, entry.shape, entry.hollow))
        canvas.add(Text(x + 0.13, y, label))
        x += length + 0.1
    return canvas


def titled_keys(keys: Sequence[tuple[str, Sequence[Entry]]], left: float, width: float) -> Canvas:
    """One below another, each with its title in the margin `left`."""
    canvas = Canvas(width)
    for title, entries in keys:
        title = fitted(title, (left - 0.1) / 1.12)
        canvas.add(Text(left - 0.06, canvas.height + LINE / 2, title, align="right", bold=True))
        canvas.place(key(entries, width - left - 0.03), left, canvas.height)
    return canvas


def colour_bar(scale: Sequence[str], ticks: dict[float, str], label: str) -> Canvas:
    """Upright. `ticks` has their texts by place, from 0 at the foot to 1."""
    length = 1.0
    beside = 0.13 + max(map(text_width, ticks.values()))
    canvas = Canvas(beside + 0.16, length + 0.1)
    canvas.add(
        Picture(0, 0.05, 0.09, length, shaded(np.linspace(1, 0, 64)[:, None], scale)),
        box(0, 0.05, 0.09, length, edge="#999999"),
        *(Text(0.13, 0.05 + length * (1 - place), text) for place, text in ticks.items()),
        Text(beside + 0.08, 0.05 + length / 2, fitted(label, 1.2), SMALL, "center", turned=True),
    )
    return canvas
