"""Running a function that draws a figure, on a canvas or with Matplotlib."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from io import BytesIO
from typing import Any

from unshuffle.report._canvas import Canvas
from unshuffle.report._canvas_svg import canvas_svg
from unshuffle.report._style import styled, svg_of, with_real_text

Drawing = Callable[[Any], Any]  # from a result to a Canvas or a Figure


def with_matplotlib(name: str) -> Drawing:
    """The function "module.function" of this package. Its module is imported when it draws."""
    module, function = name.split(".")
    return lambda found: getattr(import_module(f"{__package__}.{module}"), function)(found)


def drawn_svg(draw: Drawing, found: Any) -> str:
    """Matplotlib is not loaded for a function that is declared to return a Canvas."""
    if getattr(draw, "__annotations__", {}).get("return") is Canvas:
        return canvas_svg(draw(found))
    with styled():
        return svg_of(draw(found))


def drawn_figure(draw: Drawing, found: Any) -> Any:
    from unshuffle.report._canvas_figure import canvas_figure  # it loads Matplotlib

    with styled():
        drawn = draw(found)
        figure: Any = canvas_figure(drawn) if isinstance(drawn, Canvas) else drawn
        figure.draw_without_rendering()  # ticks take their style when they are first drawn
    figure.savefig = with_real_text()(figure.savefig)
    # A notebook shows a figure by itself only once pyplot has been used.
    figure._repr_svg_ = partial(svg_of, figure)
    return figure


def drawn_pdf(draw: Drawing, found: Any) -> bytes:
    pdf = BytesIO()
    drawn_figure(draw, found).savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue()
