"""What every model for new samples offers."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.dataset import Dataset

EMPTY = "empty"
ANOTHER_SCALE = "another scale"
UNLIKE = "like no group"


class Reference(NamedTuple):
    """The first cohort."""

    centres: pd.DataFrame  # by feature
    preparation: Any  # a Preparation; None for a model that takes the values as they are


class Placement(NamedTuple):
    """By new sample. One with a `flag` could not be compared, and the rest says nothing of it."""

    nearest: Ints  # from 0
    chance: Floats
    distance: Floats  # 1 at the limit of the group; NaN where a model has no limit
    flag: np.ndarray
    notes: list[str]
    chances: Floats | None = None  # (samples, groups), if the model has one for every group


class Predictor(Protocol):
    def place_all(self, matrix: Dataset, reference: Reference) -> Placement:
        """No sample's answer depends on another's."""
