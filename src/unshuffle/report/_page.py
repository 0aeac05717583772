"""One page that needs no network, and its figures as files."""

from base64 import b64encode
from functools import partial
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from unshuffle._core.wording import counted, listed
from unshuffle.discovery import ALPHA, DOUBTFUL_BELOW, HOLDS_FROM, MEASURED, Discovery, Failures
from unshuffle.preprocessing import PAIRWISE_SCALES
from unshuffle.report import _evidence_figures, _group_figures, _survival_figure
from unshuffle.report._annotation_tables import breakdowns, survival_summary
from unshuffle.report._methods import methods_paragraph
from unshuffle.report._style import as_svg, colour, ink_on, number_text, p_text

_TELLING_AUC = 0.9


def render_report(found: Discovery, gaps: Failures) -> dict[str, str]:
    """The text of `report.html` and `figures/*.svg`, by path. What fails is added to `gaps`."""
    drawings = {
        "evidence": (_evidence_figures.evidence, True),
        "consensus": (_evidence_figures.consensus, True),
        "samples": (_group_figures.samples, True),
        "markers": (_group_figures.markers, found.k > 1),
        "metagenes": (_group_figures.metagenes, len(found.metagenes) > 0),
        "survival": (_survival_figure.survival, len(found.survival) > 0),
    }
    figures = {}
    for name, (draw, applies) in drawings.items():
        if applies:
            with gaps.surviving(f"The figure '{name}'"):
                figures[name] = as_svg(partial(draw, found))
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    return files | {"report.html": _page(found, figures, found.failures + gaps)}


def _page(found: Discovery, figures: dict[str, str], failures: list[str]) -> str:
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
    environment.filters.update(p=p_text, amount=number_text)
    return environment.get_template("report.html").render(
        found=found,
        figures={
            name: "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
            for name, svg in figures.items()
        },
        failures=failures,
        pairwise=found.preparation.scale in PAIRWISE_SCALES,
        breakdowns=breakdowns(found),
        survival=survival_summary(found),
        alpha=ALPHA,
        clear=[r.annotation for r in found.associations.itertuples() if r.q_value <= ALPHA],
        measured=MEASURED,
        holds_from=HOLDS_FROM,
        groups=[_describe(found, group) for group in range(1, found.k + 1) if found.k > 1],
        p_values=found.evidence.groupby(["null", "statistic"], sort=False)["p_value"]
        .first()
        .unstack(),
        doubtful_below=DOUBTFUL_BELOW,
        methods=methods_paragraph(found),
    )


def _describe(found: Discovery, group: int) -> dict[str, Any]:
    members = found.samples[found.labels.eq(group).fillna(False)]
    markers = found.markers[found.markers["group"] == group]
    return {
        "number": group,
        "members": members,
        "subgroups": members["subgroup"].value_counts().sort_index(),
        "markers": markers,
        "has_telling_marker": ((markers["auc"] - 0.5).abs() >= _TELLING_AUC - 0.5).any(),
        "metagene": _leading_features(found.metagenes, group) if len(found.metagenes) else [],
    }


def _leading_features(metagenes: pd.DataFrame, group: int) -> list[str]:
    own = metagenes.iloc[:, group - 1]
    lead = own.to_numpy() - metagenes.drop(columns=own.name).max(axis=1).to_numpy()
    return list(own.index[(-lead).argsort()[: min(6, (lead > 0).sum())]])
