"""Clusters around chosen samples, in any distance."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import pairwise_distances
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import Frame, frame_of
from unshuffle._core.errors import InputError
from unshuffle._core.labels import by_size
from unshuffle._core.limits import MAX_SAMPLES
from unshuffle._core.options import setting
from unshuffle._core.parameters import check_distinct_rows, check_n_clusters
from unshuffle.centroid._pam import build, swap

_FEW_FEATURES = 16  # up to here differences are as quick as products, and exact


@dataclass(eq=False, repr=False)
class KMedoids(ClusterMixin, BaseEstimator):
    """Partitioning around medoids (PAM): a real sample stands for each cluster, in any distance.

    A greedy start is followed by the best exchange of a medoid until none helps. Nothing is
    drawn at random. All pairwise distances are held in memory.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    metric : str or callable, default="euclidean"
        Any metric of `sklearn.metrics.pairwise_distances`. With "precomputed", X holds the
        distances, and new samples come as their distances to the fitted ones.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    medoid_indices_ : ndarray of shape (n_clusters,)
        The row of X that stands for each cluster.
    objective_ : float
        The sum of the distances to the medoids.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Kaufman and Rousseeuw (1990).

    Schubert and Rousseeuw (2021), for the fast evaluation of exchanges.

    Examples
    --------
    >>> from unshuffle.centroid import KMedoids
    >>> X = [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [20, 5], [21, 5], [25, 5]]
    >>> model = KMedoids(n_clusters=2, metric="manhattan").fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 0, 0, 1, 1, 1]
    >>> model.medoid_indices_.tolist()
    [2, 6]
    """

    n_clusters: int = 2
    _: KW_ONLY
    metric: Any = "euclidean"

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features) or (n_samples, n_samples)."""
        values = self._validate(X, reset=True)
        n = values.shape[0]
        k = check_n_clusters(self.n_clusters, n)
        if n > MAX_SAMPLES:
            raise InputError(
                f"k-medoids compares all pairs, so it takes up to {MAX_SAMPLES:,} samples, not "
                f"{n:,}. Fit a sample of them and predict the rest, or use k-means."
            )
        if self.metric == "precomputed":
            _check_distances(values)
            D = values
            unit = 1.0
        else:
            check_distinct_rows(k, values)
            points = self._learn_metric(values)
            D = self._distances(points, points)
            unit = self._frame.unit
        start, joined = build(D, k)
        medoids, ranking = swap(D, start, joined)
        ranking.labels[medoids] = np.arange(k)  # two medoids may be at no distance
        self.medoid_indices_ = medoids[by_size(ranking.labels)[1]]
        self.objective_ = float(ranking.first.sum()) * unit
        # Ties go as in `predict`, to the lower number.
        self.labels_ = D[:, self.medoid_indices_].argmin(axis=1)
        self.labels_[self.medoid_indices_] = np.arange(k)
        if self.metric != "precomputed":
            self._medoids = points[self.medoid_indices_]
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the nearest medoid, or -1 where the metric gives no distance."""
        check_is_fitted(self)
        values = self._validate(X, reset=False)
        if self.metric == "precomputed":
            check_non_negative(values, "KMedoids")
            distances = values[:, self.medoid_indices_]
        else:
            distances = self._distances(self._frame.enter(values), self._medoids)
        known = np.isfinite(distances)
        return np.where(known.any(axis=1), np.where(known, distances, np.inf).argmin(axis=1), -1)

    def _learn_metric(self, X: Any) -> Any:
        """Fix what the metric takes from the data, so that new samples are measured alike."""
        euclidean = self.metric in ("euclidean", "l2")
        self._frame = frame_of(X) if euclidean else Frame(np.zeros(X.shape[1]), 1.0)
        self._settings = {}
        if self.metric == "seuclidean" and not sparse.issparse(X):
            self._settings["V"] = np.where(np.ptp(X, axis=0) > 0, X.var(axis=0, ddof=1), 1)
        if self.metric == "mahalanobis" and not sparse.issparse(X):
            self._settings["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(X.T)), hermitian=True)
        return self._frame.enter(X)

    def _distances(self, A: Any, B: Any) -> Floats:
        plain = not (sparse.issparse(A) or sparse.issparse(B))
        if plain and self.metric == "euclidean" and A.shape[1] <= _FEW_FEATURES:
            return cdist(A, B)
        try:
            return np.ascontiguousarray(pairwise_distances(A, B, self.metric, **self._settings))
        except (TypeError, ValueError) as error:
            raise InputError(f"{setting('metric', self.metric)} cannot be used: {error}") from error

    def _validate(self, X: ArrayLike, *, reset: bool) -> Any:
        if self.metric == "precomputed":
            # `build` finds cells that are not finite in a pass that it makes anyway.
            kinds = [np.float64, np.float32]
            return validate_data(
                self, X, reset=reset, dtype=kinds, order="C", ensure_all_finite=not reset
            )
        finite = "allow-nan" if self.metric == "nan_euclidean" else True
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=finite
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags


def _check_distances(D: Floats) -> None:
    if D.shape[0] != D.shape[1]:
        assert_all_finite(D, input_name="X")
        raise InputError(
            f"Precomputed distances must be square, not {D.shape[0]:,} × {D.shape[1]:,}. "
            "For a table of features, name a metric."
        )
    if D.diagonal().max() > 1e-5 * np.abs(D[0]).max():
        raise InputError(
            "The diagonal is not 0, so these are not distances. If they are similarities, "
            "subtract them from the largest first."
        )
