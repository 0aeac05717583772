"""What is known about the samples, and how it bears on the groups."""

from unshuffle.analyses.quality import (
    DEPTH,
    MEASURED,
    measured_columns,
    measured_table,
)
from unshuffle.data.annotations.checked import Known, take_in
from unshuffle.data.annotations.join import joined
from unshuffle.discovery._annotations.associations import associate, confounders, related
from unshuffle.discovery._annotations.survival import survival_curves

__all__ = [
    "DEPTH",
    "MEASURED",
    "Known",
    "associate",
    "confounders",
    "joined",
    "measured_columns",
    "measured_table",
    "related",
    "survival_curves",
    "take_in",
]
