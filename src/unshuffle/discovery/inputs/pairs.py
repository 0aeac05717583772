"""Data that compare the samples with each other: similarities, distances and networks."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.sparse.csgraph import shortest_path

from unshuffle import catalog, similarity
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle.analyses.figure_data import ordered_affinities
from unshuffle.analyses.pair_scatter import explain_distances, explain_similarities
from unshuffle.analyses.scatter import Explanation, rounded
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.inputs.base import ON_PAIRS, Data, MethodInput
from unshuffle.discovery.task import Task
from unshuffle.preprocessing import prepare_pairwise

_MOST_FOR_LAPIN = 5000


class Pairs(Data):
    """A subclass gives the `table` of all pairs, and says how it was made."""

    alternatives = ON_PAIRS
    defaults: ClassVar[dict[str, Any]] = {"transform": "none"}
    are_distances: bool
    table: Floats

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        self.rows: Ints = self.everyone  # the samples of the table
        self.origin: list[str] = []

    def _pairwise(self, table: Floats, steps: list[str], **settings: Any) -> MethodInput:
        return MethodInput(
            table, self.rows, [*self.origin, *steps], settings=settings, pairwise=True
        )

    def _others(self) -> Floats:
        """A copy with NaN on the diagonal."""
        table = self.table.copy()
        np.fill_diagonal(table, np.nan)
        return table

    @cached_property
    def _complete(self) -> tuple[Floats, list[str]]:
        """With a zero diagonal and no missing cells."""
        table = self._others()
        missing = int(np.isnan(table).sum() - len(table)) // 2
        steps = []
        if missing:
            table[np.isnan(table)] = np.nanmedian(table)
            steps.append(f"Filled {counted(missing, 'missing pair')} with the median.")
        np.fill_diagonal(table, 0)
        return table, steps

    @cached_property
    def _coordinates(self) -> MethodInput:
        prepared = prepare_pairwise(self.table, "distance" if self.are_distances else "similarity")
        steps = [*self.origin, "They became coordinates by classical scaling.", *prepared.steps[1:]]
        return MethodInput(prepared.values, self.rows, steps)

    def points(self, name: str) -> MethodInput:
        self._check_untransformed(name)
        if self.task.parameters.get("affinity") == "precomputed":
            raise InputError("A precomputed affinity takes a square table of similarities.")
        return self._coordinates

    def _check_untransformed(self, name: str) -> None:
        if self.options["transform"] != "none" and name == self.task.method:
            raise InputError(f"{name} takes no transform. The spectral and additive methods do.")

    def distances(self, name: str) -> MethodInput:
        self._check_untransformed(name)
        table, steps = self._complete
        if not self.are_distances:
            top = np.nanmax(self.table)
            table = top - table
            np.fill_diagonal(table, 0)
            steps = [*steps, f"Each was subtracted from {top:g} to give a distance."]
        return self._pairwise(table, steps, metric="precomputed")

    def similarities(self, name: str) -> MethodInput:
        transform = self.options["transform"]
        as_graph = catalog.lookup(name).spectral
        if transform == "none" and as_graph:
            own_graph = self.task.parameters.get("affinity", "precomputed") != "precomputed"
            return self.points(name) if self.are_distances or own_graph else self._graph()
        table, steps = self._complete
        if self.are_distances or transform == "gaussian":
            apart = table if self.are_distances else np.nanmax(self.table) - table
            table = similarity.gaussian_kernel(apart)
            steps = [*steps, "A Gaussian kernel of the median width gave the similarities."]
        if transform == "lapin":
            table = _lapin(table - min(table.min(), 0), name)
            steps = [*steps, _LAPIN]
        return self._pairwise(table, steps, affinity="precomputed")

    def _graph(self) -> MethodInput:
        weights = self._others()
        missing = int(np.isnan(weights).sum() - len(weights)) // 2
        least = np.fmin.reduce(weights, axis=None)
        most = np.fmax.reduce(weights, axis=None)
        steps = ["They became the weights of a graph."]
        if least and least < most:  # what all pairs share tells nothing
            steps.append(f"The least of them, {least:g}, was subtracted from all.")
            weights -= least
        if missing:
            steps.append(f"{counted(missing, 'pair')} had no value, and got no edge.")
        return self._pairwise(np.nan_to_num(weights, copy=False), steps, affinity="precomputed")

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        table = self._complete[0]
        labels = labels[self.rows]
        if self.are_distances:
            return explain_distances(table, labels, k, self._portrait)
        return explain_similarities(table, labels, k, self.samples[self.rows])

    def _portrait(self, members: Ints) -> str:
        central = self.samples[self.rows[members[0]]]
        if len(members) == 1:
            return f"{central} alone"
        table = self._complete[0]
        m = len(members)
        n = len(self.rows)
        inside = table[np.ix_(members, members)].sum() / (m * (m - 1))
        overall = table.sum() / (n * (n - 1))
        return (
            f"mean distance {rounded(inside)} ({rounded(overall)} overall); most central: {central}"
        )

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        if not fitted.pairwise:
            return super().drawn(name, fitted, labels, confidence)
        table = self._complete[0]
        alike = table.max() - table if self.are_distances else table - min(table.min(), 0)
        return {"affinity": ordered_affinities(alike, labels[self.rows])}


_LAPIN = "They were replaced by the pseudo-inverse of their graph's Laplacian (Lapin)."


def _lapin(table: Any, name: str) -> Floats:
    if catalog.lookup(name).spectral:
        raise InputError(f"{name} works on the Laplacian already. Use lapin with single-cluster.")
    if table.shape[0] > _MOST_FOR_LAPIN:
        raise InputError(f"The transform lapin is limited to {_MOST_FOR_LAPIN:,} samples.")
    return similarity.lapin(table)


class SquareTable(Pairs):
    default_method = "spectral"

    def __init__(self, dataset: Dataset, task: Task, table: Floats, kind: str) -> None:
        super().__init__(dataset, task)
        self.table = table
        self.kind = kind
        self.are_distances = kind == "distance"
        self.title = "distances" if self.are_distances else "similarities"
        self.origin = [f"The values were read as {self.title} between the samples."]


class Edges(Data):
    title = "a list of edges"
    kind = "edges"
    defaults: ClassVar[dict[str, Any]] = {"transform": "none"}
    default_method = "spectral"
    alternatives = ("block-model", "ng-jordan-weiss", "shi-malik", "kernel-kmeans", "spectral-nmf")
    transforms = ("none", "lapin")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        self.graph: Any = dataset.graph

    def similarities(self, name: str) -> MethodInput:
        if self.task.parameters.get("affinity", "precomputed") != "precomputed":
            self.refuse(name)
        graph = self.graph
        steps = []
        if self.options["transform"] == "lapin":
            graph = _lapin(graph, name)
            steps = [_LAPIN]
        settings = {"affinity": "precomputed"}
        return MethodInput(graph, self.everyone, steps, settings=settings, pairwise=True)

    def yardstick(self, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """The number of edges between two vertices."""
        most = min(most, max(50, 20_000_000 // len(self.samples)))
        some = np.sort(rng.permutation(len(self.samples))[:most])
        steps = shortest_path(self.graph, directed=False, unweighted=True, indices=some)[:, some]
        return some, np.minimum(steps, steps[np.isfinite(steps)].max() + 1)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        return explain_similarities(self.graph, labels, k, self.samples, "weight")

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        return {"affinity": ordered_affinities(self.graph, labels)}
