"""From a result to one page that needs no network, to a notebook's view, and to single figures."""

from base64 import b64encode
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.context import Failures
from unshuffle.analyses.associations import related
from unshuffle.analyses.enrichment import leading_sets
from unshuffle.analyses.symbols import display_names
from unshuffle.discovery import Comparison, Result
from unshuffle.discovery.names import marker_names
from unshuffle.report._annotation_tables import breakdowns
from unshuffle.report._drawing import drawn_figure, drawn_svg
from unshuffle.report._explorer import map_data, marker_data
from unshuffle.report._pages import Drawings, Page, page_of
from unshuffle.report._scripts import own_script, plotting_script, style
from unshuffle.report._style import colour, ink_on, number_text, p_text
from unshuffle.search.thresholds import ALPHA

_GLANCE = (
    "series",
    "phases",
    "overlaps",
    "boxes",
    "pictures",
    "samples",
    "affinity",
    "matrix",
    "usage",
)


def render_report(found: Result, failures: Failures) -> dict[str, str | bytes]:
    """The content of `report.html` and the figures, by path. What fails is added to `failures`."""
    page = page_of(found)
    figures = _drawn(found, page.drawings(found), failures)
    values = page.values(found)
    further = {name: t for name, t in found.csv_tables().items() if name not in found.TABLES}
    values["page_data"] = _page_data(found, page, figures, failures)
    html = _filled(page.template, found, figures, failures, further_tables=further, **values)
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    return {**files, **values.get("files", {}), "report.html": html}


def notebook_view(found: Result) -> str:
    drawings = page_of(found).drawings(found)
    first = [name for name in _GLANCE if name in drawings][:1]
    failures = Failures()
    figures = _drawn(found, {name: drawings[name] for name in first}, failures)
    return _filled("notebook.html", found, figures, failures, names=list(drawings))


def figure_names(found: Result) -> list[str]:
    return list(page_of(found).drawings(found))


def figure(found: Result, name: str) -> Any:
    drawings = page_of(found).drawings(found)
    if name not in list(drawings):
        raise InputError(f"This result has no figure {name!r}, only {listed(list(drawings), 20)}.")
    return drawn_figure(drawings[name], found)


def _drawn(found: Result, drawings: Drawings, failures: Failures) -> dict[str, str]:
    figures = {}
    for name, draw in drawings.items():
        with failures.surviving(f"The figure '{name}'"):
            figures[name] = drawn_svg(draw, found)
    return figures


def _page_data(
    found: Result, page: Page, figures: dict[str, str], failures: Failures
) -> dict[str, Any]:
    data: dict[str, Any] = {"map": None, "markers": None}
    with failures.surviving("The interactive part of the report"):
        if page.plane and "samples" in figures:
            data["map"] = map_data(found, page.plane(found))
        data["markers"] = marker_data(found)
    return data


def _filled(
    template: str, found: Result, figures: dict[str, str], failures: Failures, **values: Any
) -> str:
    shared = {
        "found": found,
        "source": found.source,
        "figures": {
            name: "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
            for name, svg in figures.items()
        },
        "failures": [*found.failures, *failures],
        "compared": isinstance(found, Comparison),
        "breakdowns": breakdowns(found),
        "alpha": ALPHA,
        "clear": related(found.associations),
    }
    return _environment().get_template(template).render(shared | values)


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
    environment.globals.update(
        leading_sets=leading_sets, marker_names=marker_names, display_names=display_names
    )
    environment.globals.update(style=style, own_script=own_script, plotting_script=plotting_script)
    environment.filters.update(number=_fixed, p=p_text, amount=number_text, percent=_percent)
    return environment


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or share <= 0 else f"{100 * share:.1g}%"


def _fixed(value: float, digits: int = 2) -> str:
    return "–" if pd.isna(value) else f"{value:.{digits}f}".replace("-", "−")
