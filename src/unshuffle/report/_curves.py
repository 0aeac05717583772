"""Kaplan-Meier curves as one panel, with the numbers at risk."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Result
from unshuffle.report._canvas import MEDIUM, Area, Axis, Canvas, Line, Plot, Text, box, fitted
from unshuffle.report._style import colour, p_text

_MOST_COUNTED = 8  # groups whose numbers at risk are given
_ROW = 0.11  # inches


def kaplan_meier(found: Result, endpoint: str, width: float, height: float) -> Canvas:
    """`height` is that of the plot alone. The groups are told by their colours."""
    table = found.survival[found.survival["endpoint"] == endpoint]
    curves = [(colour(int(group), found), curve) for group, curve in table.groupby("group")]
    opacity = min(0.16, 0.45 / len(curves))  # many bands would hide the curves
    bands = [_band(curve, shade, opacity) for shade, curve in curves if "lower" in curve]
    lines = [line for shade, curve in curves for line in _lines(curve, shade)]
    time = Axis(0, 1.03 * table["time"].max() or 1, fitted(endpoint, width - 0.7, MEDIUM))
    share = Axis(0, 1.03, "Share without an event", [0, 0.5, 1])
    plot = Plot(0.6, 0.2, width - 0.72, height, time, share, [*bands, *lines])
    canvas = Canvas(width, height + 0.58, [plot])
    tests = found.associations
    for p_value in tests["p_value"][tests["annotation"] == endpoint] if len(tests) else ():
        canvas.add(Text(width - 0.12, 0.1, f"Log-rank p {p_text(p_value, '= ')}", align="right"))
    if len(curves) <= _MOST_COUNTED:
        times = list(time.labelled_ticks())
        canvas.add(Text(0.5, canvas.height - 0.08, "At risk", align="right"))
        for shade, curve in curves:
            y = canvas.height + 0.04
            canvas.add(box(0.36, y - 0.04, 0.08, 0.08, shade))
            for moment, x in zip(times, plot.on_canvas(times, 0)[0], strict=True):
                left = max(curve["at_risk"][curve["time"] >= moment], default=0)
                canvas.add(Text(x, y, str(left), align="center"))
            canvas.height += _ROW
    canvas.height += 0.05
    return canvas


def _steps(times: pd.Series, shares: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    return np.append(0, times.repeat(2)), np.append([1, 1], shares.repeat(2))[:-1]


def _band(curve: pd.DataFrame, shade: str, opacity: float) -> Area:
    times, lower = _steps(curve["time"], curve["lower"].ffill().fillna(1))
    upper = _steps(curve["time"], curve["upper"].ffill().fillna(1))[1]
    return Area([*times, *times[::-1]], [*lower, *upper[::-1]], shade, opacity=opacity)


def _lines(curve: pd.DataFrame, shade: str) -> list[Line]:
    """The curve, and a tick wherever follow-up ended without an event."""
    censored = curve[curve["censored"] > 0]
    ticks = censored["survival"].to_numpy()[:, None] + [-0.018, 0.018, np.nan]
    return [
        Line(*_steps(curve["time"], curve["survival"]), shade, 1.1),
        Line(censored["time"].to_numpy().repeat(3), ticks.ravel(), shade, 0.5),
    ]
