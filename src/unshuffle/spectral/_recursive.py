"""The methods that make one cut at a time."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle._core.wording import check_choice
from unshuffle.metrics import minimum_cut
from unshuffle.spectral._base import GraphClusterer, Partition
from unshuffle.spectral._cuts import CRITERIA, exact_minimum_cut, refine_partition, sweep
from unshuffle.spectral._workspace import Workspace

_SPLITS = ("sweep", "sign", "median")
_BINS = 10
_MAX_PASSES = 100


class _Leaf(NamedTuple):
    members: Ints
    side: Mask = np.zeros(0, bool)  # of its best cut; empty if it has none
    cost: float = np.inf


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RecursiveCut(GraphClusterer):
    """Cuts the graph in two along its second eigenvector, then the part that is cheapest to cut.

    By default this is Shi and Malik's method. With `criterion="ratio"` it is Fiedler's.

    Parameters
    ----------
    criterion : str, default="normalised"
        The cost of a cut: "normalised" or "association", which give the same cuts; "ratio" or
        "average", likewise; "conductance"; "min-max", which is refined by moving vertices; or
        "minimum", which is exact and needs no eigenvector.
    split : {"sweep", "sign", "median"}, default="sweep"
        Where the eigenvector is cut: at the cheapest of all places, at 0, or at its median.
    threshold : float or None, default=None
        No cut that costs more is made, and `n_clusters`, if given, is only the most clusters.
        Shi and Malik use 0.04.
    smoothness : float or None, default=None
        A part is left whole if the lowest bin of its eigenvector's histogram is over this share
        of the highest. `n_clusters` is then only the most clusters. Shi and Malik use 0.06.

    Attributes
    ----------
    costs_ : ndarray of shape (n_clusters_ - 1,)
        The cost of each cut, in the order made.

    References
    ----------
    Shi and Malik (2000); Fiedler (1973).

    Ding et al. (2001), for the min-max cut, and Stoer and Wagner (1997), for the minimum cut.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import RecursiveCut
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = RecursiveCut(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.costs_.shape
    (2,)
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
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        if self.smoothness is not None:
            check_number("smoothness", self.smoothness)

    def _choose_k(self, workspace: Workspace) -> int:
        stops_itself = self.threshold is not None or self.smoothness is not None
        return workspace.vertices.size if stops_itself else super()._choose_k(workspace)

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        degrees = graph.sum(axis=1)
        costs: list[float] = []
        leaves: list[_Leaf] = []
        unexamined = [np.arange(graph.shape[0])]
        while len(leaves) + len(unexamined) < k:
            leaves += [self._best_cut(workspace, graph, degrees, members) for members in unexamined]
            cuttable = [place for place, leaf in enumerate(leaves) if len(leaf.side)]
            best = min(cuttable, key=lambda place: leaves[place].cost, default=None)
            if best is None or (self.threshold is not None and leaves[best].cost > self.threshold):
                unexamined = []
                break
            members, side, cost = leaves.pop(best)
            unexamined = [members[side], members[~side]]
            costs.append(cost)
        self.costs_ = np.array(costs)
        labels = np.empty(graph.shape[0], int)
        for label, members in enumerate([*(leaf.members for leaf in leaves), *unexamined]):
            labels[members] = label
        return Partition(labels)

    def _best_cut(
        self, workspace: Workspace, graph: Sparse, degrees: Floats, members: Ints
    ) -> _Leaf:
        if len(members) == 1:
            return _Leaf(members)
        part = graph if len(members) == len(degrees) else graph[members][:, members]
        by_size = self.criterion in ("ratio", "average", "minimum")
        unit = workspace.vertices.unit if by_size and self.affinity == "precomputed" else 1
        if self.criterion == "minimum":
            side, cost = exact_minimum_cut(part)
            return _Leaf(members, side, cost * unit)
        volumes = degrees[members] if self._keeps_volumes else part.sum(axis=1)
        embedding = workspace.solve(part, 2, masses=np.ones(len(members)) if by_size else volumes)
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
            labels, terms, _ = refine_partition(
                part, swept.side(place), volumes, no_loops, _MAX_PASSES, min_max=True
            )
            return _Leaf(members, labels == 1, -terms.sum() - 2)
        return _Leaf(members, swept.side(place), costs[place] * unit)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KannanVempalaVetta(RecursiveCut):
    """Recursive cuts of least conductance, measured by the volumes of the whole graph.

    Parameters
    ----------
    criterion : str, default="conductance"

    Attributes
    ----------
    alpha_ : float
        The least conductance that a sweep finds inside a cluster: an upper bound on the true one.
    epsilon_ : float
        The share of the edge weight that lies between clusters.

    References
    ----------
    Kannan, Vempala and Vetta (2000).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import KannanVempalaVetta
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = KannanVempalaVetta(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> bool(model.epsilon_ < 0.01)
    True
    """

    criterion: str = "conductance"
    _keeps_volumes: ClassVar[bool] = True

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        partition = super()._cut(workspace, graph, k)
        degrees = graph.sum(axis=1)
        clusters = [np.flatnonzero(partition.labels == c) for c in np.unique(partition.labels)]
        costs = [self._best_cut(workspace, graph, degrees, members).cost for members in clusters]
        self.alpha_ = min(1.0, *costs)
        self.epsilon_ = 2 * minimum_cut(graph, partition.labels) / (degrees.sum() or 1)
        return partition


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class PeronaFreeman(GraphClusterer):
    """Peels off the group that the affinity matrix's leading eigenvector marks, k - 1 times.

    The group ends where the normalised cut is least.

    Notes
    -----
    Ending a group at the least normalised cut is our rule, not the paper's.

    References
    ----------
    After Perona and Freeman (1998).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import PeronaFreeman
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = PeronaFreeman(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        labels = np.full(graph.shape[0], k - 1)
        rest = np.arange(graph.shape[0])
        for label in range(k - 1):
            vector = np.abs(workspace.solve(graph, 1, "adjacency").vectors[:, 0])
            swept = sweep(graph, vector, graph.sum(axis=1))
            leaves_enough = swept.sizes[1] >= k - 1 - label
            # The last key counts most, so the cost decides only among the admissible cuts.
            best = np.lexsort((-swept.costs("normalised"), swept.allowed, leaves_enough))[-1]
            inside = swept.side(best)
            labels[rest[inside]] = label
            rest = rest[~inside]
            graph = graph[~inside][:, ~inside]
        return Partition(labels)
