"""Figures that show whether there are groups, and how many."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list

from unshuffle.discovery import Discovery
from unshuffle.discovery.verdicts import level_of
from unshuffle.metrics import consensus_tree
from unshuffle.report import _tracks
from unshuffle.report._canvas import (
    LARGE,
    MEDIUM,
    Area,
    Axis,
    Canvas,
    Line,
    Mark,
    Picture,
    Plot,
    Points,
    Text,
    box,
    padded,
    round_numbers,
)
from unshuffle.report._grouping import Grouping, grouping, numbered
from unshuffle.report._heatmaps import add_band, add_keys, margin
from unshuffle.report._keys import Entry, colour_bar, key
from unshuffle.report._style import BLUES, GREY, INK, WIDTH, colour, rgb, shaded
from unshuffle.search.thresholds import LEAST_GAP

_MOST_THUMBNAILS = 9
_PIXELS = 100  # samples in an inch of a consensus matrix
_MOST_TRACKS = 3
_WIDEST_GAP = 12
_SAND = "#f1d9a6"

_Content = tuple[Axis, Axis, list[Mark]]


def evidence(found: Discovery) -> Canvas:
    panels = {
        "(a) Tighter than chance?": _against_null(found.evidence),
        "(b) Which k?": _scores(found),
    }
    if len(level_of(found, "chosen")) > 1:
        panels["(c) How far apart?"] = _gaps(found)
    canvas = Canvas()
    step = WIDTH / len(panels)
    for place, (title, content) in enumerate(panels.items()):
        canvas.add(Plot(0.55 + place * step, 0.27, step - 0.62, 1.65, *content, title))
    entries = [
        Entry("Your data", colour(1), 0),
        Entry("Unimodal (95% of draws)", GREY),
        Entry("The hardest continuum", _SAND),
    ]
    canvas.place(key(entries, WIDTH - 0.55), 0.55, 2.33)
    return canvas


def _against_null(tests: pd.DataFrame) -> _Content:
    rows = tests[tests["statistic"] == "separation"]
    cloud = rows[rows["null"] == "cloud"]
    others = rows[rows["null"] != "cloud"]
    hardest = others.loc[others.groupby("step")["null_high"].idxmax()]
    ks = cloud["step"].to_numpy()
    zero = cloud["null_median"].to_numpy()
    observed = cloud["observed"].to_numpy() - zero
    marks: list[Mark] = []
    for null, side, fill in [(cloud, -0.36, GREY), (hardest, 0, _SAND)]:
        ends = zip(ks, null["null_low"] - zero, null["null_high"] - zero, strict=True)
        marks += [box(k + side, low, 0.36, high - low, fill) for k, low, high in ends]
    marks += [Line(ks, observed, colour(1), 1), Points(ks, observed, colour(1), 4.5)]
    up = padded(np.concatenate([mark.y for mark in marks]), "Tightness beyond unimodal")
    return _counting(ks, "Number of groups, k"), up, marks


def _scores(found: Discovery) -> _Content:
    ks = found.survey["k"].to_numpy()
    colours = np.where((ks == found.best_k) & (found.k > 1), colour(1), GREY).tolist()
    bars = _bars(ks, found.survey["score"].fillna(0).clip(lower=0), colours)
    return _counting(ks, "Number of groups, k"), Axis(0, 1.05, "Score, best = 1"), [*bars]


def _gaps(found: Discovery) -> _Content:
    groups = level_of(found, "chosen")
    numbers = groups["group"].astype(int).to_numpy()
    gaps = groups["gap"].fillna(0).clip(upper=_WIDEST_GAP)
    across = _counting(numbers, "Group")
    bars = _bars(numbers, gaps, [colour(number, found) for number in numbers])
    needed = Line(across[:2], [LEAST_GAP] * 2, dashed=True)
    up = Axis(0, 1.07 * max(gaps.max(), LEAST_GAP), "Gap to the nearest group")
    return across, up, [*bars, needed]


def _bars(places: np.ndarray, heights: pd.Series, colours: list[str]) -> list[Area]:
    bars = zip(places, heights, colours, strict=True)
    return [box(place - 0.35, 0, 0.7, height, fill) for place, height, fill in bars]


def _counting(numbers: np.ndarray, label: str) -> Axis:
    low, high = numbers.min(), numbers.max()
    ticks = range(low, high + 1) if high - low < 12 else round_numbers(low, high, 8)
    return Axis(low - 0.8, high + 0.8, label, ticks)


def consensus(found: Discovery) -> Canvas:
    """The chosen k is large, with the names and tracks. Those nearest to it are thumbnails."""
    tracks = _tracks.tracks(found, _MOST_TRACKS)
    left = min(margin([each.name for each in tracks]), 1.0) if tracks else 0.05
    side = 3.3 - left / 2
    title = f"k = {found.best_k}, {'chosen' if found.k > 1 else 'the least arbitrary cut'}"
    canvas = Canvas(height=0.22, parts=[Text(left, 0.1, title, LARGE, bold=True)])
    untold = add_consensus(canvas, found, tracks, left, side)
    bottom = canvas.height
    bar = consensus_bar()
    canvas.place(bar, left + side + 0.08, bottom - bar.height + 0.05)

    others = sorted(set(found.consensus) - {found.best_k}, key=lambda k: (abs(k - found.best_k), k))
    start = left + side + bar.width + 0.2
    step = (WIDTH - start) / 3
    for place, k in enumerate(sorted(others[:_MOST_THUMBNAILS])):
        row, column = divmod(place, 3)
        canvas.place(_thumbnail(found, k, step - 0.1), start + column * step, row * (step + 0.24))
    add_keys(canvas, untold, tracks, max(left, 0.55))
    return canvas


def add_consensus(
    canvas: Canvas, found: Discovery, tracks: Sequence[_tracks.Track], left: float, side: float
) -> list[Entry]:
    """Add the matrix of the chosen k. Return a key to the groups, if they need one."""
    groups = grouping(found)
    if len(groups.marks) == 1:
        groups = numbered(found.samples[f"k{found.best_k}"])
    pixels, columns = _ordered(found.consensus[found.best_k], groups, side)
    canvas.append(_tracks.strips(tracks, columns.places.index, left, side))
    canvas.height += 0.02
    untold = add_band(canvas, columns, left, side)
    top = canvas.height
    canvas.add(Picture(left, top, side, side, pixels), box(left, top, side, side, edge=INK))
    canvas.height += side
    return untold


def consensus_bar() -> Canvas:
    return colour_bar(BLUES, {0: "0", 1: "1"}, "Share of runs together")


def _thumbnail(found: Discovery, k: int, side: float) -> Canvas:
    pixels, columns = _ordered(found.consensus[k], numbered(found.samples[f"k{k}"]), side)
    canvas = Canvas(side, side + 0.3)
    canvas.add(
        Text(0, 0.1, f"k = {k}", MEDIUM),
        Picture(0, 0.2, side, 0.05, rgb(columns.colours)[columns.places][None]),
        Picture(0, 0.27, side, side, pixels),
        box(0, 0.27, side, side, edge=INK),
    )
    return canvas


def _ordered(table: pd.DataFrame, groups: Grouping, side: float) -> tuple[np.ndarray, Grouping]:
    """The consensus as a picture, by group and within a group along its tree; and that order."""
    places = groups.places[table.index]
    some = places.to_numpy().argsort(kind="stable")[:: 1 + int(len(table) / (_PIXELS * side))]
    matrix = table.to_numpy()[np.ix_(some, some)]
    order = leaves_list(consensus_tree(matrix))
    order = order[places.to_numpy()[some[order]].argsort(kind="stable")]
    pixels = shaded(matrix[np.ix_(order, order)], BLUES)
    return pixels, groups._replace(places=places.iloc[some[order]])
