"""The page of one fit."""

from unshuffle.catalog import CATALOG
from unshuffle.discovery import Clustering, Comparison, Failures
from unshuffle.report import (
    _comparison_figure,
    _fit_figures,
    _graph_figures,
    _picture_figure,
    _series_figures,
    _structure_figures,
)
from unshuffle.report._render import Drawings, applying, rendered


def fit_drawings(found: Clustering) -> Drawings:
    factorised = len(found.weights) > 0
    additive = len(found.levels) > 0
    return applying(
        agreement=(_comparison_figure.agreement, len(getattr(found, "agreement", ())) > 1),
        series=(_series_figures.curves, not found.curves.empty),
        phases=(_series_figures.timeline, not found.timeline.empty),
        tree=(_structure_figures.tree, len(found.tree) > 0),
        map=(_structure_figures.unit_map, len(found.units) > 0),
        blocks=(_structure_figures.block_graph, len(found.blocks) > 0),
        memberships=(
            _structure_figures.memberships,
            len(found.memberships) > 0 and not additive,
        ),
        overlaps=(_structure_figures.overlaps, additive and found.boxed.empty),
        boxes=(_structure_figures.boxes, not found.boxed.empty),
        pictures=(_picture_figure.pictures, not found.pictures.empty),
        samples=(_graph_figures.points, not found.coordinates.empty),
        affinity=(_graph_figures.affinity, not found.affinity.empty),
        spectrum=(_graph_figures.spectrum, len(found.spectrum) > 2),
        matrix=(_fit_figures.matrix, not found.shown.empty),
        weights=(_fit_figures.weights, factorised),
        metagenes=(_fit_figures.metagenes, factorised and not found.shown.empty),
    )


def render_fit(found: Clustering, gaps: Failures) -> dict[str, str]:
    groups = [{"number": number} for number in range(1, found.k + 1)]
    return rendered(
        "fit.html",
        found,
        fit_drawings(found),
        gaps,
        entry=CATALOG[found.settings["method"]],
        groups=groups,
        compared=isinstance(found, Comparison),
        survival=[],
    )
