"""A canvas as a Matplotlib figure, whose plots are ordinary axes."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text as Label
from matplotlib.transforms import Affine2D

from unshuffle._core.wording import printable
from unshuffle.report._canvas import (
    MEDIUM,
    SHAPES,
    SMALL,
    Area,
    Canvas,
    Mark,
    Picture,
    Plot,
    Points,
    Text,
)

_PIXELS = 300  # per inch


def canvas_figure(canvas: Canvas) -> Figure:
    figure = Figure(figsize=(canvas.width, canvas.height))
    inches = Affine2D().scale(1 / canvas.width, -1 / canvas.height).translate(0, 1)
    for part in canvas.parts:
        if isinstance(part, Mark):
            figure.add_artist(_artist(part, transform=inches + figure.transFigure))
            continue
        left, bottom = inches.transform((part.x, part.y + part.height))
        axes = figure.add_axes(
            (left, bottom, part.width / canvas.width, part.height / canvas.height)
        )
        if isinstance(part, Picture):
            _show(axes, part)
        else:
            _plot(axes, part)
    return figure


def _show(axes: Axes, picture: Picture) -> None:
    axes.imshow(picture.enlarged(_PIXELS), aspect="auto")
    axes.set_axis_off()


def _plot(axes: Axes, plot: Plot) -> None:
    for mark in plot.marks:
        axes.add_artist(_artist(mark, clip_on=False))
    for side, axis in ((axes.xaxis, plot.across), (axes.yaxis, plot.up)):
        ticks = axis.labelled_ticks()
        side.set_ticks(list(ticks), list(ticks.values()))
        side.set_label_text(printable(axis.label), size=MEDIUM)
        side.labelpad = 3
    axes.tick_params(labelsize=SMALL, length=3, pad=2)
    axes.set(xlim=plot.across[:2], ylim=plot.up[:2], title=printable(plot.title))


def _artist(mark: Mark, **shared: Any) -> Artist:
    shared["zorder"] = 3  # the same for all, so that their order decides
    if isinstance(mark, Text):
        return Label(
            mark.x,
            mark.y,
            printable(mark.text),
            size=mark.size,
            color=mark.colour,
            weight="bold" if mark.bold else "normal",
            rotation=90 * mark.turned,
            rotation_mode="anchor",
            ha=mark.align,
            va="center_baseline",
            **shared,
        )
    if isinstance(mark, Area):
        corners = np.column_stack([mark.x, mark.y])
        return Polygon(corners, fc=mark.fill, ec=mark.edge, lw=0.4, alpha=mark.opacity, **shared)
    x, y = np.atleast_1d(mark.x, mark.y)
    if isinstance(mark, Points):
        sides, turn = SHAPES[mark.shape]
        marker: Any = (sides, 0, turn) if sides else "o"
        return Line2D(
            x,
            y,
            ls="none",
            marker=marker,
            ms=mark.size * (1.2 if sides else 1),
            color=mark.colour,
            mfc="none" if mark.hollow else mark.colour,
            mew=min(0.8, mark.size / 4) if mark.hollow else 0,
            **shared,
        )
    style: Any = "--" if mark.dashed else "-"
    return Line2D(x, y, lw=mark.width, ls=style, color=mark.colour, solid_capstyle="butt", **shared)
