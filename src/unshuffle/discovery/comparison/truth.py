"""The known classes that the methods of a comparison are scored against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.data.annotations.join import joined
from unshuffle.data.frames import BY_POSITION
from unshuffle.data.wrapping import plain_ids


def truth_by_id(truth: Any, samples: pd.Index) -> pd.Series:
    if isinstance(truth, pd.DataFrame) and truth.shape[1] == 1:
        truth = truth.iloc[:, 0]
    if isinstance(truth, Mapping):
        truth = pd.Series(truth)
    if not isinstance(truth, pd.Series):
        if np.shape(truth) != (len(samples),):
            raise InputError(f"truth must have one class for each of {len(samples):,} samples.")
        return pd.Series(list(truth)).rename_axis(BY_POSITION)
    # Row numbers are no ids, unless the samples have the same: 0 to n − 1 is not 1 to n.
    numbered = truth.index.name is None and truth.index.equals(pd.RangeIndex(len(samples)))
    if numbered and not samples.isin(truth.index).all():
        return truth.rename_axis(BY_POSITION)
    return truth.set_axis(plain_ids(truth.index).rename(truth.index.name))


def classes_of(truth: pd.Series, samples: pd.Index) -> Ints:
    """From 0, and -1 where none is known."""
    try:
        cells = joined([truth.to_frame("truth")], samples).cells.get("truth")
    except InputError as error:
        raise InputError(f"The truth cannot be used. {error}") from None
    if cells is None:  # the classes themselves were taken for ids
        raise InputError(f"The truth names none of the samples ({listed(list(samples), 3)}).")
    classes = pd.factorize(cells.where(cells != "").str.casefold())[0]
    if classes.max() < 1:
        raise InputError("The truth must put the samples into two or more classes.")
    return classes
