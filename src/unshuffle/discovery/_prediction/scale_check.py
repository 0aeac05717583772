"""Whether a new sample's values are plainly of another kind than the model's."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.discovery._views import MANY_FEATURES
from unshuffle.preprocessing import Preparation

_MOST_RATIO = 2.2


class ScaleCheck:
    def __init__(self, preparation: Preparation, centres: pd.DataFrame) -> None:
        self._preparation = preparation
        self._centres = centres.drop(columns="spread").to_numpy().T
        self._within = centres["spread"].to_numpy()

    def fault(self, sample: Floats) -> str:
        """What is wrong with the values of one sample, or nothing. NaN marks a missing cell."""
        preparation = self._preparation
        seen = ~preparation.missing(sample)
        values = sample[seen]
        if preparation.scale == "binary":
            odd = (values < -1) | (values > 2)
            return "are not 0/1 values or genotypes" if odd.mean() > 0.1 else ""
        if fault := self._logged_or_not(values):
            return fault
        rescaled = preparation.rescaled(sample[None])[0][seen].astype(float)
        centres, within = self._centres[:, seen], self._within[seen]
        if preparation.scale == "table" or len(values) < MANY_FEATURES:
            reach = within + np.ptp(centres, axis=0) + 1e-12
            z = np.abs(rescaled - centres.mean(axis=0)) / reach
            return "lie far outside the model's range" if np.median(z) > 4 else ""

        widths = np.sqrt(centres.var(axis=1) + np.mean(within**2))
        if rescaled.std() > _MOST_RATIO * widths.max():
            return "are spread far more widely than the model's, as if they were not logs"
        if rescaled.std() < widths.min() / _MOST_RATIO:
            return "are spread far less widely than the model's, as if they were logs"
        # Centring each feature leaves values around 0 that no longer follow the features' means.
        means = centres.mean(axis=0)
        if (
            means.std() > 0.5 * widths.mean()
            and abs(rescaled.mean()) < 0.25 * abs(means.mean()) > 0.25 * means.std()
        ):
            slope = np.cov(rescaled, means)[0, 1] / means.var()
            return "look like z-scores or log ratios" if slope < 0.3 else ""
        return ""

    def _logged_or_not(self, values: Floats) -> str:
        preparation = self._preparation
        if preparation.disguise and preparation.disguise.log != "none":
            return "are too large to be logs" if values.max() > 50 else ""
        if preparation.scale in ("counts", "linear") and np.mean(values < 0) > 0.45:
            return "are often negative, like centred values"
        if preparation.scale == "counts" and not preparation.disguise:
            positive = values[values > 0]
            if len(positive) and positive.max() < 25 and np.mean(positive % 1 != 0) > 0.9:
                return "are small and not whole, like logs"
        return ""
