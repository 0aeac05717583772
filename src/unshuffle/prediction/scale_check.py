"""Whether a new sample's values are plainly of another kind than the model's.

Only the sample's own distribution is looked at. One that has the right kind of values in the wrong
features is on the right scale, and merely resembles no group. Logs to another base differ too
little for that, and show only in the cohort as a whole.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle.data.scales import MANY_FEATURES, SCALES
from unshuffle.preprocessing import Preparation, find_normalisation

_MOST_RATIO = 2.2
_MOST_FACTOR = 1.2  # for a cohort; log2 and natural logs differ by 1.44
_CERTAINTY = 0.999


class _Shape(NamedTuple):
    """What the model expects of one sample's values."""

    means: Floats  # by feature
    widths: Floats  # by group
    top_span: float

    @property
    def is_of_ratios(self) -> bool:
        """Whether all features lie around 0. One group of such samples may be faint by nature."""
        return bool(np.sqrt(np.mean(self.means**2)) < 0.5 * self.widths.mean())


class ScaleCheck:
    def __init__(self, preparation: Preparation, centres: pd.DataFrame) -> None:
        self._preparation = preparation
        self._centres = centres.drop(columns="spread").to_numpy().T
        self._within = centres["spread"].to_numpy()
        self._last: tuple[Mask, _Shape] | None = None

    def refuse_most(self, faults: list[str], checked: int) -> None:
        """Raise InputError if most of the samples that were checked have a fault."""
        if len(faults) > checked / 2:
            raise self._refusal(max(sorted(faults), key=faults.count))

    def refuse_other_base(self, samples: Floats) -> None:
        """Raise InputError if the model is of logs, and the cohort's are stretched or shrunk."""
        preparation = self._preparation
        seen = ~preparation.missing(samples)
        is_usable = seen.sum(axis=1) >= MANY_FEATURES
        if not is_usable.any():
            return
        samples, seen = samples[is_usable], seen[is_usable]
        if (ours := preparation.normalisation) and ours.log != "none":
            complete = samples[:, seen.all(axis=0)]
            theirs = find_normalisation(complete) if complete.size else None
            if theirs and theirs.log not in ("none", ours.log):
                raise self._refusal(f"are {theirs.log} of counts")
        elif preparation.scale == "log" and not self._shape(seen.any(axis=0)).is_of_ratios:
            ratios = np.array([*map(self._ratios, preparation.rescaled(samples), seen)])
            if factor := _common_factor(ratios):
                raise self._refusal(
                    f"span {factor:.2f} times the model's range, as logs to another base would"
                )

    def _ratios(self, values: Floats, seen: Mask) -> tuple[float, float]:
        """The sample's spread over that in the most similar group, and its slope on that centre.

        Noise changes only the first, and a class that the model lacks only the second.
        """
        centred = values[seen] - values[seen].mean()
        centres = self._centres[:, seen]
        covariances = centres @ centred / len(centred)
        variances = centres.var(axis=1) + 1e-12
        group = np.argmax(covariances / np.sqrt(variances))
        width = self._shape(seen).widths[group] + 1e-12
        return centred.std() / width, covariances[group] / variances[group]

    def _refusal(self, fault: str) -> InputError:
        scale = SCALES[self._preparation.scale]
        if saved := self._preparation.normalisation:
            scale = "normalised counts" if saved.log == "none" else f"{saved.log} of counts"
        return InputError(
            f"The new data are on another scale. The model was made from {scale}, but the new "
            f"values {fault}. Give them in the same form."
        )

    def fault(self, sample: Floats) -> str:
        """What is wrong with the values of one sample, or nothing. NaN marks a missing cell."""
        preparation = self._preparation
        seen = ~preparation.missing(sample)
        if fault := _out_of_range(sample[seen], preparation):
            return fault
        if preparation.scale == "binary":
            return ""
        values = preparation.rescaled(sample[None])[0][seen].astype(float)
        if preparation.scale == "table" or len(values) < MANY_FEATURES:
            centres = self._centres[:, seen]
            within = self._within[seen]
            z = np.abs(values - centres.mean(axis=0)) / (within + np.ptp(centres, axis=0) + 1e-12)
            return "lie far outside the model's range" if np.median(z) > 4 else ""
        return _misshapen(values, self._shape(seen), is_counts=preparation.scale == "counts")

    def _shape(self, seen: Mask) -> _Shape:
        """Samples that follow each other mostly lack the same features."""
        if self._last is None or not np.array_equal(self._last[0], seen):
            centres = self._centres[:, seen]
            widths = np.sqrt(centres.var(axis=1) + np.mean(self._within[seen] ** 2))
            self._last = seen, _Shape(centres.mean(axis=0), widths, min(map(_top_span, centres)))
        return self._last[1]


def _common_factor(ratios: Floats) -> float | None:
    """The factor by which both columns differ from 1, if by more than the samples' scatter."""
    n = len(ratios)
    if n < 3:
        return None
    means = ratios.mean(axis=0)
    margins = stdtrit(n - 1, _CERTAINTY) * ratios.std(axis=0, ddof=1) / np.sqrt(n)
    is_shrunk = np.all((means < 1 / _MOST_FACTOR) & (means + margins < 1))
    is_stretched = np.all((means > _MOST_FACTOR) & (means - margins > 1))
    return float(means[0]) if is_shrunk or is_stretched else None


def _out_of_range(values: Floats, preparation: Preparation) -> str:
    normalisation = preparation.normalisation
    negative = np.mean(values < 0)
    if preparation.scale == "binary":
        return (
            "are not 0/1 values or genotypes" if np.mean(np.abs(values - 0.5) > 1.5) > 0.1 else ""
        )
    if preparation.scale == "proportion":
        return (
            "are not proportions from 0 to 1" if np.mean(np.abs(values - 0.5) > 0.51) > 0.1 else ""
        )
    if normalisation and normalisation.log != "none":
        if values.max() > 50:
            return "are too large to be logs"
        if (normalisation.floor or 0) <= 0.9:  # with so small a pseudo-count, logs can be negative
            return ""
    if preparation.scale in ("counts", "linear"):
        most = 0.45 if preparation.scale == "linear" else 0.1
        return "are often negative, like centred values" if negative > most else ""
    return ""


def _misshapen(values: Floats, shape: _Shape, *, is_counts: bool) -> str:
    means, widths, top_span = shape
    if values.std() > _MOST_RATIO * widths.max():
        return "are spread far more widely than the model's, as if they were not logs"
    # Among counts the zeros keep the spread up, and a log shows only at the top.
    squeezed = is_counts and _top_span(values) < top_span / _MOST_RATIO
    if values.std() < widths.min() / _MOST_RATIO or (squeezed and (values > 0).mean() > 0.1):
        return "are spread far less widely than the model's, as if they were logs"
    # Centring each feature leaves values around 0 that no longer follow the features' means.
    if means.mean() > means.std() > 0.5 * widths.mean() and abs(values.mean()) < means.mean() / 4:
        slope = np.cov(values, means)[0, 1] / means.var()
        return "look like z-scores or log ratios" if slope < 0.3 else ""
    return ""


def _top_span(values: Floats) -> float:
    return float(np.ptp(np.sort(values)[[int(0.8 * len(values)), int(0.995 * len(values))]]))
