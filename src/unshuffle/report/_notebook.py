"""A result in a notebook, and its figures one at a time."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.discovery import Clustering, Comparison, Discovery, Failures
from unshuffle.report._fit_page import fit_drawings
from unshuffle.report._page import search_drawings
from unshuffle.report._render import Drawings, rendered
from unshuffle.report._style import styled, svg_of

_GLANCE = ("series", "phases", "overlaps", "boxes", "pictures", "samples", "affinity", "matrix")


def _drawings(found: Any) -> Drawings:
    return fit_drawings(found) if isinstance(found, Clustering) else search_drawings(found)


def figure_names(found: Discovery | Clustering) -> list[str]:
    return list(_drawings(found))


def figure(found: Discovery | Clustering, name: str) -> Figure:
    drawings = _drawings(found)
    if name not in list(drawings):
        raise InputError(f"This result has no figure {name!r}, only {listed(list(drawings), 20)}.")
    with styled():
        drawn: Any = drawings[name](found)
        drawn.draw_without_rendering()  # ticks take their style when they are first drawn
    # A notebook shows a figure by itself only once pyplot has been used.
    drawn._repr_svg_ = partial(svg_of, drawn)
    return drawn


def notebook_view(found: Discovery | Clustering) -> str:
    drawings = _drawings(found)
    glance = {name: drawings[name] for name in [n for n in _GLANCE if n in drawings][:1]}
    values = {"names": list(drawings), "compared": isinstance(found, Comparison)}
    return rendered("notebook.html", found, glance, Failures(), **values)["report.html"]
