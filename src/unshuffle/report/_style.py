"""One look for all figures: two journal columns wide, editable text, colour-blind safe."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from typing import TYPE_CHECKING, Any

import numpy as np

from unshuffle._core.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 7.2  # inches
INK = "#222222"
GREY = "#b8bec6"
FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]

# Okabe and Ito's palette, then three of Paul Tol's. Each further colour is the one farthest in
# CIELAB from those before it. Those are not all colour-blind safe, so numbers back them up.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#777777"),
    *("#114400", "#66ee88", "#663300", "#00eeee", "#777711", "#ffaa99", "#8877ff", "#004455"),
    *("#ffbbff", "#dd3355", "#bbbb88", "#55aa22", "#443333", "#9933aa", "#116655", "#228899"),
    *("#665577", "#007711", "#aa8866", "#aa0000", "#885555", "#1155cc", "#aaaaff", "#555533"),
    *("#88ccaa", "#dd1188", "#aabb00", "#ffcc88", "#ff77ee", "#00bbcc", "#8888aa", "#333355"),
    *("#dd7766", "#0099ff", "#778866", "#771122", "#99ddff", "#ddaabb", "#bbdd77", "#996622"),
)
# Scales of colour, from low to high.
BLUES = "#f8fbff", "#c3daee", "#68abd6", "#2270b4", "#08306b"
BLUE_TO_RED = "#083263", "#3a87bd", "#a8d0e4", "#f7f7f7", "#f6b799", "#cb4a42", "#69031f"

_REAL_TEXT: dict[Any, Any] = {
    "font.sans-serif": FONTS,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Matplotlib's usual Type 3
    "ps.fonttype": 42,
}
_RC: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "image.interpolation": "none",
    "svg.hashsalt": "unshuffle",
    "text.parse_math": False,  # an id such as $x_$ is text
}


def colour(group: int, found: Any = None) -> str:
    """That which the result `found` gives the group, or else the usual one."""
    chosen = found.settings.get("colours", {}) if found else {}
    return chosen.get(str(group)) or COLOURS[(group - 1) % len(COLOURS)]


def ink_on(group: int, found: Any = None) -> str:
    """The colour of text on a group's colour."""
    return ink_over(colour(group, found))


def ink_over(background: str) -> str:
    brightness = rgb([background])[0] @ [0.299, 0.587, 0.114]
    return INK if brightness > 140 else "#ffffff"


def rgb(colours: Iterable[str]) -> np.ndarray:
    """Three bytes for each colour, which is written as #rrggbb."""
    return np.frombuffer(bytes.fromhex("".join(colours).replace("#", "")), np.uint8).reshape(-1, 3)


def shaded(shares: Any, scale: Sequence[str]) -> np.ndarray:
    """Three bytes for each share from 0 to 1. NaN takes the middle of the scale."""
    steps = np.linspace(0, len(scale) - 1, 255)
    shades = np.column_stack([np.interp(steps, range(len(scale)), each) for each in rgb(scale).T])
    places = np.nan_to_num(np.clip(shares, 0, 1), nan=0.5) * 254 + 0.5
    return shades.round().astype(np.uint8)[places.astype(np.uint8)]


def shades(count: int, scale: Sequence[str]) -> list[str]:
    """So many colours, evenly along the scale."""
    return [f"#{each.tobytes().hex()}" for each in shaded(np.linspace(0, 1, count), scale)]


def shortened(text: object, most: int) -> str:
    whole = printable(text)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


@contextmanager
def styled() -> Iterator[None]:
    from matplotlib import style

    with style.context(["default", _RC]), with_real_text():
        yield


@contextmanager
def with_real_text() -> Iterator[None]:
    """What Matplotlib saves in the block has text that can be searched and edited."""
    from matplotlib import rc_context

    with rc_context(_REAL_TEXT), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # in SVG, the viewer's fonts draw the text
        yield


def svg_of(figure: "Figure") -> str:
    svg = StringIO()
    with styled():
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return svg.getvalue()


def p_text(p_value: float, before: str = "") -> str:
    return "< 0.0001" if p_value < 1e-4 else f"{before}{p_value:.2g}"


def number_text(value: float) -> str:
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e12 else f"{value:.4g}"


def in_order(levels: Iterable[str]) -> list[str]:
    """Sorted so that batch 2 comes before batch 10."""
    return sorted(levels, key=lambda level: re.sub(r"\d+", lambda run: run[0].zfill(20), level))
