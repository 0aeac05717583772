"""k-means from anomalous patterns."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Ints
from unshuffle._core.centring import frame_of
from unshuffle._core.labels import by_size
from unshuffle._core.parameters import check_cells, check_count, check_distinct_rows
from unshuffle.centroid._centres import means_of, nearest, with_farthest_rows
from unshuffle.centroid._patterns import anomalous_patterns, starting_groups


@dataclass(eq=False, repr=False)
class IKMeans(ClusterMixin, BaseEstimator):
    """Intelligent k-means: k-means started from anomalous patterns.

    An anomalous pattern is a group of samples that lie nearer to their own centre than to the
    mean of all. They are peeled off one by one, the farthest first. Nothing is drawn at random,
    so the result is reproducible, but not always the best fit. X may be sparse.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Start from this many of the largest patterns. None takes all of `min_size` samples or
        more, which tends to give too many.
    min_size : int, default=2
        The fewest samples of a pattern that starts a cluster, if `n_clusters` is None.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        The mean of each cluster.
    inertia_ : float
        The sum of squared distances to the centres.
    n_clusters_ : int
        The number of clusters found.
    patterns_ : ndarray of shape (n_samples,)
        Each sample's anomalous pattern, numbered in the order found.
    pattern_shares_ : ndarray of shape (n_patterns,)
        The share of the total sum of squares that each pattern explains.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Chiang and Mirkin (2010); Mirkin (2005).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.centroid import IKMeans
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = IKMeans(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    min_size: int = 2

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, dense or sparse, of shape (n_samples, n_features)."""
        values = self._validate(X, reset=True)
        k = None if self.n_clusters is None else check_distinct_rows(self.n_clusters, values)
        min_size = check_count("min_size", self.min_size)
        self._frame = frame_of(values)
        Y = self._frame.enter(values)
        self.patterns_, self.pattern_shares_ = anomalous_patterns(Y)
        groups = starting_groups(Y, self.patterns_, k, min_size)
        k = k or int(groups.max()) + 1
        check_cells(k, Y.shape[1])
        starts = with_farthest_rows(Y, means_of(Y, groups), k)
        fit = KMeans(k, init=starts, n_init=1, tol=0, copy_x=False, random_state=0).fit(Y)
        self.labels_, order = by_size(fit.labels_)
        self._centres = fit.cluster_centers_[order]
        self.cluster_centers_ = self._frame.leave(self._centres)
        self.inertia_ = float(self._frame.powered(max(fit.inertia_, 0)))
        self.n_clusters_ = len(order)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the nearest centre."""
        check_is_fitted(self)
        return nearest(self._frame.enter(self._validate(X, reset=False)), self._centres)

    def _validate(self, X: ArrayLike, *, reset: bool) -> Any:
        values = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        if sparse.issparse(values):
            # KMeans takes only 32-bit indices.
            indices = values.indices.astype(np.int32)
            indptr = values.indptr.astype(np.int32)
            values = sparse.csr_array((values.data.copy(), indices, indptr), values.shape)
            values.sum_duplicates()
            values.eliminate_zeros()
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
