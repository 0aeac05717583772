"""The figures and the methods paragraph of a validation."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from unshuffle.discovery.validation import Validation
from unshuffle.prediction import replication
from unshuffle.report._annotation_tables import survival_summary
from unshuffle.report._group_figures import scatter
from unshuffle.report._style import GREY, WIDTH, colour
from unshuffle.report._survival_figure import survival
from unshuffle.search.thresholds import ALPHA

_MOST_PANELS = 12
_PANELS_ACROSS = 4


def drawings(found: Validation) -> dict[str, Callable[[Any], Figure]]:
    tables = {samples: found.coordinates, agreement: found.markers, survival: found.survival}
    return {draw.__name__: draw for draw, table in tables.items() if len(table)}


def values(found: Validation) -> dict[str, Any]:
    return {
        "groups": [{"number": number} for number in range(1, found.k + 1)],
        "survival": survival_summary(found),
        "rules": replication,
        "most_panels": _MOST_PANELS,
        "methods": _methods(found),
    }


def samples(found: Validation) -> Figure:
    return scatter(found, found.coordinates, ["First axis", "Second axis"])


def agreement(found: Validation) -> Figure:
    groups = list(found.markers.groupby("group"))[:_MOST_PANELS]
    across = min(len(groups), _PANELS_ACROSS)
    down = -(-len(groups) // across)
    figure = Figure(figsize=(WIDTH, 0.4 + down * min(2.6, WIDTH / across)), layout="constrained")
    for place, (group, markers) in enumerate(groups, 1):
        axes = figure.add_subplot(down, across, place)
        axes.axline((0, 0), slope=1, color=GREY, lw=0.8, zorder=0)
        axes.axhline(0, color=GREY, lw=0.4, zorder=0)
        axes.scatter(markers["first_effect"], markers["effect"], 6, colour(group), lw=0, alpha=0.7)
        axes.set_title(f"Group {group}: {found.replication['status'][group]}")
    figure.supxlabel("Effect in the first cohort", size=8)
    figure.supylabel("Effect in the new cohort", size=8)
    return figure


def _methods(found: Validation) -> str:
    settings = found.settings
    return (
        f"The groups were validated in {len(found.samples):,} further samples with unshuffle "
        f"{found.source['versions']['unshuffle']}. Of {settings['shared_features']:,} features "
        f"that both cohorts share, the {settings['signature']:,} that best set the groups apart in "
        "the first cohort were standardised in each cohort by their spread within groups. The new "
        "samples were assigned by a Gaussian mixture with free proportions, whose centres were "
        "those of the first cohort up to a common shift and gain. Each group's in-group proportion "
        f"(Kapp and Tibshirani 2007), over up to {replication.NEIGHBOURS} nearest neighbours, was "
        f"compared with {settings['draws']} random rotations of the samples, which keep the "
        "covariance of the features (Langsrud 2005). The slope of its markers' effects on those in "
        "the first cohort was compared with that after random changes of sign. A group was said to "
        "replicate if the larger p-value, corrected over the groups by Benjamini and Hochberg's "
        f"method, was at most {ALPHA}, the cosine of the effects at least "
        f"{replication.LEAST_AGREEMENT}, and the slope at least {replication.LEAST_RETAINED}."
    )
