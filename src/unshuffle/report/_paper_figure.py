"""One figure for a paper, two columns wide: consensus, samples, survival and markers."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Discovery
from unshuffle.discovery.figure_choices import choices
from unshuffle.report._canvas import SMALL, Axis, Canvas, Line, Mark, Plot, Text, box, fitted
from unshuffle.report._evidence_figures import add_consensus, consensus_bar
from unshuffle.report._group_figures import marker_heatmap, plane
from unshuffle.report._keys import LINE, key, titled_keys
from unshuffle.report._scatter import points
from unshuffle.report._style import WIDTH, colour, p_text

_MOST_ROWS = 32
_MOST_COUNTED = 8  # groups whose numbers at risk are given
_LETTERS = 0.17  # inches of height


def paper(found: Discovery) -> Canvas:
    # The curves are those of the result's own groups, and not of another level.
    with_survival = len(found.survival) > 0 and "level" not in choices(found)
    side = 1.65 if with_survival else 2.5
    consensus = Canvas(side + 0.65)
    groups = add_consensus(consensus, found, [], 0.05, side)
    consensus.place(consensus_bar(), side + 0.11, consensus.height - 1.05)
    remark = "" if found.k > 1 else ", but no groups"
    consensus.add(Text(0.25, -0.07, f"Consensus at k = {found.best_k}{remark}"))
    coordinates, scaled = plane(found)
    width = 2.3 if with_survival else WIDTH - consensus.width - 0.05
    samples, title, entries = points(found, coordinates, width, side + 0.55, scaled=scaled)
    panels = [consensus, samples]
    if with_survival:
        panels.append(_survival(found, WIDTH - consensus.width - samples.width, side))

    canvas = Canvas()
    left = 0.0
    for letter, panel in zip("abc", panels, strict=False):
        canvas.add(_letter(letter, left, 0))
        canvas.place(panel, left, _LETTERS)
        left += panel.width
    if title:
        keys = [("Group", groups)] * bool(groups) + [(title, entries)]
        canvas.append(titled_keys(keys, 1.0, WIDTH))
    else:
        canvas.place(key(entries, WIDTH - 0.1), 0.05, canvas.height)
    if found.k > 1 or not found.chosen_values.empty:
        canvas.add(_letter("abcd"[len(panels)], 0, canvas.height + 0.1))
        heatmap = marker_heatmap(found, _MOST_ROWS, alone=False)
        canvas.place(heatmap, 0, canvas.height + 0.1 + _LETTERS)
    return canvas


def _letter(letter: str, left: float, top: float) -> Text:
    return Text(left + 0.03, top + 0.09, letter, 10, bold=True)


def _survival(found: Discovery, width: float, height: float) -> Canvas:
    """The Kaplan-Meier curves of the first endpoint, and the numbers at risk."""
    endpoint = found.survival["endpoint"].iloc[0]
    table = found.survival[found.survival["endpoint"] == endpoint]
    curves = {int(group): curve for group, curve in table.groupby("group")}
    marks = [
        mark for group, curve in curves.items() for mark in _steps(curve, colour(group, found))
    ]
    time = Axis(0, 1.03 * table["time"].max() or 1, fitted(endpoint, width - 0.7, 7.5))
    share = Axis(0, 1.03, "Share without an event", [0, 0.5, 1])
    plot = Plot(0.6, 0.05, width - 0.72, height + 0.12, time, share, marks)
    canvas = Canvas(width, height + 0.55, [plot])
    tests = found.associations
    for p_value in tests["p_value"][tests["annotation"] == endpoint] if len(tests) else ():
        canvas.add(Text(width - 0.1, -0.05, f"Log-rank p {p_text(p_value, '= ')}", align="right"))
    if len(curves) <= _MOST_COUNTED:
        times = list(time.labelled_ticks())
        canvas.add(Text(0.5, canvas.height - 0.08, "At risk", align="right"))
        for group, curve in curves.items():
            y = canvas.height + 0.04
            canvas.add(box(0.36, y - 0.04, 0.08, 0.08, colour(group, found)))
            for moment, x in zip(times, plot.on_canvas(times, 0)[0], strict=True):
                left = max(curve["at_risk"][curve["time"] >= moment], default=0)
                canvas.add(Text(x, y, str(left), SMALL, "center"))
            canvas.height += 0.8 * LINE
    canvas.height += 0.05
    return canvas


def _steps(curve: pd.DataFrame, shade: str) -> list[Mark]:
    times = np.append(0, curve["time"].repeat(2))
    shares = np.append([1, 1], curve["survival"].repeat(2))[:-1]
    censored = curve[curve["censored"] > 0]
    ticks = censored["survival"].to_numpy()[:, None] + [-0.018, 0.018, np.nan]
    return [
        Line(times, shares, shade, 1.1),
        Line(censored["time"].to_numpy().repeat(3), ticks.ravel(), shade, 0.5),
    ]
