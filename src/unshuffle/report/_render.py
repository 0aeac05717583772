"""From a template and its drawings to one page that needs no network, and its figures as files."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from unshuffle._core.wording import counted, listed
from unshuffle.discovery import ALPHA, Clustering, Discovery, Failures, related
from unshuffle.report._annotation_tables import breakdowns
from unshuffle.report._style import colour, ink_on, number_text, p_text, styled, svg_of

Draw = Callable[[Any], Figure]
Drawings = Mapping[str, Draw]


def applying(**drawings: tuple[Draw, bool]) -> Drawings:
    return {name: draw for name, (draw, applies) in drawings.items() if applies}


def rendered(
    template: str, found: Discovery | Clustering, drawings: Drawings, gaps: Failures, **values: Any
) -> dict[str, str]:
    """Like `page_of`, with what the pages of a search and of a fit share."""
    return page_of(
        template,
        {name: partial(draw, found) for name, draw in drawings.items()},
        gaps,
        found.failures,
        found=found,
        source=found.source,
        breakdowns=breakdowns(found),
        alpha=ALPHA,
        clear=related(found.associations),
        **values,
    )


def page_of(
    template: str,
    drawings: Mapping[str, Callable[[], Figure]],
    gaps: Failures,
    earlier: Sequence[str] = (),
    **values: Any,
) -> dict[str, str]:
    """The text of each file, by its path. A figure that fails is added to `gaps`."""
    figures = {}
    for name, draw in drawings.items():
        with gaps.surviving(f"The figure '{name}'"), styled():
            figures[name] = svg_of(draw())
    failures = [*earlier, *gaps]
    inline = {
        name: "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
        for name, svg in figures.items()
    }
    page = _environment().get_template(template).render(figures=inline, failures=failures, **values)
    return {f"figures/{name}.svg": svg for name, svg in figures.items()} | {"report.html": page}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unshuffle.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        colour=colour, ink_on=ink_on, counted=counted, listed=listed, missing=pd.isna
    )
    environment.filters.update(number=_fixed, p=p_text, amount=number_text, percent=_percent)
    return environment


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or share <= 0 else f"{100 * share:.1g}%"


def _fixed(value: float, digits: int = 2) -> str:
    return "–" if pd.isna(value) else f"{value:.{digits}f}".replace("-", "−")
