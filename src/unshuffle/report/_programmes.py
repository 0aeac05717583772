"""The figures and the methods paragraph of a decomposition."""

from typing import Any

import numpy as np

from unshuffle.catalog import CATALOG
from unshuffle.discovery.decomposition import Decomposition
from unshuffle.nmf import _agreement, _rank
from unshuffle.report._canvas import (
    MEDIUM,
    Axis,
    Canvas,
    Line,
    Mark,
    Picture,
    Plot,
    Points,
    Text,
    fitted,
    padded,
    round_numbers,
)
from unshuffle.report._drawing import Drawing
from unshuffle.report._grouping import MOST_COLUMNS
from unshuffle.report._heatmaps import add_upright_labels
from unshuffle.report._keys import colour_bar
from unshuffle.report._style import BLUE_TO_RED, BLUES, GREY, INK, WIDTH, colour, shaded

_MOST_NAMED = 70  # samples


def drawings(found: Decomposition) -> dict[str, Drawing]:
    figures = {"usage": (usage, found.k > 0), "rank": (rank, len(found.dimensions) > 1)}
    return {name: draw for name, (draw, applies) in figures.items() if applies}


def values(found: Decomposition) -> dict[str, Any]:
    return {
        "entry": CATALOG[found.settings["method"]],
        "noun": "programme",
        "stable_from": _agreement.STABLE,
        "stable_share": _rank.STABLE_SHARE,
    }


def usage(found: Decomposition) -> Canvas:
    """Programmes × samples. Activities keep the order of the input, which is often one of time."""
    table = found.usage.dropna()
    scale: tuple[str, ...]
    if found.of_regulators:
        levels = 0.5 + table / (2 * table.abs().max().clip(lower=1e-300))
        scale, ticks, label = BLUE_TO_RED, {0: "−1", 0.5: "0", 1: "1"}, "Relative activity"
    else:
        # Sorted by identity, so that an activity shows as a band across several.
        is_identity = (found.overview["kind"] == "identity").to_numpy()
        leading = table.to_numpy() * (is_identity if is_identity.any() else 1)
        levels = table.iloc[np.lexsort((-leading.max(axis=1), leading.argmax(axis=1)))]
        scale, ticks, label = BLUES, {0: "0", 1: "1"}, "Share of the sample"
    levels = levels[:: 1 + len(levels) // MOST_COLUMNS]
    left, top = 1.1, 0.05
    width, height = WIDTH - left - 0.6, max(1.0, 0.18 * found.k)
    canvas = Canvas(height=top + height + 0.25)
    canvas.add(Picture(left, top, width, height, shaded(levels.to_numpy().T, scale)))
    for number in range(1, found.k + 1):
        name = found.names.get(str(number), f"Programme {number}")
        y = top + height * (number - 0.5) / found.k
        canvas.add(Text(left - 0.05, y, fitted(name, left - 0.1, MEDIUM), MEDIUM, "right"))
    canvas.place(colour_bar(scale, ticks, label), left + width + 0.08, 0)
    if len(levels) <= _MOST_NAMED:
        add_upright_labels(canvas, list(levels.index), left, top + height, width)
    else:
        canvas.add(Text(left + width / 2, top + height + 0.12, "Samples", MEDIUM, "center"))
    return canvas


def rank(found: Decomposition) -> Canvas:
    table = found.dimensions
    numbers = table.index.to_numpy()
    passes = (table["correlation"] >= table["needed"]).to_numpy()
    marks: list[Mark] = [
        Line(numbers, table["needed"], GREY, 1, dashed=True),
        Points(numbers[passes], table["correlation"][passes], colour(1), 4),
        Points(numbers[~passes], table["correlation"][~passes], INK, 4, hollow=True),
    ]
    up = Axis(min(table["correlation"].min(), 0) - 0.05, 1.05, "Correlation", [0, 0.5, 1])
    title = "Which dimensions replicate?"
    canvas = Canvas(height=2.3)
    canvas.add(Plot(0.6, 0.25, 2.8, 1.55, _whole(numbers, "Dimension"), up, marks, title))
    if len(found.ranks):
        ks = found.ranks.index.to_numpy()
        shares = found.ranks["stable"] / ks
        across = _whole([ks[0] - 1, ks[-1] + 1], "Number of programmes")
        marks = [
            Line([across.low, across.high], [_rank.STABLE_SHARE] * 2, GREY, 1, dashed=True),
            Line(ks, shares, colour(1), 1),
            Points(ks, shares, colour(1), 4),
        ]
        if found.k in ks:
            marks.append(Points([found.k], [shares[found.k]], INK, 9, hollow=True))
        up = Axis(-0.05, 1.08, "Share that is stable", [0, 0.5, 1])
        canvas.add(Plot(4.2, 0.25, 2.8, 1.55, across, up, marks, "How many are stable?"))
    return canvas


def _whole(numbers: Any, label: str) -> Axis:
    axis = padded(numbers, label)
    return axis._replace(ticks=[t for t in round_numbers(axis.low, axis.high) if t == int(t)])
