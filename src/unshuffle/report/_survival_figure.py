"""Kaplan-Meier curves."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unshuffle.discovery import Result
from unshuffle.report._style import WIDTH, colour, p_text, shortened

_MOST_ENDPOINTS = 4
_HEIGHT = 2.3  # inches
_ROW = 0.14  # inches per line of the numbers at risk


def survival(found: Result) -> Figure:
    endpoints = list(found.survival.groupby("endpoint", sort=False))[:_MOST_ENDPOINTS]
    columns = min(2, len(endpoints))
    below = 0.75 + _ROW * found.k
    panel = _HEIGHT + below + 0.25
    height, width = panel * -(-len(endpoints) // columns), WIDTH / columns
    figure = Figure(figsize=(WIDTH, height))
    for place, (name, curves) in enumerate(endpoints):
        row, column = divmod(place, columns)
        left, bottom = column * width + 0.85, height - (row + 1) * panel + below
        axes = figure.add_axes(
            (left / WIDTH, bottom / height, min(width - 1.05, 4.6) / WIDTH, _HEIGHT / height)
        )
        _curves(axes, curves)
        _at_risk(axes, curves)
        axes.set(xlabel=shortened(name, 40), ylabel="Share without an event")
        if len(found.associations):
            for p_value in found.associations.query("annotation == @name")["p_value"]:
                axes.set_title(f"Log-rank test: p {p_text(p_value, '= ')}")
        if place == 0:
            axes.legend(bbox_to_anchor=(1.3, 1) if columns == 1 else None, ncols=1 + found.k // 16)
    return figure


def _curves(axes: Axes, curves: pd.DataFrame) -> None:
    for group, curve in curves.groupby("group"):
        dashes = ("-", "--", ":")[(group - 1) // 10 % 3]
        times = np.append(0, curve["time"])
        shares = np.append(1, curve["survival"])
        axes.step(
            times,
            shares,
            where="post",
            lw=1.3,
            label=f"Group {group}",
            color=colour(group),
            ls=dashes,
        )
        censored = curve[curve["censored"] > 0]
        axes.plot(censored["time"], censored["survival"], "|", color=colour(group), ms=5, mew=0.7)
    axes.set(xlim=(0, 1.02 * curves["time"].max() or 1), ylim=(-0.01, 1.03))


def _at_risk(axes: Axes, curves: pd.DataFrame) -> None:
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= curves["time"].max()]
    label = partial(axes.text, -0.07, transform=axes.transAxes, ha="right", size=7)
    label(-0.53 / _HEIGHT, "At risk")
    for line, (group, curve) in enumerate(curves.groupby("group"), 1):
        y = -(0.53 + _ROW * line) / _HEIGHT
        label(y, f"Group {group}", color=colour(group))
        for tick in ticks:
            left = max(curve["at_risk"][curve["time"] >= tick], default=0)
            axes.text(tick, y, str(left), transform=axes.get_xaxis_transform(), ha="center", size=7)
