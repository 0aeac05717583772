"""Tables whose rows and columns can be added up: contingency tables and flows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from unshuffle import catalog, preprocessing
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted
from unshuffle.analyses.scatter import Explanation, explain_counts
from unshuffle.data.dataset import Dataset
from unshuffle.data.ids import SAMPLE_SPELLINGS, match_ids
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery.inputs.base import Data, MethodInput, aside_steps, more_starts
from unshuffle.discovery.task import Task


class Counts(Data):
    title = "a table of counts"
    kind = "counts"
    draws_matrix = True
    default_method = "kmeans"
    alternatives: tuple[str, ...] = (
        "ward",
        "spectral",
        "kmedoids",
        "average-linkage",
        "nmf",
        "ikmeans",
        "divisive",
    )

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        matrix = as_matrix(dataset)
        self.counts = np.nan_to_num(matrix.values)
        if (negative := self.counts < 0).any():
            row, column = np.unravel_index(negative.argmax(), negative.shape)
            raise InputError(
                f"Counts cannot be negative, but '{self.samples[row]}' has "
                f"{self.counts[row, column]:g} at '{self.features[column]}'. Try "
                f"{option('kind', 'one-unit')}."
            )
        if not self.counts.any():
            raise InputError("There is nothing to group by: every count is zero or missing.")
        missing = int(np.isnan(matrix.values).sum())
        self._steps = [f"{counted(missing, 'empty cell')} counted as 0."] if missing else []

    @property
    def _table(self) -> Floats:
        """Samples × what is counted."""
        return self.counts

    @cached_property
    def _kept(self) -> MethodInput:
        rows, columns = (self._table.any(axis=axis) for axis in (1, 0))
        steps = self._steps + aside_steps(self.samples[~rows], "empty row")
        steps += aside_steps(self.features[~columns], "empty column")
        kept = self._table[np.ix_(rows, columns)]
        return MethodInput(kept, np.flatnonzero(rows), steps, np.flatnonzero(columns))

    @cached_property
    def _profiles(self) -> tuple[Floats, Floats]:
        return preprocessing.chi2_profiles(self._kept.X)

    def points(self, name: str) -> MethodInput:
        profiles, masses = self._profiles
        step = "Each row became its Quetelet indices, so that rows lie at their χ² distance."
        steps = [*self._kept.steps, step]
        return replace(
            self._kept, X=profiles, steps=steps, weights=masses, settings=more_starts(name)
        )

    def amounts(self, name: str) -> MethodInput:
        return replace(self._kept, settings={"table": "counts"})

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        kept = self._kept
        profiles, masses = self._profiles
        names = self.features[kept.columns]
        return explain_counts(kept.X, profiles, masses, labels[kept.rows], k, names)


class Flows(Counts):
    """From the place of a row to that of a column. What stays in a place is left out."""

    title = "a table of flows"
    kind = "flows"
    draws_matrix = False
    default_method = "spectral"
    alternatives = ("block-model", "kmeans", "ward", "average-linkage", "shi-malik")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        n = len(self.samples)
        order = match_ids(self.samples, self.features, SAMPLE_SPELLINGS).places
        if len(self.features) != n or 0 < np.sum(order >= 0) < n - 1:
            raise InputError(
                "A table of flows has the same places in its rows and its columns. For any other "
                f"table of counts, give {option('kind', 'counts')}."
            )
        if (order >= 0).any():  # one place that is spelt in two ways gets the column that is left
            order[order < 0] = np.setdiff1d(np.arange(n), order)
            self.counts = self.counts[:, order]
        np.fill_diagonal(self.counts, 0)
        if not self.counts.any():
            raise InputError("There is nothing to group by: nothing flows between two places.")
        self._steps.append("The diagonal was left out.")
        self.features = pd.Index([f"{way} {at}" for way in ("to", "from") for at in self.samples])

    @property
    def _table(self) -> Floats:
        return np.hstack([self.counts, self.counts.T])

    def similarities(self, name: str) -> MethodInput:
        rows = self._kept.rows
        flows = self.counts[np.ix_(rows, rows)]
        if catalog.lookup(name).spectral:
            table = flows + flows.T
            step = "The flows both ways became the weights of a graph."
        else:
            table = preprocessing.Quetelet().fit_transform(flows)
            step = "Each flow became its Quetelet index: how far it exceeds what the totals imply."
        settings = {"affinity": "precomputed"}
        return MethodInput(table, rows, [*self._kept.steps, step], settings=settings, pairwise=True)
