"""One page that needs no network, and its figures as files."""

from base64 import b64encode
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from unshuffle._core.wording import counted, listed
from unshuffle.discovery import DOUBTFUL_BELOW, Discovery
from unshuffle.report import _evidence_figures, _group_figures
from unshuffle.report._methods import methods_paragraph
from unshuffle.report._style import as_svg, colour, ink_on


def write_report(found: Discovery, folder: Path) -> None:
    """Write `report.html` and `figures/*.svg` into `folder`."""
    drawings = [_evidence_figures.evidence, _evidence_figures.consensus, _group_figures.samples]
    if found.k > 1:
        drawings += [_group_figures.markers, _group_figures.metagenes]
    (folder / "figures").mkdir()
    figures = {}
    for draw in drawings:
        svg = as_svg(partial(draw, found)).encode()
        (folder / "figures" / f"{draw.__name__}.svg").write_bytes(svg)
        figures[draw.__name__] = "data:image/svg+xml;base64," + b64encode(svg).decode()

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
    environment.filters["number"] = lambda value, digits=2: (
        "–" if pd.isna(value) else f"{value:.{digits}f}".replace("-", "−")
    )
    page = environment.get_template("report.html").render(
        found=found,
        figures=figures,
        groups=[_describe(found, group) for group in range(1, found.k + 1) if found.k > 1],
        p_values=found.evidence.groupby(["null", "statistic"], sort=False)["p_value"]
        .first()
        .unstack(),
        doubtful_below=DOUBTFUL_BELOW,
        methods=methods_paragraph(found),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _describe(found: Discovery, group: int) -> dict[str, Any]:
    members = found.samples[found.labels.eq(group).fillna(False)]
    own = found.metagenes.iloc[:, group - 1]
    lead = own.to_numpy() - found.metagenes.drop(columns=own.name).max(axis=1).to_numpy()
    return {
        "number": group,
        "members": members,
        "subgroups": members["subgroup"].value_counts().sort_index(),
        "markers": found.markers[found.markers["group"] == group],
        "metagene": list(own.index[(-lead).argsort()[: min(6, (lead > 0).sum())]]),
    }
