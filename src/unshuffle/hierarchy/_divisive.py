"""A tree built from the top down."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Ints
from unshuffle._core.centring import frame_of
from unshuffle._core.labels import by_size
from unshuffle._core.parameters import check_distinct_rows, too_few_distinct
from unshuffle.hierarchy._linkage import linkage_of_splits
from unshuffle.hierarchy._splits import descend, divide


@dataclass(eq=False, repr=False)
class Divisive(ClusterMixin, BaseEstimator):
    """Divisive hierarchical clustering: builds a tree from the top down.

    A cluster is cut across its first principal axis, and the cut is refined by 2-means. The split
    that explains the largest sum of squares is always made next. No pairwise distances are held.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of clusters. None stops when no split explains 5% of the total sum of squares.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    n_clusters_ : int
        The number of clusters found.
    increments_ : ndarray of shape (n_clusters_ - 1,)
        The sum of squares that each split explains, in the order made.
    linkage_ : ndarray of shape (n_samples - 1, 4)
        The tree, in SciPy's format. A split stands at √(2 W), for the sum of squares W of the
        cluster that it divides, or just above the next split if that is higher. The samples of a
        final cluster join at 0.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    After Boley (1998).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.hierarchy import Divisive
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = Divisive(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.linkage_.shape
    (89, 4)
    """

    n_clusters: int | None = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        values = validate_data(self, X, dtype=np.float64)
        k = None if self.n_clusters is None else check_distinct_rows(self.n_clusters, values)
        self._frame = frame_of(values)
        Y = self._frame.enter(values)
        splits = divide(Y, k)
        self._splits = splits
        self.n_clusters_ = len(splits) + 1
        if k is not None and self.n_clusters_ < k:  # some rows differ only by rounding
            raise too_few_distinct(k, self.n_clusters_)
        leaves = descend(Y, splits)
        self.labels_, order = by_size(leaves)
        self._numbers = order.argsort()
        self.increments_ = self._frame.powered(np.array([split.increment for split in splits]))
        heights = np.sqrt([2 * split.scatter for split in splits]) * self._frame.unit
        self.linkage_ = linkage_of_splits(leaves, [split.parent for split in splits], heights)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster that each sample reaches by following the splits."""
        check_is_fitted(self)
        Y = self._frame.enter(validate_data(self, X, dtype=np.float64, reset=False))
        return self._numbers[descend(Y, self._splits)]
