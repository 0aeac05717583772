"""The methods that make one cut at a time."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.parameters import check_number
from unshuffle._core.wording import check_choice
from unshuffle.metrics import minimum_cut
from unshuffle.spectral._base import Division, GraphClusterer
from unshuffle.spectral._cuts import CRITERIA, improve, least_cut, sweep
from unshuffle.spectral._source import Source

_SPLITS = ("sweep", "sign", "median")
_BINS = 10
_MOST_PASSES = 100


class _Leaf(NamedTuple):
    members: Ints
    side: Mask = np.zeros(0, bool)  # of its best cut; empty if it has none
    cost: float = np.inf


@dataclass(eq=False, repr=False, kw_only=True)
class RecursiveCut(GraphClusterer):
    """Cuts the graph in two along its second eigenvector, then the part that is cheapest to cut.

    By default this is Shi and Malik's (2000) method. With `criterion="ratio"` it is Fiedler's.

    Parameters
    ----------
    criterion : str, default="normalised"
        "normalised" or "association", "ratio" or "average", "conductance", "min-max", which is
        refined by moving vertices, or "minimum", which is exact and needs no eigenvector.
    split : {"sweep", "sign", "median"}, default="sweep"
        Where the eigenvector is cut; "sweep" tries every place.
    threshold : float, optional
        No cut that costs more is made, and `n_clusters`, if given, is only the most clusters.
    smoothness : float, optional
        Likewise, a part is left whole if the lowest bin of its eigenvector's histogram is over
        this share of the highest. Shi and Malik set the two to 0.04 and 0.06.

    Attributes
    ----------
    costs_ : ndarray of shape (n_clusters - 1,)
        Of the cuts that were made, in their order.
    """

    criterion: str = "normalised"
    split: str = "sweep"
    threshold: float | None = None
    smoothness: float | None = None

    _keeps_volumes: ClassVar[bool] = False  # those of the whole graph, in every part

    def _check_parameters(self, n: int) -> None:
        super()._check_parameters(n)
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("split", self.split, _SPLITS)
        for name in ("threshold", "smoothness"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name))

    def _suggested(self, source: Source) -> int:
        stops_itself = self.threshold is not None or self.smoothness is not None
        return source.vertices.size if stops_itself else super()._suggested(source)

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        degrees = graph.sum(axis=1)
        costs = list[float]()
        leaves = list[_Leaf]()
        fresh = [np.arange(graph.shape[0])]
        while len(leaves) + len(fresh) < k:
            leaves += [self._leaf(source, graph, degrees, members) for members in fresh]
            cuttable = [place for place, leaf in enumerate(leaves) if len(leaf.side)]
            best = min(cuttable, key=lambda place: leaves[place].cost, default=None)
            if best is None or (self.threshold is not None and leaves[best].cost > self.threshold):
                fresh = []
                break
            members, side, cost = leaves.pop(best)
            fresh = [members[side], members[~side]]
            costs.append(cost)
        self.costs_ = np.array(costs)
        labels = np.empty(graph.shape[0], int)
        for label, members in enumerate([*(leaf.members for leaf in leaves), *fresh]):
            labels[members] = label
        return Division(labels)

    def _leaf(self, source: Source, graph: Sparse, degrees: Floats, members: Ints) -> _Leaf:
        if len(members) == 1:
            return _Leaf(members)
        part = graph if len(members) == len(degrees) else graph[members][:, members]
        by_size = self.criterion in ("ratio", "average", "minimum")
        unit = source.vertices.unit if by_size and self.affinity == "precomputed" else 1
        if self.criterion == "minimum":
            side, cost = least_cut(part)
            return _Leaf(members, side, cost * unit)
        volumes = degrees[members] if self._keeps_volumes else part.sum(axis=1)
        embedding = source.solve(part, 2, masses=np.ones(len(members)) if by_size else volumes)
        vector = embedding.vectors[:, 1]
        if self.smoothness is not None:
            bins = np.histogram(vector, _BINS)[0]
            if bins.min() > self.smoothness * bins.max():
                return _Leaf(members)
        swept = sweep(part, vector, volumes)
        costs = swept.costs(self.criterion)
        places = np.flatnonzero(swept.allowed)
        if self.split == "sweep":
            place = places[costs[places].argmin()]
        else:
            size = np.sum(vector > 0) if self.split == "sign" else len(members) / 2
            place = places[np.abs(places + 1 - size).argmin()]
        if self.criterion == "min-max" and 0 < costs[place] < np.inf:
            no_loops = np.zeros(len(members))
            labels, terms, _ = improve(
                part, swept.side(place), volumes, no_loops, _MOST_PASSES, min_max=True
            )
            return _Leaf(members, labels == 1, -terms.sum() - 2)
        return _Leaf(members, swept.side(place), costs[place] * unit)


@dataclass(eq=False, repr=False, kw_only=True)
class KannanVempalaVetta(RecursiveCut):
    """Recursive cuts of least conductance, with the whole graph's volumes (Kannan et al. 2000).

    Attributes
    ----------
    alpha_ : float
        The least conductance that a sweep finds inside a cluster: a bound on the true one.
    epsilon_ : float
        The share of the weight that lies between clusters.
    """

    criterion: str = "conductance"
    _keeps_volumes: ClassVar[bool] = True

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        division = super()._cut(source, graph, k)
        degrees = graph.sum(axis=1)
        clusters = (np.flatnonzero(division.labels == c) for c in np.unique(division.labels))
        self.alpha_ = min(1.0, *(self._leaf(source, graph, degrees, c).cost for c in clusters))
        self.epsilon_ = 2 * minimum_cut(graph, division.labels) / (degrees.sum() or 1)
        return division


@dataclass(eq=False, repr=False, kw_only=True)
class PeronaFreeman(GraphClusterer):
    """Peels off the group that the affinities' leading eigenvector marks, k - 1 times.

    After Perona and Freeman (1998). The group ends where the normalised cut is least.
    """

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        labels = np.full(graph.shape[0], k - 1)
        rest = np.arange(graph.shape[0])
        for label in range(k - 1):
            vector = np.abs(source.solve(graph, 1, "adjacency").vectors[:, 0])
            swept = sweep(graph, vector, graph.sum(axis=1))
            leaves_enough = swept.sizes[1] >= k - 1 - label
            inside = swept.side(
                np.lexsort((-swept.costs("normalised"), swept.allowed, leaves_enough))[-1]
            )
            labels[rest[inside]] = label
            rest = rest[~inside]
            graph = graph[~inside][:, ~inside]
        return Division(labels)
