"""For each type of result: its template, its figures, and what else the template is given."""

from collections.abc import Callable
from typing import Any, NamedTuple

from unshuffle.catalog import CATALOG
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.discovery import Clustering, Comparison, Discovery, Resolution, Result, Segmentation
from unshuffle.discovery.decomposition import Decomposition
from unshuffle.discovery.discover import DOUBTFUL_BELOW
from unshuffle.discovery.figure_choices import VIEWS, choices
from unshuffle.discovery.validation import Validation
from unshuffle.discovery.verdicts import level_of
from unshuffle.preprocessing import MEASURED
from unshuffle.report import (
    _criteria_figure,
    _evidence_figures,
    _fit_figures,
    _group_figures,
    _paper_figure,
    _programmes,
    _resolution,
    _segments,
    _survival_figure,
    _validation,
)
from unshuffle.report._annotation_tables import survival_summary
from unshuffle.report._drawing import Drawing, drawn_pdf, with_matplotlib
from unshuffle.report._explorer import Plane
from unshuffle.report._methods import NULL_NAMES, methods_paragraph
from unshuffle.report._subgroups import subgroup_rows
from unshuffle.search.layers import quality_names
from unshuffle.search.layout import MOST_PROJECTED
from unshuffle.search.thresholds import LEAST_GAP, STABLE

Drawings = dict[str, Drawing]

_TELLING_AUC = 0.9


class Page(NamedTuple):
    template: str
    drawings: Callable[[Any], Drawings]
    values: Callable[[Any], dict[str, Any]]  # under "files", further ones for the result folder
    plane: Callable[[Any], Plane] | None = None  # where its figure "samples" has them


def page_of(found: Result) -> Page:
    return _PAGES[type(found)]


def _applying(**drawings: tuple[Drawing, bool]) -> Drawings:
    return {name: draw for name, (draw, applies) in drawings.items() if applies}


def _search_drawings(found: Discovery) -> Drawings:
    return _applying(
        evidence=(_evidence_figures.evidence, True),
        criteria=(_criteria_figure.criteria, "gap" in found.survey),
        consensus=(_evidence_figures.consensus, True),
        samples=(_group_figures.samples, True),
        markers=(_group_figures.markers, found.k > 1 or not found.chosen_values.empty),
        metagenes=(_group_figures.metagenes, len(found.metagenes) > 0),
        survival=(_survival_figure.survival, len(found.survival) > 0),
        paper=(_paper_figure.paper, "paper" in choices(found)),
    )


def _search_values(found: Discovery) -> dict[str, Any]:
    p_values = found.evidence.groupby(["null", "statistic"], sort=False)["p_value"].first()
    return {
        "pairwise": found.preparation.scale in PAIRWISE_SCALES,
        "survival": survival_summary(found),
        "measured": [*MEASURED, *quality_names(found.settings.get("layers", ()))],
        "holds_from": STABLE,
        "least_gap": LEAST_GAP,
        "most_projected": MOST_PROJECTED,
        "levels": {level: level_of(found, level) for level in ("above", "chosen", "below")},
        "groups": [_describe(found, group) for group in range(1, found.k + 1) if found.k > 1],
        "subgroups": subgroup_rows(found),
        "p_values": p_values.unstack().rename(NULL_NAMES),
        "doubtful_below": DOUBTFUL_BELOW,
        "methods": methods_paragraph(found),
        "choices": choices(found),
        "views": VIEWS,
        "files": (
            {"figures/paper.pdf": drawn_pdf(_paper_figure.paper, found)}
            if "paper" in choices(found)
            else {}
        ),
    }


def _describe(found: Discovery, group: int) -> dict[str, Any]:
    members = found.samples[found.labels.eq(group).fillna(False)]
    chosen = level_of(found, "chosen")
    markers = found.markers[found.markers["group"] == group]
    return {
        "number": group,
        "support": "" if chosen.empty else chosen["support"].iloc[group - 1],
        "members": members,
        "subgroups": members["subgroup"].value_counts().sort_index(),
        "markers": markers,
        "has_telling_marker": ((markers["auc"] - 0.5).abs() >= _TELLING_AUC - 0.5).any(),
    }


def _fit_drawings(found: Clustering) -> Drawings:
    factorised = len(found.weights) > 0
    additive = len(found.levels) > 0
    return _applying(
        agreement=(
            with_matplotlib("_comparison_figure.agreement"),
            len(found.tables.get("agreement", ())) > 1,
        ),
        series=(with_matplotlib("_series_figures.curves"), not found.curves.empty),
        phases=(with_matplotlib("_series_figures.timeline"), not found.timeline.empty),
        tree=(with_matplotlib("_structure_figures.tree"), len(found.tree) > 0),
        map=(with_matplotlib("_structure_figures.unit_map"), len(found.units) > 0),
        blocks=(with_matplotlib("_structure_figures.block_graph"), len(found.blocks) > 0),
        memberships=(
            _fit_figures.memberships,
            len(found.memberships) > 0 and not additive,
        ),
        overlaps=(with_matplotlib("_structure_figures.overlaps"), additive and found.boxed.empty),
        boxes=(with_matplotlib("_structure_figures.boxes"), not found.boxed.empty),
        pictures=(with_matplotlib("_picture_figure.pictures"), not found.pictures.empty),
        samples=(_fit_figures.points, not found.coordinates.empty),
        affinity=(with_matplotlib("_graph_figures.affinity"), not found.affinity.empty),
        spectrum=(with_matplotlib("_graph_figures.spectrum"), len(found.spectrum) > 2),
        matrix=(_fit_figures.matrix, not found.shown.empty),
        weights=(_fit_figures.weights, factorised),
        metagenes=(_fit_figures.metagenes, factorised and not found.shown.empty),
    )


def _fit_values(found: Clustering) -> dict[str, Any]:
    return {
        "entry": CATALOG[found.settings["method"]],
        "groups": [{"number": number} for number in range(1, found.k + 1)],
        "survival": [],
    }


_PAGES: dict[type, Page] = {
    Discovery: Page("report.html", _search_drawings, _search_values, _group_figures.plane),
    Clustering: Page("fit.html", _fit_drawings, _fit_values, _fit_figures.plane),
    Comparison: Page("fit.html", _fit_drawings, _fit_values, _fit_figures.plane),
    Resolution: Page(
        "resolution.html", lambda _: {"matrix": _resolution.matrix}, _resolution.values
    ),
    Segmentation: Page("segments.html", lambda _: {}, _segments.values),
    Decomposition: Page("programmes.html", _programmes.drawings, _programmes.values),
    Validation: Page(
        "validation.html", _validation.drawings, _validation.values, _validation.plane
    ),
}
