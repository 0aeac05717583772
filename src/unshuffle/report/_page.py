"""The page of a search for groups."""

from typing import Any

from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.discovery import (
    DOUBTFUL_BELOW,
    HOLDS_FROM,
    MEASURED,
    Clustering,
    Discovery,
    Failures,
)
from unshuffle.report import _criteria_figure, _evidence_figures, _group_figures, _survival_figure
from unshuffle.report._annotation_tables import survival_summary
from unshuffle.report._fit_page import render_fit
from unshuffle.report._methods import methods_paragraph
from unshuffle.report._render import Drawings, applying, rendered

_TELLING_AUC = 0.9


def search_drawings(found: Discovery) -> Drawings:
    return applying(
        evidence=(_evidence_figures.evidence, True),
        criteria=(_criteria_figure.criteria, "gap" in found.survey),
        consensus=(_evidence_figures.consensus, True),
        samples=(_group_figures.samples, True),
        markers=(_group_figures.markers, found.k > 1),
        metagenes=(_group_figures.metagenes, len(found.metagenes) > 0),
        survival=(_survival_figure.survival, len(found.survival) > 0),
    )


def render_report(found: Discovery | Clustering, gaps: Failures) -> dict[str, str]:
    """The text of `report.html` and `figures/*.svg`, by path. What fails is added to `gaps`."""
    if isinstance(found, Clustering):
        return render_fit(found, gaps)
    return rendered(
        "report.html",
        found,
        search_drawings(found),
        gaps,
        pairwise=found.preparation.scale in PAIRWISE_SCALES,
        survival=survival_summary(found),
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
    }
