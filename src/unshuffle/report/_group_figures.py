"""Figures that show the samples and what marks their groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.discover import DOUBTFUL_BELOW
from unshuffle.report import _tracks
from unshuffle.report._style import GREY, INK, WIDTH, colour, ink_on, shape, shortened

_MOST_NAMED = 60
_MOST_DRAWN = 20_000
_FEWEST_DRAWN = 200  # of a group
_NUMBERED_FROM = 8  # groups; soon after, the colours repeat
MOST_COLUMNS = 600
MOST_TRACKS = 8
_TRACK = 0.115  # inches


def samples(found: Discovery) -> Figure:
    return scatter(found, found.coordinates, ["First axis", "Second axis"])


def scatter(found: Result, coordinates: pd.DataFrame, names: list[str]) -> Figure:
    figure = Figure(figsize=(WIDTH, 3.8))
    axes = figure.add_axes((0.08, 0.12, 0.62, 0.85))
    points = coordinates.join(found.samples[["group", "confidence"]])
    size = np.clip(2500 / len(points), 3, 30)
    crowded = len(points) > 2000
    for group, members in points.groupby("group"):
        name = f"Group {group}" if found.k > 1 else "Samples"
        label = f"{name} (n = {found.sizes[group]:,})"
        axes.scatter([], [], size, colour(group), marker=shape(group), label=label)
        if crowded and found.k >= _NUMBERED_FROM:
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour(group), "lw": 0.8}
            x, y = members[["x", "y"]].median()
            axes.text(x, y, str(group), size=6.5, ha="center", va="center", bbox=box)
        count = max(_FEWEST_DRAWN, _MOST_DRAWN * len(members) // len(points))
        members = members.iloc[:: -(-len(members) // count)]
        axes.scatter(
            members["x"],
            members["y"],
            size,
            marker=shape(group),
            facecolors=np.where(members["confidence"] < DOUBTFUL_BELOW, "none", colour(group)),
            edgecolors=colour(group),
            linewidths=0.8 if len(points) <= _MOST_DRAWN else 0.2,
            rasterized=crowded,
        )
    if len(left := points[points["group"].isna()]):
        axes.scatter(left["x"], left["y"], size, GREY, marker="x", lw=0.8, label="In no group")
    if (points["confidence"] < DOUBTFUL_BELOW).any():
        label = f"Hollow: confidence under {DOUBTFUL_BELOW}"
        axes.scatter([], [], size, facecolors="none", edgecolors=INK, linewidths=0.8, label=label)
    axes.set(xlabel=names[0], ylabel=names[1])
    axes.set_aspect("equal", "datalim")
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        markerscale=np.sqrt(30 / size),
        ncols=1 + found.k // 26,
        fontsize=8 if found.k < 16 else 6.5 if found.k < 26 else 4.5,
        labelspacing=0.5 if found.k < 16 else 0.3,
    )
    return figure


def markers(found: Discovery) -> Figure:
    order = _by_group(found)
    values = found.marker_values
    scores = ((values - values.mean()) / values.std()).loc[order.index].to_numpy().T
    tracks = _tracks.tracks(found, MOST_TRACKS)
    figure, axes = sample_axes(order, max(1.2, 0.115 * len(scores)), left=2.3, tracks=tracks)
    image = axes.imshow(scores, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto")
    axes.set_yticks(range(len(scores)), _feature_names(found), size=6.5)
    axes.tick_params(axis="y", length=0)
    bar = axes.inset_axes((1.02, 1 - min(1, 10 / len(scores)), 0.02, min(1, 10 / len(scores))))
    figure.colorbar(image, bar, ticks=[-2, 0, 2], label="SD from the mean")
    return figure


def metagenes(found: Discovery) -> Figure:
    return mixtures(_by_group(found), found.metagene_shares)


def mixtures(order: pd.Series, table: pd.DataFrame, part: str = "Metagene") -> Figure:
    figure, axes = sample_axes(order, 1.5, left=0.55, right=1.15)
    edges = np.arange(len(order) + 1) - 0.5
    floor = np.zeros(len(order))
    for number, (_, shares) in enumerate(table.loc[order.index].items(), 1):
        top = floor + shares.to_numpy()
        label = f"{part} {number}"
        axes.stairs(top, edges, baseline=floor, fill=True, color=colour(number), label=label)
        floor = top
    axes.set(ylabel="Share of the sample", ylim=(0, 1), xlim=edges[[0, -1]], yticks=[0, 0.5, 1])
    if table.shape[1] <= 10:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1.1), fontsize=7, labelspacing=0.2)
    return figure


def _by_group(found: Discovery) -> pd.Series:
    """The groups of the samples to draw, ordered by subgroup and falling confidence."""
    drawn = found.samples.loc[found.marker_values.index]
    drawn = drawn.sort_values(["group", "subgroup", "confidence"], ascending=[True, True, False])
    return drawn["group"].iloc[:: 1 + len(drawn) // MOST_COLUMNS]


def sample_axes(
    order: pd.Series,
    height: float,
    *,
    left: float,
    right: float = 0.7,
    tracks: Sequence[_tracks.Track] = (),
) -> tuple[Figure, Axes]:
    """Axes with a column per sample: groups and tracks above, and the ids below if they fit."""
    names = [shortened(name, 20) for name in order.index] if len(order) <= _MOST_NAMED else []
    below = 0.12 + 0.05 * max(map(len, names), default=0) + _tracks.key_height(tracks)
    total = height + below + 0.25 + _TRACK * len(tracks)
    figure = Figure(figsize=(WIDTH, total))
    axes = figure.add_axes(
        (left / WIDTH, below / total, 1 - (left + right) / WIDTH, height / total)
    )
    axes.spines[:].set_visible(False)
    axes.set_xticks([])
    if tracks:
        above = axes.inset_axes((0, 1 + 0.21 / height, 1, _TRACK * len(tracks) / height))
        above.imshow(_tracks.strips(tracks, order.index), aspect="auto")
        above.hlines(np.arange(1, len(tracks)) - 0.5, -0.5, len(order) - 0.5, "white", lw=1)
        above.set_yticks(
            range(len(tracks)), [shortened(t.name, 36) for t in tracks], size=6.5, weight="bold"
        )
        above.tick_params(length=0, labelbottom=False)
        above.spines[:].set_visible(False)
        _tracks.draw_key(figure, tracks)
    # Plain text draws several times faster than as many tick labels.
    place = axes.get_xaxis_transform()
    for column, name in enumerate(names):
        axes.text(
            column,
            -0.04 / height,
            name,
            transform=place,
            rotation=90,
            size=5.5,
            ha="center",
            va="top",
        )
    start = -0.5
    for group, size in order[order > 0].value_counts().sort_index().items():
        band = 1 + 0.03 / height, 1 + 0.18 / height
        axes.axvspan(start, start + size, *band, color=colour(group), lw=0, clip_on=False)
        middle = start + size / 2, 1 + 0.1 / height
        axes.text(
            *middle, str(group), transform=place, ha="center", va="center", color=ink_on(group)
        )
        if start > 0:
            axes.axvline(start, color="white", lw=1.2)
        start += size
    return figure, axes


def _feature_names(found: Discovery) -> list[str]:
    described = {}
    if "description" in found.markers:
        described = dict(zip(found.markers["feature"], found.markers["description"], strict=True))
    if "layer" in found.markers:
        described |= {
            name: f"({layer}) {described.get(name, '')}".strip()
            for name, layer in zip(found.markers["feature"], found.markers["layer"], strict=True)
            if f"{name} ({layer})" not in found.centres.index  # or else its id says the layer
        }
    return [
        shortened(
            f"{name}  {described[name]}" if described.get(name, name) not in ("", name) else name,
            38,
        )
        for name in found.marker_values.columns
    ]
