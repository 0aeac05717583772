"""Choosing and scaling the features of prepared values, and summing them up."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.preprocessing._columns import columns_of

HIGHLY_VARIABLE = 2000  # features that a single fit is given


def most_variable(values: Floats, count: int) -> Ints:
    """The columns of the `count` largest variances, largest first, without constant ones."""
    variances = columns_of(values).moments(np.ones(len(values)))[1]
    return falling(variances)[:count]


def falling(variances: Floats) -> Ints:
    """The features that vary, the most first."""
    return np.argsort(-variances, kind="stable")[: np.count_nonzero(variances > 0)]


def standardised(values: Floats, scale: str) -> Floats:
    """Centre features and even out their spread; in one unit, quiet ones stay somewhat quieter."""
    means, variances = columns_of(values).moments(np.ones(len(values)))
    spread = np.sqrt(variances)
    if scale in PAIRWISE_SCALES:  # the distances are the data, and must not be bent
        spread[:] = spread.max()
    elif scale != "table":
        spread += np.median(spread)
    centred = values - means.astype(values.dtype)
    centred /= spread.astype(values.dtype)
    return centred


def non_negative(values: Floats, scale: str, *, least_squares: bool = False) -> tuple[Floats, Ints]:
    """Turn prepared values into what NMF works best on; also return the columns kept."""
    if scale in ("counts", "linear"):
        values = np.exp2(values - values.max())
    features = most_variable(values, HIGHLY_VARIABLE)
    values = values.take(features, axis=1)
    if scale == "table":
        return (values - values.min(axis=0)) / np.ptp(values, axis=0), features
    if scale == "log" and least_squares:
        return values - values.min(axis=0), features  # a penalty would spare only the baseline
    return values - min(values.min(), 0), features


class Profiles(NamedTuple):
    centres: Floats  # (groups, features)
    spread: Floats  # (features,) the pooled standard deviation within groups


def group_profiles(values: Floats, labels: Ints) -> Profiles:
    sizes = np.bincount(labels)
    centres, variances = group_moments(values, labels)
    return Profiles(centres, np.sqrt(sizes @ variances / max(len(labels) - len(sizes), 1)))


def group_moments(values: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The means and the variances, by group and feature."""
    columns = columns_of(values)
    groups = (np.flatnonzero(labels == group) for group in range(labels.max() + 1))
    moments = [columns._replace(rows=rows).moments(np.ones(len(rows))) for rows in groups]
    means, variances = zip(*moments, strict=True)
    return np.array(means), np.array(variances)
