"""Figures of one fit: the matrix in the order of its groups, and both factors."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from unshuffle.discovery import Clustering
from unshuffle.report import _tracks
from unshuffle.report._group_figures import MOST_COLUMNS, MOST_TRACKS, mixtures, sample_axes
from unshuffle.report._style import INK, WIDTH, shortened

_MOST_NAMED = 70
_ROW = 0.115  # inches


def matrix(found: Clustering) -> Figure:
    order = _by_group(found)
    values = found.shown.astype(float)
    if not (binary := "proof" in found.settings):
        spread = values.std()
        values = (values - values.mean()) / spread.where(spread > 0, 1)
    scores = values.loc[order.index].to_numpy().T
    height = np.clip(_ROW * len(scores), 1.2, _ROW * _MOST_NAMED)
    named = len(scores) <= _MOST_NAMED
    tracks = _tracks.tracks(found, MOST_TRACKS)
    figure, axes = sample_axes(order, height if named else 4.5, left=1.6, tracks=tracks)
    shades: dict[str, Any] = (
        {"cmap": "Blues", "vmin": 0, "vmax": 1.4}
        if binary
        else {"cmap": "RdBu_r", "vmin": -2.5, "vmax": 2.5}
    )
    image = axes.imshow(scores, aspect="auto", **shades)
    names = [shortened(name, 26) for name in values.columns] if named else []
    axes.set_yticks(range(len(names)), names, size=6.5)
    axes.tick_params(axis="y", length=0)
    if len(found.biclusters):
        owners = found.biclusters.query("kind == 'feature'").drop_duplicates("id").set_index("id")
        owner = owners["bicluster"].reindex(values.columns, fill_value=-1).to_numpy()
        for number in np.intersect1d(owner, order):
            (left, right), (top, bottom) = (
                np.flatnonzero(s == number)[[0, -1]] + [-0.5, 0.5]
                for s in (order.to_numpy(), owner)
            )
            axes.plot(
                [left, right, right, left, left],
                [top, top, bottom, bottom, top],
                c=INK,
                lw=1,
                scalex=False,
                scaley=False,
            )
        axes.set_ylabel("" if named else "Features of each bicluster, the heaviest first")
    if binary:
        return figure
    bar = axes.inset_axes((1.02, 1 - min(1, 1.1 / height), 0.02, min(1, 1.1 / height)))
    figure.colorbar(image, bar, ticks=[-2, 0, 2], label="SD from the mean")
    return figure


def weights(found: Clustering) -> Figure:
    totals = found.weights.sum(axis=1)
    return mixtures(_by_group(found), found.weights.div(totals.where(totals > 0, 1), axis=0))


def metagenes(found: Clustering) -> Figure:
    """Each feature that is drawn, by its loadings over the largest of them."""
    distinct = found.metagenes[~found.metagenes.index.duplicated()]
    names = found.shown.columns[:: 1 + found.shown.shape[1] // _MOST_NAMED]
    loadings = distinct.loc[names].to_numpy().T
    loadings = loadings / np.maximum(np.abs(loadings).max(axis=0), 1e-300)
    below = 0.15 + 0.05 * max(len(shortened(name, 20)) for name in names)
    total = 0.22 * max(len(loadings), 3) + below + 0.1
    figure = Figure(figsize=(WIDTH, total))
    axes = figure.add_axes((0.12, below / total, 0.77, 1 - (below + 0.1) / total))
    signed = loadings.min() < 0
    image = axes.imshow(
        loadings,
        cmap="RdBu_r" if signed else "Blues",
        vmin=-1 if signed else 0,
        vmax=1,
        aspect="auto",
    )
    numbers = range(len(loadings))
    axes.set_yticks(numbers, [f"Metagene {number + 1}" for number in numbers])
    axes.set_xticks(
        range(len(names)), [shortened(name, 20) for name in names], rotation=90, size=5.5
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, axes.inset_axes((1.02, 0, 0.02, 1)), ticks=[0, 1], label="Loading")
    return figure


def _by_group(found: Clustering) -> pd.Series:
    """Samples without a group come last, as group 0."""
    drawn = found.samples.loc[found.shown.index]
    drawn = drawn.sort_values(["group", "confidence"], ascending=[True, False])
    return drawn["group"].fillna(0).astype(int).iloc[:: 1 + len(drawn) // MOST_COLUMNS]
