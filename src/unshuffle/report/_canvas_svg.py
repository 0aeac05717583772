"""A canvas as SVG, with text that stays text."""

import math
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from unshuffle._core.wording import printable
from unshuffle.report._canvas import (
    LARGE,
    MEDIUM,
    SHAPES,
    SMALL,
    Area,
    Canvas,
    Line,
    Mark,
    Picture,
    Plot,
    Points,
    Text,
    text_width,
)
from unshuffle.report._style import FONTS

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_PIXELS = 80  # per inch
_TICK = 0.04  # inches


def canvas_svg(canvas: Canvas) -> str:
    width, height = f"{72 * canvas.width:.1f}", f"{72 * canvas.height:.1f}"
    pictures = [part for part in canvas.parts if isinstance(part, Picture)]
    marks = [mark for part in canvas.parts if isinstance(part, Plot) for mark in _marks_of(part)]
    marks += [part for part in canvas.parts if isinstance(part, Mark)]
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" '
        f'font-family="{", ".join(FONTS)}, sans-serif" stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        *map(_image, pictures),
        *map(_element, marks),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _marks_of(plot: Plot) -> Iterator[Mark]:
    """Its own marks and those of its axes, in inches."""
    for mark in plot.marks:
        x, y = plot.on_canvas(mark.x, mark.y)
        yield mark._replace(x=x, y=y)
    left, right, bottom = plot.x, plot.x + plot.width, plot.y + plot.height
    yield Line([left, left, right], [plot.y, bottom, bottom])
    across, up = plot.across.labelled_ticks(), plot.up.labelled_ticks()
    xs, ys = plot.on_canvas(list(across), list(up))
    for x, text in zip(xs, across.values(), strict=True):
        yield Line([x, x], [bottom, bottom + _TICK])
        yield Text(x, bottom + 0.11, text, SMALL, "center")
    for y, text in zip(ys, up.values(), strict=True):
        yield Line([left - _TICK, left], [y, y])
        yield Text(left - 0.07, y, text, SMALL, "right")
    below = 0.26 if across else 0.12
    yield Text((left + right) / 2, bottom + below, plot.across.label, MEDIUM, "center")
    beside = 0.12 + max((0.05 + text_width(text) for text in up.values()), default=0)
    yield Text(left - beside, (plot.y + bottom) / 2, plot.up.label, MEDIUM, "center", turned=True)
    yield Text(left, plot.y - 0.12, plot.title, LARGE)


def _element(mark: Mark) -> str:
    if isinstance(mark, Text):
        return _text(mark) if mark.text else ""
    if isinstance(mark, Points):
        return _points(mark)
    if isinstance(mark, Area):
        faint = f' opacity="{mark.opacity:.2g}"' if mark.opacity < 1 else ""
        return _path(_outline(mark.x, mark.y) + "z", mark.fill, mark.edge, 0.4, faint)
    dashes = ' stroke-dasharray="3 2"' if mark.dashed else ""
    return _path(_outline(mark.x, mark.y), "none", mark.colour, mark.width, dashes)


def _text(mark: Text) -> str:
    x, y = 72 * mark.x, 72 * mark.y
    turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if mark.turned else ""
    weight = ' font-weight="bold"' if mark.bold else ""
    # Editors of drawings ignore the attribute that would centre the text on its line.
    return (
        f'<text x="{x:.1f}" y="{y + 0.35 * mark.size:.1f}" font-size="{mark.size:g}" '
        f'text-anchor="{_ANCHORS[mark.align]}" fill="{escape(mark.colour)}"{weight}{turn}>'
        f"{escape(printable(mark.text), quote=False)}</text>"
    )


def _points(mark: Points) -> str:
    """All are one path, so that thousands make a small file."""
    corners, turn = SHAPES[mark.shape]
    radius = mark.size / 2
    if corners:
        angles = np.radians(turn) + 2 * np.pi * np.arange(corners + 1) / corners
        steps = np.diff(-1.2 * radius * np.array([np.sin(angles), np.cos(angles)]), prepend=0)
        first, *others = (f"{x:.2f} {y:.2f}" for x, y in steps.T)
        shape = f"m{first}l{' '.join(others)}z"
    elif mark.hollow:
        arc = f"a{radius:.2f} {radius:.2f} 0 1 0 "
        shape = f"m{-radius:.2f} 0{arc}{mark.size:.2f} 0{arc}{-mark.size:.2f} 0"
    else:
        shape = "h.01"  # the round ends of a wide stroke make it a disc
    outline = "".join(f"M{x:.1f} {y:.1f}{shape}" for x, y in _in_points(mark.x, mark.y))
    if mark.hollow:
        return _path(outline, "none", mark.colour, min(0.8, mark.size / 4))
    if corners:
        return _path(outline, mark.colour, "none", 0)
    return _path(outline, "none", mark.colour, mark.size, ' stroke-linecap="round"')


def _outline(xs: Any, ys: Any) -> str:
    steps = []
    command = "M"
    for x, y in _in_points(xs, ys):
        if math.isnan(x + y):
            command = "M"
        else:
            steps.append(f"{command}{x:.2f} {y:.2f}")
            command = "L"
    return "".join(steps)


def _in_points(x: Any, y: Any) -> list[list[float]]:
    return (72 * np.column_stack([x, y])).tolist()


def _path(outline: str, fill: str, stroke: str, width: float, more: str = "") -> str:
    return (
        f'<path d="{outline}" fill="{escape(fill)}" stroke="{escape(stroke)}" '
        f'stroke-width="{width:.2f}"{more}/>'
    )


def _image(picture: Picture) -> str:
    png = BytesIO()
    Image.fromarray(picture.enlarged(_PIXELS)).save(png, "PNG", compress_level=3)
    return (
        f'<image x="{72 * picture.x:.2f}" y="{72 * picture.y:.2f}" '
        f'width="{72 * picture.width:.2f}" height="{72 * picture.height:.2f}" '
        'preserveAspectRatio="none" style="image-rendering:pixelated" '
        f'xlink:href="data:image/png;base64,{b64encode(png.getvalue()).decode()}"/>'
    )
