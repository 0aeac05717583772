"""The figures and the methods paragraph of a validation."""

from typing import Any

import pandas as pd

from unshuffle.discovery.validation import Validation
from unshuffle.prediction import replication
from unshuffle.report._annotation_tables import survival_summary
from unshuffle.report._canvas import Canvas
from unshuffle.report._drawing import Drawing, with_matplotlib
from unshuffle.report._scatter import scatter
from unshuffle.report._survival_figure import survival
from unshuffle.search.thresholds import ALPHA

MOST_PANELS = 12


def drawings(found: Validation) -> dict[str, Drawing]:
    figures = {
        "samples": (samples, found.coordinates),
        "agreement": (with_matplotlib("_validation_figure.agreement"), found.markers),
        "survival": (survival, found.survival),
    }
    return {name: draw for name, (draw, table) in figures.items() if len(table)}


def values(found: Validation) -> dict[str, Any]:
    return {
        "groups": [{"number": number} for number in range(1, found.k + 1)],
        "survival": survival_summary(found),
        "rules": replication,
        "most_panels": MOST_PANELS,
        "methods": _methods(found),
    }


def samples(found: Validation) -> Canvas:
    return scatter(found, plane(found)[0])


def plane(found: Validation) -> tuple[pd.DataFrame, bool]:
    return found.coordinates.set_axis(["Axis 1", "Axis 2"], axis=1), True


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
