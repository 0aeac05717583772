"""Choosing and scaling the features of prepared values, and summing them up."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.scales import PAIRWISE_SCALES

HIGHLY_VARIABLE = 2000  # features that a single fit is given


def most_variable(values: Floats, count: int) -> Ints:
    """The columns of the `count` largest variances, largest first, without constant ones."""
    order = np.argsort(-values.var(axis=0), kind="stable")[:count]
    return order[np.ptp(values, axis=0)[order] > 0]


def standardised(values: Floats, scale: str) -> Floats:
    """Centre features and even out their spread; in one unit, quiet ones stay somewhat quieter."""
    spread = values.std(axis=0)
    if scale in PAIRWISE_SCALES:  # the distances are the data, and must not be bent
        return (values - values.mean(axis=0)) / spread.max()
    if scale != "table":
        spread = spread + np.median(spread)
    return (values - values.mean(axis=0)) / spread


def non_negative(values: Floats, scale: str, *, least_squares: bool = False) -> tuple[Floats, Ints]:
    """Turn prepared values into what NMF works best on; also return the columns kept."""
    if scale in ("counts", "linear"):
        values = np.exp2(values - values.max())
    features = most_variable(values, HIGHLY_VARIABLE)
    values = values[:, features]
    if scale == "table":
        return (values - values.min(axis=0)) / np.ptp(values, axis=0), features
    if scale == "log" and least_squares:
        return values - values.min(axis=0), features  # a penalty would spare only the baseline
    return values - min(values.min(), 0), features


class Profiles(NamedTuple):
    centres: Floats  # (groups, features)
    spread: Floats  # (features,) the pooled standard deviation within groups


def group_profiles(values: Floats, labels: Ints) -> Profiles:
    groups = range(labels.max() + 1)
    centres = np.array([values[labels == g].mean(axis=0, dtype=np.float64) for g in groups])
    squares = sum(np.sum((values[labels == g] - centres[g]) ** 2, axis=0) for g in groups)
    return Profiles(centres, np.sqrt(squares / max(len(labels) - len(groups), 1)))
