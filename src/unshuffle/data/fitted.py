"""A fitted method under the user's ids, and what is read from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints


class FittedModel(NamedTuple):
    """What the functions in a catalog row's `finds` are given."""

    model: Any
    X: Any  # what it was fitted to
    samples: pd.Index
    features: pd.Index  # empty if the columns of X are no features
    labels: Ints  # by sample: the group of the result from 0, or -1
    numbering: Ints  # for each of the model's own labels, that group
    biclusters: bool  # whether they were asked for
    prepared: pd.DataFrame | None = None  # those samples at all features, if X was prepared

    @property
    def clusters(self) -> Ints:
        """For each group of the result, the model's own label."""
        own = np.flatnonzero(self.numbering >= 0)
        return own[self.numbering[own].argsort()]


class Findings(NamedTuple):
    """What such a function returns. A table named "samples" adds columns to that of the result."""

    tables: Mapping[str, pd.DataFrame] = {}
    steps: tuple[str, ...] = ()  # for the user
    facts: Mapping[str, Any] = {}  # to be recorded with the settings
    confidence: Floats | None = None
    labels: Ints | None = None  # if they are not simply the model's
    k: int | None = None  # if it is not simply the model's
