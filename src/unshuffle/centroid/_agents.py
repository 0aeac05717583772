"""Connected clusters of places, which recruit border nodes from each other."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import ward_tree
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_graph
from unshuffle._core.labels import group_sums, indicators, largest_first
from unshuffle._core.parameters import check_count, check_n_clusters, check_number
from unshuffle.centroid._recruiting import recruit
from unshuffle.similarity import spatial_graph

_SMOOTHINGS = 3  # rounds of averaging over neighbours, for the second start
_PATCH = 4  # places in a patch of that start, on average
_TOLLS = (1, 0.5, 0.25, 0)  # shares of the full one, tried in turn


@dataclass(eq=False, repr=False)
class SpatialAgents(ClusterMixin, BaseEstimator):
    """Connected clusters that recruit each other's border nodes while the squared error falls.

    It starts from Ward's method among neighbours, once on the values and once on their local means,
    which noise misleads less. It keeps the end with the least sum of squared error and cost of
    borders. The squared error is never above that of Ward's method.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    connectivity : matrix of shape (n_samples, n_samples), default=None
        A connected graph of neighbours, as `similarity.spatial_graph` gives. By default the rows
        of X are themselves the places.
    compactness : float, default=1.0
        What a link across a border costs, in units of twice the noise's variance. At 0, only the
        squared error counts, and borders follow the noise.
    max_iter : int, default=100
        The most passes over the nodes.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from the largest. Each is connected.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Their means.
    objective_ : float
        The sum of squares within the clusters.
    start_objective_ : float
        That of Ward's method.
    n_iter_ : int
        The passes that led to the labels.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.

    References
    ----------
    After Mirkin (2011), who proposes agents but gives no algorithm.

    Examples
    --------
    >>> from unshuffle.centroid import SpatialAgents
    >>> from unshuffle.similarity import spatial_graph
    >>> line = spatial_graph([[0], [1], [2], [3], [4], [5]])
    >>> model = SpatialAgents(3, connectivity=line).fit([[1], [0], [1], [7], [8], [0]])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1, 2]
    """

    n_clusters: int = 2
    _: KW_ONLY
    connectivity: Any = None
    compactness: float = 1.0
    max_iter: int = 100

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        points = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        k = check_n_clusters(self.n_clusters, len(points))
        check_count("max_iter", self.max_iter)
        compactness = check_number("compactness", self.compactness, most=1000)
        graph = self._graph(points)
        values = points - points.mean(axis=0)
        merges = _merges(values, graph)
        ward = _cut(merges, k)
        self.start_objective_ = _squared_error(values, ward)
        toll = 2 * compactness * _noise_variance(values, ward)

        ends = [recruit(values, graph, ward, toll, self.max_iter)]
        labels = _smooth_start(values, graph, merges, k)
        for share in _TOLLS:
            labels, n_iter = recruit(values, graph, labels, share * toll, self.max_iter)
            if _squared_error(values, labels) <= self.start_objective_:
                ends.append((labels, n_iter))
                break
        labels, self.n_iter_ = min(
            ends, key=lambda end: _squared_error(values, end[0]) + toll * _border(graph, end[0])
        )
        self.labels_ = largest_first(labels)
        self.cluster_centers_ = _means(points, self.labels_)
        self.objective_ = _squared_error(values, labels)
        return self

    def _graph(self, points: Floats) -> Sparse:
        graph = as_graph(spatial_graph(points) if self.connectivity is None else self.connectivity)
        if graph.shape[0] != len(points):
            raise InputError(
                f"connectivity has {graph.shape[0]:,} places, and X has {len(points):,} samples."
            )
        if (pieces := connected_components(graph)[0]) > 1:
            raise InputError(
                f"connectivity falls into {pieces:,} pieces. similarity.spatial_graph joins them."
            )
        return graph.sign()


def _merges(values: Floats, graph: Sparse) -> Ints:
    """The pairs that Ward's method joins, in order. The pair in row i becomes node n + i."""
    return ward_tree(values, connectivity=graph)[0]


def _cut(merges: Ints, k: int) -> Ints:
    n = len(merges) + 1
    children = merges[: n - k].ravel()
    parents = np.arange(n, 2 * n - k).repeat(2)
    tree = sparse.coo_array((np.ones(len(children)), (children, parents)), (2 * n - k,) * 2)
    return connected_components(tree, directed=False)[1][:n]


def _smooth_start(values: Floats, graph: Sparse, merges: Ints, k: int) -> Ints:
    """Ward's method on local means. To save time it begins with small patches of the first tree."""
    sizes = 1 + np.diff(graph.indptr)[:, None]
    for _ in range(_SMOOTHINGS):
        values = (values + graph @ values) / sizes
    patches = _cut(merges, max(len(values) // _PATCH, k, 2))
    members = indicators(patches)
    return _cut(_merges(_means(values, patches), members.T @ graph @ members), k)[patches]


def _means(values: Floats, labels: Ints) -> Floats:
    return group_sums(values, labels) / np.bincount(labels)[:, None]


def _squared_error(values: Floats, labels: Ints) -> float:
    return float(np.sum((values - _means(values, labels)[labels]) ** 2))


def _noise_variance(values: Floats, labels: Ints) -> float:
    """Within the clusters, along the directions in which their centres differ."""
    centres = _means(values, labels)
    along = (values - centres[labels]) @ centres.T
    return float(np.sum(along**2)) / len(values) / max(float(np.sum(centres**2)), 1e-300)


def _border(graph: Sparse, labels: Ints) -> int:
    """The number of links between different clusters."""
    return int(np.sum(labels.repeat(np.diff(graph.indptr)) != labels[graph.indices])) // 2
