"""Kaplan-Meier curves with their confidence bands."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unshuffle.discovery import Discovery
from unshuffle.report._style import WIDTH, colour, p_text, shortened

Looks = dict[int, tuple[str, str]]  # by group, its name and colour

_MOST_ENDPOINTS = 4
_HEIGHT = 2.3  # inches
_ROW = 0.14  # inches per line of the numbers at risk


def survival(found: Discovery) -> Figure:
    endpoints = list(found.survival.groupby("endpoint", sort=False))[:_MOST_ENDPOINTS]
    columns = min(2, len(endpoints))
    below = 0.75 + _ROW * found.k
    panel = _HEIGHT + below + 0.25
    height, width = panel * -(-len(endpoints) // columns), WIDTH / columns
    figure = Figure(figsize=(WIDTH, height))
    looks = {group: (f"Group {group}", colour(group)) for group in range(1, found.k + 1)}
    for place, (name, curves) in enumerate(endpoints):
        row, column = divmod(place, columns)
        left, bottom = column * width + 0.85, height - (row + 1) * panel + below
        axes = figure.add_axes(
            (left / WIDTH, bottom / height, min(width - 1.05, 4.6) / WIDTH, _HEIGHT / height)
        )
        _curves(axes, curves, looks)
        _at_risk(axes, curves, looks)
        axes.set(xlabel=shortened(name, 40), ylabel="Share without an event")
        if len(found.associations):
            for p_value in found.associations.query("annotation == @name")["p_value"]:
                axes.set_title(f"Log-rank test: p {p_text(p_value, '= ')}")
        if place == 0:
            axes.legend(bbox_to_anchor=(1.3, 1) if columns == 1 else None, ncols=1 + found.k // 16)
    return figure


def _curves(axes: Axes, curves: pd.DataFrame, looks: Looks) -> None:
    opacity = min(0.16, 0.45 / curves["group"].nunique())  # many bands would hide the curves
    for group, curve in curves.groupby("group"):
        name, ink = looks[group]
        dashes = ("-", "--", ":")[(group - 1) // 10 % 3]
        times = np.append(0, curve["time"])
        shares = np.append(1, curve["survival"])
        axes.step(times, shares, where="post", lw=1.3, label=name, color=ink, ls=dashes)
        if "lower" in curve:  # a result of version 0.7 or earlier has no bands
            # A curve that has dropped to zero has no band, and a gap would cut off its last step.
            band = np.vstack([[1, 1], curve[["lower", "upper"]].ffill().fillna(1)]).T
            axes.fill_between(times, band[0], band[1], step="post", color=ink, alpha=opacity, lw=0)
        censored = curve[curve["censored"] > 0]
        axes.plot(censored["time"], censored["survival"], "|", color=ink, ms=5, mew=0.7)
    axes.set(xlim=(0, 1.02 * curves["time"].max() or 1), ylim=(-0.01, 1.03))


def _at_risk(axes: Axes, curves: pd.DataFrame, looks: Looks) -> None:
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= curves["time"].max()]
    label = partial(axes.text, -0.07, transform=axes.transAxes, ha="right", size=7)
    label(-0.53 / _HEIGHT, "At risk")
    for line, (group, curve) in enumerate(curves.groupby("group"), 1):
        y = -(0.53 + _ROW * line) / _HEIGHT
        name, ink = looks[group]
        label(y, shortened(name, 10), color=ink)
        for tick in ticks:
            left = max(curve["at_risk"][curve["time"] >= tick], default=0)
            axes.text(tick, y, str(left), transform=axes.get_xaxis_transform(), ha="center", size=7)
