"""Time series: many of them to be grouped, or one to be cut into phases."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from unshuffle import preprocessing, similarity
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle.analyses.scatter import Explanation, Units, explain_features
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery.inputs.base import Data, MethodInput
from unshuffle.discovery.inputs.pairs import Pairs
from unshuffle.discovery.task import Task

_SERIES_SHOWN = 25  # of each group
_STEPS_SHOWN = 2000
_CHANNELS_SHOWN = 6


class Series(Pairs):
    title = "time series"
    kind = "series"
    defaults: ClassVar[dict[str, Any]] = Pairs.defaults | {"window": 0.1, "standardise": True}
    default_method = "kmedoids"
    are_distances = True

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        if (asked := self.options["standardise"]) not in (True, False):
            raise InputError(f"standardise = {asked!r} cannot be used. It is true or false.")
        values = as_matrix(dataset).values
        self.rows, self.origin = self.set_aside(np.isnan(values))
        self._series = values[self.rows]
        self._ids = self.samples[self.rows]
        scaled = "standardised and " if self.options["standardise"] else ""
        self.origin.append(f"The series were {scaled}compared by dynamic time warping.")

    @cached_property
    def table(self) -> Floats:  # type: ignore[override]
        window = self.options["window"]
        standardise = self.options["standardise"]
        return similarity.warping_distances(self._series, window, standardise, self.task.n_jobs)

    def _portrait(self, members: Ints) -> str:
        typical = pd.Series(self._series[members[0]], self.features)
        return (
            f"most typical: {self._ids[members[0]]}, which is highest at {typical.idxmax()} "
            f"and lowest at {typical.idxmin()}"
        )

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        """Of each group the most typical series, then others from the centre to the edge."""
        chosen = []
        labels = labels[self.rows]
        for group in np.unique(labels[labels >= 0]):
            members = np.flatnonzero(labels == group)
            order = self.table[np.ix_(members, members)].sum(axis=1).argsort(kind="stable")
            chosen += list(members[order[:: -(-len(order) // _SERIES_SHOWN)]])
        curves = pd.DataFrame(self._series[chosen], self._ids[chosen])
        if self.options["standardise"]:
            spreads = curves.std(axis=1, ddof=0)
            curves = curves.sub(curves.mean(axis=1), axis=0).div(spreads.replace(0, 1), axis=0)
        return {"curves": curves.iloc[:, :: 1 + curves.shape[1] // _STEPS_SHOWN]}


class Phases(Data):
    """The samples are the steps of one series, and the features its channels."""

    title = "the steps of one series"
    kind = "phases"
    default_method = "phases"
    alternatives = ("kmeans", "mixture", "ward")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        matrix = as_matrix(dataset)
        self._channels = pd.DataFrame(matrix.values, matrix.samples, matrix.features)

    def points(self, name: str) -> MethodInput:
        return self._scaled

    @cached_property
    def _scaled(self) -> MethodInput:
        known = self._channels.notna().to_numpy()
        columns = np.flatnonzero(known.any(axis=0))
        filled = pd.DataFrame(self._channels.to_numpy()[:, columns])
        filled = filled.interpolate(limit_direction="both").to_numpy()
        steps = ["The rows were taken as the steps of one series, in their order."]
        if missing := int(np.sum(~known[:, columns])):
            steps.append(f"Filled {counted(missing, 'gap')} from the steps beside them.")
        scaled = preprocessing.TableScaler().fit_transform(filled)
        return MethodInput(scaled, self.everyone, steps, columns)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        fitted = self._scaled
        channels = self._channels.iloc[:, fitted.columns]
        found = explain_features(fitted.X, labels, k, Units(channels.to_numpy(), channels.columns))
        if (np.diff(labels) >= 0).all():
            steps = pd.Series(self.samples.astype(str)).groupby(labels + 1)
            spans = "from " + steps.first() + " to " + steps.last() + ": "
            found.descriptions["description"] = spans + found.descriptions["description"]
        return found

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        channels = self._channels.iloc[:, fitted.columns[:_CHANNELS_SHOWN]]
        steps = np.arange(0, len(labels), 1 + len(labels) // _STEPS_SHOWN)
        return {"timeline": channels.iloc[steps]}
