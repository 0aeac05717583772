"""Figures of one fit: the samples, the matrix in the order of its groups, and both factors."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Clustering
from unshuffle.discovery.names import feature_labels, group_name
from unshuffle.report import _tracks
from unshuffle.report._canvas import MEDIUM, Canvas, Line, Picture, Text
from unshuffle.report._grouping import in_columns
from unshuffle.report._heatmaps import MOST_TRACKS, ROW, add_upright_labels, heatmap, mixtures
from unshuffle.report._keys import colour_bar
from unshuffle.report._scatter import scatter
from unshuffle.report._style import BLUE_TO_RED, BLUES, WIDTH, colour, shaded

_MOST_NAMED = 70


def points(found: Clustering) -> Canvas:
    return scatter(found, found.coordinates)


def plane(found: Clustering) -> tuple[pd.DataFrame, bool]:
    return found.coordinates, True


def matrix(found: Clustering) -> Canvas:
    values = found.shown
    columns = in_columns(found, values.index)
    rows = feature_labels(found, values.columns) if values.shape[1] <= _MOST_NAMED else []
    height = max(1.2, ROW * len(rows)) if rows else 4.5
    tracks = _tracks.tracks(found, MOST_TRACKS)
    canvas, cells = heatmap(values, columns, rows, height, tracks, binary="proof" in found.settings)
    if found.biclusters.empty:
        return canvas
    owners = found.biclusters.query("kind == 'feature'").drop_duplicates("id").set_index("id")
    owner = owners["bicluster"].reindex(values.columns, fill_value=-1).to_numpy()
    groups = columns.places.to_numpy() + 1
    for number in np.intersect1d(owner, groups):
        left, right = cells.x + cells.width * _span(groups == number)
        top, foot = cells.y + cells.height * _span(owner == number)
        canvas.add(Line([left, right, right, left, left], [top, top, foot, foot, top], width=1))
    if not rows:
        label = "Features of each bicluster, the heaviest first"
        canvas.add(Text(cells.x - 0.12, cells.y + height / 2, label, MEDIUM, "center", turned=True))
    return canvas


def _span(inside: np.ndarray) -> np.ndarray:
    """From the first member to the last, as shares of the whole length."""
    return (np.flatnonzero(inside)[[0, -1]] + [0, 1]) / len(inside)


def weights(found: Clustering) -> Canvas:
    totals = found.weights.sum(axis=1)
    shares = found.weights.div(totals.where(totals > 0, 1), axis=0)
    parts = [f"Metagene {number + 1}" for number in range(shares.shape[1])]
    return _stacked(found, shares, parts)


def memberships(found: Clustering) -> Canvas:
    shares = found.memberships
    return _stacked(found, shares, [group_name(found, n + 1) for n in range(shares.shape[1])])


def _stacked(found: Clustering, shares: pd.DataFrame, parts: list[str]) -> Canvas:
    colours = [colour(number + 1, found) for number in range(len(parts))]
    return mixtures(shares, in_columns(found, shares.index), parts, colours)


def metagenes(found: Clustering) -> Canvas:
    """Each feature that is drawn, by its loadings over the largest of them."""
    distinct = found.metagenes[~found.metagenes.index.duplicated()]
    ids = found.shown.columns[:: 1 + found.shown.shape[1] // _MOST_NAMED]
    loadings = distinct.loc[ids].to_numpy().T
    loadings = loadings / np.maximum(np.abs(loadings).max(axis=0), 1e-300)
    low, scale = (-1, BLUE_TO_RED) if loadings.min() < 0 else (0, BLUES)
    left, top = 0.85, 0.05
    width, height = WIDTH - left - 0.55, max(1.0, 0.18 * len(loadings))
    canvas = Canvas()
    canvas.add(Picture(left, top, width, height, shaded((loadings - low) / (1 - low), scale)))
    for row in range(len(loadings)):
        y = top + height * (row + 0.5) / len(loadings)
        canvas.add(Text(left - 0.05, y, f"Metagene {row + 1}", MEDIUM, "right"))
    bar = colour_bar(scale, {0: "−1" if low else "0", 1: "1"}, "Loading")
    canvas.place(bar, left + width + 0.08, 0)
    add_upright_labels(canvas, feature_labels(found, ids), left, top + height, width)
    return canvas
