"""Figures that show the samples and what marks their groups."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Discovery
from unshuffle.discovery.figure_choices import VIEWS, choices
from unshuffle.discovery.names import feature_labels, marker_ids
from unshuffle.report import _tracks
from unshuffle.report._canvas import Canvas, box
from unshuffle.report._grouping import in_columns
from unshuffle.report._heatmaps import MOST_TRACKS, ROW, heatmap, mixtures
from unshuffle.report._scatter import scatter
from unshuffle.report._style import colour


def samples(found: Discovery) -> Canvas:
    coordinates, scaled = plane(found)
    return scatter(found, coordinates, scaled=scaled)


def plane(found: Discovery) -> tuple[pd.DataFrame, bool]:
    """The coordinates under the labels of their axes, and whether those have a scale."""
    view = choices(found).get("view")
    if view in VIEWS:
        return found.tables[view].set_axis([f"{VIEWS[view]} {n}" for n in (1, 2)], axis=1), False
    labels = ["Axis 1", "Axis 2"]
    if found.axes.empty:  # in a result of an earlier version
        return found.coordinates.set_axis(labels, axis=1), True
    if found.axes["share"].isna().any():
        return found.coordinates.set_axis(["Map 1", "Map 2"], axis=1), False
    shares = zip(labels, found.axes["share"], strict=True)
    labels = [f"{label} ({share:.1%} of variance)" for label, share in shares]
    return found.coordinates.set_axis(labels, axis=1), True


def markers(found: Discovery) -> Canvas:
    return marker_heatmap(found)


def marker_heatmap(found: Discovery, most_rows: int | None = None, *, alone: bool = True) -> Canvas:
    """Of the features that the user chose, or else of the leading markers."""
    values = found.chosen_values
    rows = list(values.columns)
    owners = pd.Series(dtype=int)
    if values.empty:
        values = found.marker_values
        leading = _leading(found, most_rows)
        if len(leading):
            values = values.loc[:, values.columns.isin(leading.index)]
            owners = leading[values.columns]
        rows = feature_labels(found, values.columns)
    height = max(1.2, ROW * min(len(rows), most_rows or len(rows)), 0.07 * len(rows))
    columns = in_columns(found, values.index)
    tracks = _tracks.tracks(found, MOST_TRACKS)
    canvas, cells = heatmap(values, columns, rows, height, tracks, alone=alone)
    if "level" not in choices(found):
        step = height / len(rows)
        starts = np.flatnonzero(owners.diff() != 0)
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
            shade = colour(int(owners.iloc[start]), found)
            canvas.add(
                box(cells.x - 0.07, cells.y + step * start, 0.05, step * (end - start), shade)
            )
    return canvas


def _leading(found: Discovery, most: int | None) -> pd.Series:
    """By marker to be drawn, the first group that it leads in."""
    markers = found.markers.assign(feature=marker_ids(found, found.markers))
    markers = markers[markers["feature"].isin(found.marker_values.columns)]
    deepest = markers.groupby("feature")["rank"].min().max()
    if most:
        deepest = min(deepest, max(1, most // found.k))
    return markers[markers["rank"] <= deepest].groupby("feature")["group"].first()


def metagenes(found: Discovery) -> Canvas:
    shares = found.metagene_shares
    numbers = range(1, shares.shape[1] + 1)
    parts = [f"Metagene {number}" for number in numbers]
    colours = [colour(number, found) for number in numbers]
    return mixtures(shares, in_columns(found, shares.index), parts, colours)
