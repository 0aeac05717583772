"""The page of `resolve`."""

from typing import Any

import numpy as np

from unshuffle.discovery import Resolution
from unshuffle.report._canvas import Canvas, Line, Picture, Text, fitted, text_width
from unshuffle.report._style import COLOURS, WIDTH, rgb

_MOST_NAMED = 70
_BINARY = "#dbe7f3", "#0072b2"


def values(found: Resolution) -> dict[str, Any]:
    largest = found.samples[found.labels <= 10].reset_index()
    ambiguous = found.samples.loc[found.shown.index, "ambiguous"]
    return {
        "starred": len(ambiguous) <= _MOST_NAMED and ambiguous.any(),
        "groups": largest.sort_values(["ambiguous", "gaps"], kind="stable").groupby("group"),
    }


def matrix(found: Resolution) -> Canvas:
    cells = found.shown
    drawn = found.samples.loc[cells.index]
    ranks = cells if len(found.symbols) <= 10 else cells.rank(method="dense") - 1
    shades = _BINARY if len(found.symbols) <= 2 else COLOURS[:10]
    pixels = rgb([*shades, "#ffffff"])[(ranks % len(shades)).fillna(-1).to_numpy(int)]
    named = len(cells) <= _MOST_NAMED
    headings = [fitted(name, 1.3) for name in cells.columns if cells.shape[1] <= _MOST_NAMED]
    left, top = 1.25, 0.1 + max(map(text_width, headings), default=0)
    width, height = WIDTH - left - 0.5, float(np.clip(0.11 * len(cells), 0.6, 9))
    row = height / len(cells)
    canvas = Canvas(WIDTH, top + height + 0.05, [Picture(left, top, width, height, pixels)])
    for column, heading in enumerate(headings):
        x = left + width * (column + 0.5) / len(headings)
        canvas.add(Text(x, top - 0.04, heading, turned=True))
    for place, (name, doubt) in enumerate(drawn["ambiguous"].items() if named else ()):
        label = fitted(name, 1.05) + (" *" if doubt else "")
        canvas.add(Text(left - 0.05, top + row * (place + 0.5), label, align="right"))
    groups = drawn["group"].to_numpy()
    starts = np.flatnonzero(np.diff(groups, prepend=0))
    for start, size in zip(starts, np.diff(starts, append=len(groups)), strict=True):
        y = top + row * start
        if start:
            canvas.add(Line([left, left + width], [y, y], width=0.8 if named else 0.3))
        if size * row >= 0.1:
            canvas.add(Text(left + width + 0.06, y + row * size / 2, str(groups[start]), 7))
    return canvas
