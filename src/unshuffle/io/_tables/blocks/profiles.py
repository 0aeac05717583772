"""What sort of numbers a column holds, to tell whether two columns hold the same quantity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats

_FEWEST_VALUES = 8  # that show anything
_ORDERS_APART = 3  # of magnitude; no treatment or depth does that to a whole sample
_FAR = 0.4  # as a Kolmogorov-Smirnov distance
_NOISELESS = 0.02  # of what tells the samples apart; two measurements differ by more


@dataclass(frozen=True)
class Profile:
    """Of one column, or of several together."""

    cells: Floats  # with NaN for all that is no finite number

    @cached_property
    def numbers(self) -> Floats:
        """Sorted."""
        return np.sort(self.cells[~np.isnan(self.cells)])

    @cached_property
    def nonzero(self) -> Floats:
        return self.numbers[self.numbers != 0]

    @property
    def share_empty(self) -> float:
        """Zero or missing."""
        return 1 - len(self.nonzero) / self.cells.size

    @property
    def is_telling(self) -> bool:
        return len(self.nonzero) >= _FEWEST_VALUES

    @property
    def is_mark(self) -> bool:
        """Whether the cells are empty but for any that say 1, or TRUE."""
        return bool(np.all(self.numbers == 1))

    @property
    def is_whole(self) -> bool:
        return not np.any(self.nonzero % 1)

    @property
    def is_fractional(self) -> bool:
        return bool(np.count_nonzero(self.nonzero % 1) > len(self.nonzero) / 2)

    @property
    def are_proportions(self) -> bool:
        return bool(np.all((self.numbers >= 0) & (self.numbers <= 1)))

    @property
    def magnitude(self) -> float:
        """The log10 of the typical value that is not zero."""
        return float(np.log10(np.median(np.abs(self.nonzero)))) if len(self.nonzero) else -np.inf

    def differs_in_type(self, other: "Profile") -> bool:
        pairs = (self, other), (other, self)
        return any(a.is_telling and a.is_whole and b.is_fractional for a, b in pairs)

    def is_far_from(self, other: "Profile") -> bool:
        """Whether the two distributions differ widely."""
        if not (len(self.numbers) and len(other.numbers)):
            return False
        points = np.concatenate([self.numbers, other.numbers])
        ours, theirs = (
            p.numbers.searchsorted(points, "right") / len(p.numbers) for p in (self, other)
        )
        return bool(np.abs(ours - theirs).max() > _FAR)

    def is_other_quantity(self, other: "Profile") -> bool:
        """Whether no two samples that were measured alike could differ as these columns do."""
        if self._are_p_values_beside(other) or other._are_p_values_beside(self):
            return True
        if not (self.is_telling and other.is_telling):
            return False
        fainter, stronger = sorted((self, other), key=lambda profile: profile.magnitude)
        if fainter.share_empty > stronger.share_empty + 0.2:  # as in a blank
            return False
        return self.differs_in_type(other) or stronger.magnitude - fainter.magnitude > _ORDERS_APART

    def _are_p_values_beside(self, other: "Profile") -> bool:
        if not (self.are_proportions and len(self.nonzero) and other.is_telling):
            return False
        near_zero = np.quantile(self.numbers, 0.75) < 0.01 and self.is_fractional
        return bool(near_zero and other.is_fractional and np.median(other.numbers) > 0.1)

    def is_rescaled(self, other: "Profile") -> bool:
        """Whether one column is the other normalised or logged: its rows keep their order."""
        pairs = np.column_stack([self.cells, other.cells])
        pairs = pairs[~np.isnan(pairs).any(axis=1)]
        if min(len(np.unique(column)) for column in pairs.T) < 2 * _FEWEST_VALUES:
            return False
        ordered = pairs[np.lexsort(pairs.T), 0]
        return bool(np.all(ordered[1:] >= ordered[:-1]) and np.any(pairs[:, 0] != pairs[:, 1]))


def is_derived(first: Floats, second: Floats) -> bool:
    """Whether one block is the other but for a shift or a factor for each row and each column."""
    is_complete = ~np.isnan(first + second).any(axis=1)
    first, second = first[is_complete], second[is_complete]
    if len(first) < 2 * _FEWEST_VALUES or first.shape[1] < 3 or np.array_equal(first, second):
        return False
    forms = [(first, second)]
    if (is_positive := (np.minimum(first, second) > 0).all(axis=1)).mean() > 0.5:
        forms.append((np.log(first[is_positive]), np.log(second[is_positive])))
    return any(_interaction(a - b) < _NOISELESS * _interaction(a) for a, b in forms)


def _interaction(cells: Floats) -> float:
    """The spread that is left without the means of the rows and of the columns."""
    centred = cells - cells.mean(axis=0)
    return float(np.std(centred - centred.mean(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Consensus:
    """What the samples, a column of `cells` each, have in common."""

    cells: Floats

    @cached_property
    def profile(self) -> Profile:
        """Of them all. Its type is that of most, whatever a few columns hold."""
        profiles = [Profile(column) for column in self.cells.T]
        whole = np.array([profile.is_whole for profile in profiles])
        return Profile(self.cells[:, whole] if whole.mean() > 0.5 else self.cells[:, ~whole])

    @cached_property
    def _typical_ranks(self) -> pd.Series:
        return pd.DataFrame(self.cells).rank(pct=True).median(axis=1)

    @cached_property
    def _agreement(self) -> float:
        return float(np.median([self._correlation(column) for column in self.cells.T]))

    def _correlation(self, column: Floats) -> float:
        pairs = pd.DataFrame({"column": column, "typical": self._typical_ranks})
        spearman = pairs.corr("spearman", min_periods=_FEWEST_VALUES)
        return float(np.nan_to_num(spearman.to_numpy()[0, 1]))

    def is_unrelated(self, column: Profile) -> bool:
        """Whether the features that are high in all samples are not so in the column.

        Among z-scores or calls no feature is, and the column must lie beyond most values instead.
        """
        if self._agreement > 0.6:
            return self._correlation(column.cells) < 0.6 * self._agreement
        if not (column.is_telling and self.profile.is_telling):
            return False
        return column.magnitude > self.profile.magnitude + 2

    def count_differences(self, column: Profile) -> int:
        """In how many of three ways the column is unlike the samples."""
        usual = self.profile
        return column.differs_in_type(usual) + column.is_far_from(usual) + self.is_unrelated(column)
