"""Prepared samples as the search and the analyses see them, however many there are."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.preprocessing import Preparation, Rows
from unshuffle.search.subsets import Space

# The values of the column `flag`. A repeat's is followed by the id of the sample that it repeats.
EMPTY = "empty"
TOO_FEW_COUNTS = "too few counts"
OUTLIER = "outlier"
REPEAT = "repeat of "

_MOST_BATCHES = 30


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """The samples that are searched, and what is known of the others.

    Attributes
    ----------
    space : Space
        The prepared values of the searched samples, and the tests on any subset of them.
    samples : Index
        The ids of all samples.
    usable : array
        The places among those of the samples that were prepared.
    prepared : array or Rows
        Their values in all kept features. An array has had the batches removed, and Rows have not.
    design : array
        By usable sample, the annotations that were removed, centred.
    effects : array
        What a unit of each of those adds to a feature: to each kept one for an array, and to each
        of the space for Rows.
    offsets : array or None
        What was removed from the space's values beside those effects. Other samples keep it.
    aligned : bool
        Whether the batches were compared within each kind of sample.
    protected : list of str
        The annotations whose effects were kept.
    searched_rows : array
        The places among the usable samples of the searched ones.
    originals : array
        By sample, its own place among the searched ones or that of the one it repeats; else -1.
    flags : array
        By sample, why it was not searched, if there is a reason of its own.
    columns, searched_columns : array
        The columns of the input that were kept, and which of those the space has.
    pairs : array or None
        If the input compares the samples, that table for the searched ones. No column is then kept.
    quality : DataFrame
        By usable sample: library size and the like.
    """

    space: Space
    samples: pd.Index
    usable: Ints
    prepared: Floats | Rows
    design: Floats
    effects: Floats
    offsets: Floats | None = None
    aligned: bool = False
    protected: list[str] = field(default_factory=list)
    background: pd.DataFrame | None = None  # all features, if the columns were chosen among them
    searched_rows: Ints
    originals: Ints
    flags: np.ndarray
    preparation: Preparation
    columns: Ints
    searched_columns: Ints
    pairs: Floats | None
    quality: pd.DataFrame
    useful_depth: float  # of the counts in the space
    steps: list[str]

    @property
    def searched(self) -> pd.Index:
        """The ids of the searched samples."""
        return self.samples[self.usable[self.searched_rows]]

    @property
    def batches(self) -> Floats | None:
        """The distinct rows of the design, or some where there are many. None without any."""
        if not self.design.shape[1]:
            return None
        rows = np.unique(self.design[self.searched_rows], axis=0)
        return rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_BATCHES).round().astype(int))]

    @property
    def independent_rows(self) -> Ints:
        """The places among the usable samples of those that count: no repeats, and no outliers."""
        return np.flatnonzero(self.flags[self.usable] == "")

    @property
    def unsearched_rows(self) -> Ints:
        """Likewise of those that were left out only because there are so many."""
        rows = self.independent_rows
        return rows[self.originals[self.usable[rows]] < 0]
