"""Figures that show whether there are groups, and how many."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list

from unshuffle.discovery import Discovery
from unshuffle.discovery.verdicts import level_of
from unshuffle.metrics import consensus_tree
from unshuffle.report import _tracks
from unshuffle.report._style import GREY, INK, WIDTH, colour
from unshuffle.search.thresholds import LEAST_GAP

_MOST_HEATMAPS = 10
_MOST_PIXELS = 300
_MOST_TRACKS = 3
_WIDEST_GAP = 12


def evidence(found: Discovery) -> Figure:
    chosen_groups = level_of(found, "chosen")
    with_gaps = len(chosen_groups) > 1
    figure = Figure(figsize=(WIDTH, 2.5))
    margins = {"left": 0.08, "right": 0.99, "bottom": 0.27, "top": 0.9, "wspace": 0.38}
    tightness, choice, *gaps = figure.subplots(1, 2 + with_gaps, gridspec_kw=margins)

    _against_null(tightness, found.evidence[found.evidence["statistic"] == "separation"])
    tightness.set(title="(a) Tighter than chance?", xlabel="Number of groups, k")
    tightness.set_ylabel("Tightness beyond the unimodal null")
    figure.legend(*tightness.get_legend_handles_labels(), loc="lower left", ncols=3)
    if with_gaps:
        _gaps(gaps[0], chosen_groups)

    ks = found.survey["k"]
    chosen = (ks == found.best_k) & (found.k > 1)
    choice.bar(ks, found.survey["score"], 0.7, color=np.where(chosen, colour(1), GREY))
    choice.set(title="(b) Which k?", xlabel="Number of groups, k", ylabel="Score, best = 1")
    choice.xaxis.set_major_locator(MaxNLocator(integer=True))
    choice.set(xlim=(ks.min() - 1, ks.max() + 1), ylim=(0, 1.05))
    return figure


def _gaps(axes: Axes, groups: pd.DataFrame) -> None:
    numbers = groups["group"].astype(int).to_numpy()
    axes.bar(numbers, groups["gap"].clip(upper=_WIDEST_GAP), 0.7, color=list(map(colour, numbers)))
    axes.axhline(LEAST_GAP, color=INK, lw=0.6, ls="--")
    axes.set(title="(c) How far apart?", xlabel="Group", ylabel="Gap to the nearest group")
    axes.set_xticks(numbers[:: 1 + len(numbers) // 12])


def _against_null(axes: Axes, rows: pd.DataFrame) -> None:
    cloud = rows[rows["null"] == "cloud"]
    others = rows[rows["null"] != "cloud"]
    hardest = others.loc[others.groupby("step")["null_high"].idxmax()]
    steps = cloud["step"]
    zero = cloud["null_median"].to_numpy()
    axes.use_sticky_edges = False
    axes.plot(steps, cloud["observed"] - zero, "o-", color=colour(1), ms=4, lw=1, label="Your data")
    for null, side, fill, label in [
        (cloud, -0.18, GREY, "Unimodal (95% of draws)"),
        (hardest, 0.18, "#f1d9a6", "The hardest continuum"),
    ]:
        low, high = null["null_low"].to_numpy() - zero, null["null_high"].to_numpy() - zero
        axes.bar(steps + side, high - low, 0.36, low, color=fill, label=label)
    axes.set(xticks=steps[:: 1 + len(steps) // 12], xlim=(steps.min() - 1, steps.max() + 1))


def consensus(found: Discovery) -> Figure:
    nearest = sorted(found.consensus, key=lambda k: abs(k - found.best_k))
    ks = sorted(nearest[:_MOST_HEATMAPS])
    rows = 1 + (len(ks) > 4)
    columns = max(3, -(-len(ks) // rows))
    side = 6.5 / columns
    tracks = _tracks.tracks(found, _MOST_TRACKS)
    key = _tracks.key_height(tracks)
    strips = 0.055 * len(tracks)
    panel = side * (1 + strips) + 0.15
    height = rows * panel + 0.1 + key
    figure = Figure(figsize=(WIDTH, height))
    _tracks.draw_key(figure, tracks)
    for place, k in enumerate(ks):
        row, column = divmod(place, columns)
        bottom = (rows - 1 - row) * panel + 0.08 + key
        box = (column * side + 0.05) / WIDTH, bottom / height
        axes = figure.add_axes((*box, 0.92 * side / WIDTH, (0.92 + strips) * side / height))
        matrix, groups = _ordered(found, k)
        n = len(groups)
        image = axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1, extent=(0, n, n, 0))
        strip = np.array([[to_rgb(colour(group)) for group in groups]])
        axes.imshow(strip, extent=(0, n, -0.02 * n, -0.07 * n))
        if tracks:
            above = (0, n, -0.085 * n, -(0.085 + strips) * n)
            axes.imshow(_tracks.strips(tracks, groups.index), extent=above)
        axes.add_patch(Rectangle((0, 0), n, n, fill=False, ec=INK, lw=0.5, clip_on=False))
        axes.set(xlim=(0, n), ylim=(n, -(0.085 + strips) * n))
        axes.set_axis_off()
        chosen = k == found.k
        axes.set_title(
            f"k = {k}, chosen" if chosen else f"k = {k}", weight="bold" if chosen else None, pad=3
        )
    bar = figure.add_axes((0.915, (height + key - 1.2) / 2 / height, 0.012, 1.2 / height))
    figure.colorbar(image, bar, ticks=[0, 0.5, 1], label="Share of runs together")
    return figure


def _ordered(found: Discovery, k: int) -> tuple[np.ndarray, pd.Series]:
    """The consensus matrix by group, and within a group along its tree."""
    table = found.consensus[k]
    matrix = table.to_numpy()
    groups = found.samples.loc[table.index, f"k{k}"].astype(int)
    order = leaves_list(consensus_tree(matrix))
    order = order[np.argsort(groups.to_numpy()[order], kind="stable")][
        :: 1 + len(order) // _MOST_PIXELS
    ]
    return matrix[np.ix_(order, order)], groups.iloc[order]
