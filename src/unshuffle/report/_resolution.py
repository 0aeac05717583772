"""The page of `resolve`."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from unshuffle.discovery import Resolution
from unshuffle.report._style import INK, WIDTH, colour, shortened

_MOST_NAMED = 70
_BINARY = "#dbe7f3", "#0072b2"


def values(found: Resolution) -> dict[str, Any]:
    largest = found.samples[found.labels <= 10].reset_index()
    ambiguous = found.samples.loc[found.shown.index, "ambiguous"]
    return {
        "starred": len(ambiguous) <= _MOST_NAMED and ambiguous.any(),
        "groups": largest.sort_values(["ambiguous", "gaps"], kind="stable").groupby("group"),
    }


def matrix(found: Resolution) -> Figure:
    cells = found.shown
    drawn = found.samples.loc[cells.index]
    ranks = cells if len(found.symbols) <= 10 else cells.rank(method="dense") - 1
    shades = _BINARY if len(found.symbols) <= 2 else [colour(number + 1) for number in range(10)]
    palette = np.array([*map(to_rgb, shades), (1, 1, 1)])
    named = len(cells) <= _MOST_NAMED
    headings = [shortened(name, 24) for name in cells.columns if cells.shape[1] <= _MOST_NAMED]
    height = np.clip(0.11 * len(cells), 0.6, 9)
    above = 0.15 + 0.055 * max(map(len, headings), default=0)
    figure = Figure(figsize=(WIDTH, height + above + 0.05))
    axes = figure.add_axes((0.17, 0.05 / (height + above), 0.76, height / (height + above + 0.05)))
    axes.imshow(palette[(ranks % len(shades)).fillna(-1).to_numpy(int)], aspect="auto")
    groups = drawn["group"].to_numpy()
    starts = np.flatnonzero(np.diff(groups, prepend=0))
    axes.hlines(starts[1:] - 0.5, -0.5, cells.shape[1] - 0.5, INK, lw=0.8 if named else 0.3)
    for start, size in zip(starts, np.diff(starts, append=len(groups)), strict=True):
        if size * height / len(cells) >= 0.1:
            axes.text(
                1.01,
                start + (size - 1) / 2,
                str(groups[start]),
                transform=axes.get_yaxis_transform(),
                va="center",
                size=7,
            )
    names = [
        shortened(name, 20) + (" *" if doubt else "")
        for name, doubt in zip(cells.index, drawn["ambiguous"], strict=True)
    ]
    names = names if named else []
    axes.set_yticks(range(len(names)), names, size=6.5)
    axes.set_xticks(
        range(len(headings)),
        headings,
        size=6.5,
        rotation=90,
    )
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure
