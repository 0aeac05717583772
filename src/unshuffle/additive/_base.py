"""What the additive estimators share: the table of similarities, and labels for overlaps."""

from dataclasses import KW_ONLY, dataclass
from math import isqrt
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EDGES, MAX_K
from unshuffle._core.matrices import stored
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.similarity import gaussian_kernel, without_diagonal

ROUNDING = 1e-13  # of the largest cell: a smaller difference is none


@dataclass(eq=False, repr=False)
class PairClusterer(ClusterMixin, BaseEstimator):
    """Fits a model to the similarities of all pairs of samples.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters, at most 50.
    affinity : {"gaussian", "precomputed"}, default="gaussian"
        "gaussian" takes the Gaussian kernel of the rows of X, at their median distance. With
        "precomputed", X is a square table of similarities of any sign, dense or sparse, whose
        diagonal is ignored.
    random_state : int, RandomState, Generator or None, default=0
        Chooses the starts of the local search.

    Attributes
    ----------
    n_clusters_ : int
        The number of clusters found.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.
    """

    n_clusters: int = 2
    _: KW_ONLY
    affinity: str = "gaussian"
    random_state: RandomState = 0

    _max_objects: ClassVar[int] = isqrt(MAX_EDGES)
    _stays_sparse: ClassVar[bool] = False

    def _fit(self, table: Any, unit: float, seed: int) -> None:
        """`table` may be overwritten, has 0 on its diagonal, and was divided by `unit`."""
        raise NotImplementedError

    def _check_parameters(self, n: int) -> None:
        pass

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X: (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        check_choice("affinity", self.affinity, ("gaussian", "precomputed"))
        check_count("n_clusters", self.n_clusters, 1, MAX_K)
        seed = as_seed(self.random_state)
        precomputed = self.affinity == "precomputed"
        matrix = validate_data(
            self, X, accept_sparse="csr", ensure_all_finite=not precomputed, ensure_min_samples=2
        )
        n = matrix.shape[0]
        self._check_parameters(n)
        stays_sparse = precomputed and self._stays_sparse and sparse.issparse(matrix)
        if n > self._max_objects and not stays_sparse:
            raise InputError(
                f"{type(self).__name__} holds all pairs, so it takes up to {self._max_objects:,} "
                f"objects, not {n:,}. Use a sample, or 'block-model' or 'spectral' on a sparse "
                "graph."
            )
        with one_blas_thread():
            table = without_diagonal(matrix if precomputed else gaussian_kernel(_distances(matrix)))
            unit = largest(table)
            cells = stored(table)
            cells /= unit
            self._fit(table, unit, seed)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags


def largest(table: Any) -> float:
    """The size of the largest cell, or 1 if all are 0."""
    return max(float(table.max()), -float(table.min())) or 1.0


def mean_similarity(table: Any) -> float:
    n = table.shape[0]
    return float(table.sum()) / (n * (n - 1))


def subtract(table: Floats, level: float) -> None:
    """Subtract `level` from every pair, in place. A constant table becomes exactly 0."""
    table -= level
    np.fill_diagonal(table, 0)
    if largest(table) < ROUNDING:
        table[:] = 0


def shifted(table: Any, level: float) -> Floats:
    """The mean of both directions, minus `level`, as a dense table."""
    both = table + table.T
    both = both.toarray(order="C") if sparse.issparse(both) else np.ascontiguousarray(both)
    both /= 2
    subtract(both, level)
    return both


def _distances(X: Any) -> Floats:
    """The Euclidean distances between the rows, up to a common factor."""
    points = X.astype(np.float64) / largest(X)
    if not sparse.issparse(points):
        points -= np.median(points, axis=0)
    norms = row_norms(points, squared=True)
    sums = norms[:, None] + norms
    squares = safe_sparse_dot(points, points.T, dense_output=True)
    squares *= -2
    squares += sums
    sums *= ROUNDING
    squares[squares <= sums] = 0  # duplicates must not count towards the median distance
    return np.sqrt(squares, out=squares)


def most_intense(members: Mask, intensities: Floats) -> Ints:
    """Each sample's cluster of the highest intensity, or -1."""
    labels = np.full(members.shape[1], -1)
    for cluster in np.argsort(-intensities, kind="stable")[::-1]:
        labels[members[cluster]] = cluster
    return labels
