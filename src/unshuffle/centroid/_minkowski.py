"""k-means in a Minkowski distance, with a weight for each feature in each cluster."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import frame_of
from unshuffle._core.labels import by_size
from unshuffle._core.parameters import check_above, check_distinct_rows
from unshuffle.centroid._centres import with_farthest_rows
from unshuffle.centroid._patterns import starting_groups
from unshuffle.centroid._powers import recentre, weighted_distances

_MAX_ROUNDS = 100
_MAX_P = 20
_MIN_SIZE = 2


class WeightedFit(NamedTuple):
    labels: Ints
    centres: Floats
    weights: Floats
    objective: float


def feature_weights(dispersions: Floats, p: float) -> Floats:
    """Adding the mean dispersion keeps a nearly constant feature from taking all the weight."""
    if not dispersions.any():
        return np.full(len(dispersions), 1 / len(dispersions))
    padded = dispersions + dispersions.mean()
    weights = (padded.min() / padded) ** (1 / (p - 1))
    return weights / weights.sum()


def _assign(columns: Floats, centres: Floats, weights: Floats, p: float) -> tuple[Ints, Floats]:
    labels = np.zeros(columns.shape[1], np.intp)
    least = np.full(columns.shape[1], np.inf)
    for j, (centre, weight) in enumerate(zip(centres, weights, strict=True)):
        distances = weighted_distances(columns, centre, weight**p, p)
        np.putmask(labels, distances < least, j)
        np.minimum(least, distances, out=least)
    return labels, least


def _next_pattern(columns: Floats, from_origin: Floats, p: float) -> Ints:
    """The members of the next pattern. `from_origin` holds |y − origin|^p."""
    equal = np.full(len(columns), 1 / len(columns))
    outer = equal**p @ from_origin
    centre = columns[:, outer.argmax()].copy()
    inner = weighted_distances(columns, centre, equal**p, p)
    members = np.flatnonzero(inner < outer)
    if not len(members):
        return np.arange(len(outer))  # all that are left lie at the origin
    for _ in range(_MAX_ROUNDS):
        own = feature_weights(recentre(columns, members, centre, p), p)
        outside = np.ones(len(outer))
        outside[members] = 0
        outer = feature_weights(from_origin @ outside, p) ** p @ from_origin
        if len(members) > 1:  # a seed alone keeps its place and its equal weights
            inner = weighted_distances(columns, centre, own**p, p)
        claimed = np.flatnonzero(inner < outer)
        if not len(claimed) or np.array_equal(claimed, members):
            break
        members = claimed
    return members


def _patterns(columns: Floats, p: float) -> Ints:
    places = np.arange(columns.shape[1])
    origin = np.zeros(len(columns))
    recentre(columns, places, origin, p)
    from_origin = np.abs(columns - origin[:, None]) ** p
    labels = np.full(len(places), -1)
    while len(places):
        members = _next_pattern(columns, from_origin, p)
        labels[places[members]] = labels.max() + 1
        left = labels[places] < 0
        places = places[left]
        columns = columns.compress(left, axis=1)
        from_origin = from_origin.compress(left, axis=1)
    return labels


def minkowski_kmeans(Y: Floats, k: int | None, p: float) -> WeightedFit:
    columns = np.ascontiguousarray(Y.T)
    labels = starting_groups(Y, _patterns(columns, p), k, _MIN_SIZE)
    centres = np.zeros((labels.max() + 1, len(columns)))
    weights = np.full((k or len(centres), len(columns)), 1 / len(columns))
    for _ in range(_MAX_ROUNDS):
        filled = np.flatnonzero(np.bincount(labels[labels >= 0]))
        for j in filled:
            dispersions = recentre(columns, np.flatnonzero(labels == j), centres[j], p)
            weights[j] = feature_weights(dispersions, p)
        centres = with_farthest_rows(Y, centres[filled], k or 1)
        weights = weights[filled]
        added = np.full((len(centres) - len(filled), len(columns)), 1 / len(columns))
        weights = np.vstack([weights, added])
        previous = labels
        labels, distances = _assign(columns, centres, weights, p)
        if np.array_equal(labels, previous):
            break
    return WeightedFit(labels, centres, weights, float(distances.sum()))


@dataclass(eq=False, repr=False)
class MinkowskiKMeans(ClusterMixin, BaseEstimator):
    """Intelligent Minkowski weighted k-means (iMWK): each cluster has its own feature weights.

    The distance is Σ (weight × |x − centre|)^p, and a feature weighs more in a cluster where it
    varies less. It starts from anomalous patterns, as `IKMeans` does, and draws nothing at random.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Start from this many of the largest patterns. None takes all of two samples or more.
    p : float, default=1.5
        The exponent, above 1 and at most 20. The nearer to 1, the more the weights differ. 1.5
        and 2 are much quicker than other values.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        The Minkowski centre of each cluster.
    feature_weights_ : ndarray of shape (n_clusters_, n_features)
        The weight of each feature in each cluster. A row sums to 1.
    objective_ : float
        The sum of the distances to the centres. Values for different `p` cannot be compared.
    n_clusters_ : int
        The number of clusters found.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    de Amorim and Mirkin (2012).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.centroid import MinkowskiKMeans
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = MinkowskiKMeans(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.feature_weights_.sum(axis=1).round(6).tolist()
    [1.0, 1.0, 1.0]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    p: float = 1.5

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        values = validate_data(self, X, dtype=np.float64)
        k = None if self.n_clusters is None else check_distinct_rows(self.n_clusters, values)
        p = check_above("p", self.p, 1, _MAX_P)
        self._frame = frame_of(values)
        fit = minkowski_kmeans(self._frame.enter(values), k, p)
        self.labels_, order = by_size(fit.labels)
        self._centres = fit.centres[order]
        self.cluster_centers_ = self._frame.leave(self._centres)
        self.feature_weights_ = fit.weights[order]
        self.objective_ = float(self._frame.powered(fit.objective, p))
        self.n_clusters_ = len(order)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster that is nearest by its own weights."""
        check_is_fitted(self)
        Y = self._frame.enter(validate_data(self, X, dtype=np.float64, reset=False))
        columns = np.ascontiguousarray(Y.T)
        return _assign(columns, self._centres, self.feature_weights_, float(self.p))[0]
