"""Prepared samples as the search and the analyses see them, however many there are."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.labels import largest_first
from unshuffle._core.limits import MAX_SAMPLES
from unshuffle._core.wording import listed
from unshuffle.data.annotations.checked import Annotations
from unshuffle.preprocessing import Preparation, Prepared, Profiles, group_profiles
from unshuffle.search.subsets import SubsetTests

# The values of the column `flag`. A repeat's is followed by the id of the sample that it repeats.
EMPTY = "empty"
TOO_FEW_COUNTS = "too few counts"
OUTLIER = "outlier"
REPEAT = "repeat of "

_MOST_SHIFTS = 30


class GroupStatistics:
    """What ranking the markers of groups takes, from values that are all in memory."""

    def __init__(self, values: Floats, labels: Ints) -> None:
        self._values = values
        self._labels = labels
        self.sizes = np.bincount(labels)
        self.profiles: Profiles = group_profiles(values, labels)

    def searched(self, features: Ints) -> Floats:
        """The values of the searched samples."""
        return self._values[:, features]

    def against_rest(self, group: int, features: Ints) -> tuple[Floats, Floats]:
        """The pooled standard deviation of a group and the rest, and the AUC between them."""
        values = self._values[:, features]
        inside = self._labels == group
        n = len(values)
        sides = values[inside], values[~inside]
        squares = sum(len(side) * side.var(axis=0, dtype=float) for side in sides)
        return np.sqrt(squares / (n - 2)), auc_against_rest(values, inside, np.ones(n))


def auc_against_rest(values: Floats, inside: Mask, weights: Floats) -> Floats:
    """By column, the chance that a sample `inside` is higher than one outside. Ties count half."""
    own_weights = weights[inside]
    rest_weights = weights[~inside]
    wins = np.empty(values.shape[1])
    for column, (own, rest) in enumerate(zip(values[inside].T, values[~inside].T, strict=True)):
        order = rest.argsort()
        cumulative = np.append(0, rest_weights[order].cumsum())
        lower = cumulative[rest.searchsorted(own, "left", order)]
        not_higher = cumulative[rest.searchsorted(own, "right", order)]
        wins[column] = own_weights @ (lower + not_higher) / 2
    return wins / (own_weights.sum() * rest_weights.sum())


@dataclass(frozen=True, kw_only=True)
class Embedding(ABC):
    """The samples that are searched, and how their labels reach the others.

    Attributes
    ----------
    tests : SubsetTests
        The prepared values of the searched samples, and the test for groups on any subset.
    samples, searched : Index
        The ids of all samples, and of the searched ones.
    flags : array
        By sample, why it was not searched, if there is a reason of its own.
    columns, searched_columns : array
        The columns of the input that were kept, and which of those the searched values have.
    pairs : array or None
        If the input compares the samples, that table for the searched ones. No column is then kept.
    quality : DataFrame
        By sample: library size and the like.
    shifts : array or None
        What was removed from each batch.
    exhaustive : bool
        Whether the searched samples hold all the evidence, and are no mere sketch of the others.
    """

    tests: SubsetTests
    samples: pd.Index
    searched: pd.Index
    flags: np.ndarray
    preparation: Preparation
    columns: Ints
    searched_columns: Ints
    pairs: Floats | None = None
    quality: pd.DataFrame
    shifts: Floats | None
    exhaustive: bool
    steps: list[str]

    @abstractmethod
    def stand_ins(self, labels: Ints) -> Ints:
        """For each sample, the searched one whose label it takes, or -1."""

    @abstractmethod
    def confidences(self, labels: Ints, confidence: Floats) -> Floats:
        """For each sample, given that of the searched ones."""

    @abstractmethod
    def independent(self, labels: Ints) -> pd.Series:
        """By id, the labels of the samples that count in a test: no repeats, and no outliers."""

    @abstractmethod
    def own(self, values: Floats | Ints) -> pd.Series:
        """By id, what was measured on the searched samples and says nothing of their neighbours."""

    @abstractmethod
    def statistics(self, labels: Ints) -> GroupStatistics: ...

    @abstractmethod
    def undistorted(self, points: Floats) -> Floats:
        """The searched samples as points for a second opinion, given those that were clustered."""

    @abstractmethod
    def for_drawing(self, points: Floats) -> Floats:
        """The `independent` samples as points, given those that were clustered."""

    def extend(self, values: np.ndarray, labels: Ints, dtype: object) -> pd.Series:
        """Give each sample the value of its stand-in; those without one get a missing value."""
        stand_ins = self.stand_ins(labels)
        return pd.Series(values[stand_ins], self.samples, dtype).where(stand_ins >= 0)

    def label_table(self, labels: Ints, confidence: Floats) -> pd.DataFrame:
        group = self.extend(labels + 1, labels, "Int64")
        return pd.DataFrame({"group": group, "confidence": self.confidences(labels, confidence)})

    def largest_first(self, labels: Ints) -> Ints:
        """Renumber by size among all samples."""
        return self._numbering(labels, self.stand_ins(labels))[labels]

    def partition(self, labels: Ints) -> pd.Series:
        """The groups of all samples, from 1 and the largest first."""
        stand_ins = self.stand_ins(labels)
        groups = self._numbering(labels, stand_ins)[labels[stand_ins]] + 1
        return pd.Series(groups, self.samples, "Int64").where(stand_ins >= 0)

    @staticmethod
    def _numbering(labels: Ints, stand_ins: Ints) -> Ints:
        everyone = labels[stand_ins[stand_ins >= 0]]
        number = np.empty(labels.max() + 1, int)
        number[everyone] = largest_first(everyone)
        return number


def flags_of_unusable(prepared: Prepared) -> np.ndarray:
    flags = np.where(prepared.small_libraries, TOO_FEW_COUNTS, EMPTY).astype(object)
    flags[prepared.samples] = ""
    return flags


def batch_shifts(design: Floats, effects: Floats) -> Floats:
    """What was removed from the samples of each batch, or of some where there are many."""
    some = (design - design.mean(axis=0))[:: 1 + len(design) // (MAX_SAMPLES + 1)]
    rows = np.unique(some, axis=0)
    chosen = np.unique(np.linspace(0, len(rows) - 1, _MOST_SHIFTS).round().astype(int))
    return rows[chosen] @ effects


def adjustment_steps(annotations: Annotations, unbalanced: bool) -> list[str]:
    removed = [
        f"the trend with '{name}'" if cells.dtype.kind == "f" else f"the effect of '{name}'"
        for name, cells in annotations.adjusted.items()
    ]
    steps = [f"Removed {listed(removed)} from each feature."]
    if unbalanced:
        steps.append("The batches differ in their make-up, and that difference was kept.")
    return steps
