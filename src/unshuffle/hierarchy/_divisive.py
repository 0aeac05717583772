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
    """Splits along principal axes, refined by 2-means; always the split that explains most.

    Parameters
    ----------
    n_clusters : int or None, default=None
        None stops when no split explains 5% of the scatter.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The largest cluster first.
    n_clusters_ : int
    increments_ : ndarray of shape (n_clusters_ - 1,)
        The sum of squares that each split explains, in the order made.
    linkage_ : ndarray of shape (n_samples - 1, 4)
        In SciPy's format. A split stands at √(2 W), for the sum of squares W of the cluster that
        it divides, or just above the next split if that is higher. The samples of a final cluster
        join at 0.
    """

    n_clusters: int | None = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        values = validate_data(self, X, dtype=np.float64)
        k = None if self.n_clusters is None else check_distinct_rows(self.n_clusters, values)
        self._frame = frame_of(values)
        Y = self._frame.enter(values)
        self._splits = splits = divide(Y, k)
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
