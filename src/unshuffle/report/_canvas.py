"""A figure as plain data, from which an SVG file or a Matplotlib figure is made.

Importing Matplotlib and drawing with it would take a large part of a short run. Places on a canvas
are in inches from its top left corner, and those in a plot are in the units of its axes. Sizes of
text, lines and points are in points.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from unshuffle._core.wording import printable
from unshuffle.report._style import INK, WIDTH

SMALL = 6.5
MEDIUM = 7.5
LARGE = 8.5
# A circle, then regular polygons: the number of corners, and the turn in degrees.
SHAPES = ((0, 0), (4, 45), (3, 0), (4, 0), (3, 180), (5, 0), (3, 90), (3, 270), (6, 0))

Align = Literal["left", "center", "right"]


class Text(NamedTuple):
    """Centred on its line. Text that is `turned` reads upwards."""

    x: float
    y: float
    text: str
    size: float = SMALL
    align: Align = "left"
    colour: str = INK
    bold: bool = False
    turned: bool = False


class Line(NamedTuple):
    """NaN breaks it."""

    x: Any
    y: Any
    colour: str = INK
    width: float = 0.6
    dashed: bool = False


class Area(NamedTuple):
    x: Any
    y: Any
    fill: str = "none"
    edge: str = "none"
    opacity: float = 1


class Points(NamedTuple):
    x: Any
    y: Any
    colour: str
    size: float = 5
    shape: int = 0  # a place in SHAPES
    hollow: bool = False


Mark = Text | Line | Area | Points


class Picture(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    pixels: np.ndarray  # bytes: rows × columns × red, green, blue

    def enlarged(self, per_inch: int) -> np.ndarray:
        """The pixels, repeated to about this many. Some viewers blur a coarse picture."""
        down, across = np.array([self.height, self.width]) * per_inch / self.pixels.shape[:2]
        return self.pixels.repeat(max(1, round(across)), 1).repeat(max(1, round(down)), 0)


class Axis(NamedTuple):
    low: float
    high: float
    label: str = ""
    ticks: Sequence[float] | None = None  # by default, some round numbers

    def labelled_ticks(self) -> dict[float, str]:
        ticks = round_numbers(self.low, self.high) if self.ticks is None else self.ticks
        form = "{:.3g}" if max(map(abs, ticks), default=0) >= 1e7 else "{:,.10g}"
        return {tick: form.format(tick + 0.0).replace("-", "−") for tick in ticks}


class Plot(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    across: Axis
    up: Axis
    marks: Sequence[Mark]
    title: str = ""

    def on_canvas(self, x: Any, y: Any) -> tuple[Any, Any]:
        right = (np.asarray(x, float) - self.across.low) / (self.across.high - self.across.low)
        down = (self.up.high - np.asarray(y, float)) / (self.up.high - self.up.low)
        return self.x + self.width * right, self.y + self.height * down


Part = Mark | Picture | Plot


@dataclass
class Canvas:
    """Marks lie above pictures and plots, and later marks above earlier ones."""

    width: float = WIDTH
    height: float = 0.0
    parts: list[Part] = field(default_factory=list)

    def add(self, *parts: Part) -> None:
        self.parts += parts

    def place(self, other: Self, x: float, y: float) -> None:
        """Draw another canvas on this one, which grows down to hold it."""
        self.parts += [
            part._replace(x=np.add(part.x, x), y=np.add(part.y, y)) for part in other.parts
        ]
        self.height = max(self.height, y + other.height)

    def append(self, other: Self) -> None:
        self.place(other, 0, self.height)


def box(
    x: float, y: float, width: float, height: float, fill: str = "none", edge: str = "none"
) -> Area:
    return Area([x, x + width, x + width, x], [y, y, y + height, y + height], fill, edge)


def padded(values: Any, label: str = "", ticks: Sequence[float] | None = None) -> Axis:
    """An axis that holds the values, with a margin."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.07 * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1
    return Axis(low - margin, high + margin, label, ticks)


def round_numbers(low: float, high: float, most: int = 6) -> list[float]:
    """At most `most` multiples of 1, 2 or 5 times a power of ten."""
    least = (high - low) / (most - 0.01)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def text_width(text: str, size: float = SMALL) -> float:
    """In inches. The viewer chooses the font, so this allows for the widest of ours."""
    return sum(map(_letter_width, text)) * size / 72


def _letter_width(letter: str) -> float:
    if letter in " .,:;'|!()/-fijlrtI":
        return 0.35
    if letter in "mwMW%@…" or letter >= "\u2e80":  # from there on, the scripts of East Asia
        return 1.0
    return 0.71 if letter.isupper() else 0.63


def fitted(text: object, room: float, size: float = SMALL) -> str:
    """The text, cut short if it is wider than `room`."""
    whole = printable(text)
    if text_width(whole, size) <= room:
        return whole
    ends = np.cumsum([text_width(letter, size) for letter in whole])
    return whole[: ends.searchsorted(room - text_width("…", size))].rstrip() + "…"
