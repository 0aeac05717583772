"""Tables whose cells can be added up: counts, money, traffic."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import svdvals
from scipy.sparse.linalg import svds
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_points
from unshuffle._core.limits import MAX_K

_MAX_FOR_ALL_AXES = 1000  # of the shorter side


@dataclass(eq=False, repr=False, kw_only=True)
class Quetelet(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turns a contingency table into Quetelet indices: 0.55 reads "55% more frequent than overall".

    The index is a column's share of the row, over its share of the fitted table, minus 1. Empty
    rows and columns get 0. There are no parameters.

    Attributes
    ----------
    row_shares_ : ndarray of shape (n_samples,)
        Each row's share of the table's total.
    column_shares_ : ndarray of shape (n_features,)
        Each column's share of the table's total.
    inertia_ : float
        The sum of the squared indices, each weighted by its row's and its column's share.
    chi2_ : float
        Pearson's statistic: the inertia times the table's total.
    principal_inertias_ : ndarray of shape (n_axes,)
        The inertia along each axis of a correspondence analysis, largest first. Only the first
        50 if the table has over 1,000 rows and over 1,000 columns.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Mirkin (2011).

    Examples
    --------
    >>> from unshuffle.preprocessing import Quetelet
    >>> model = Quetelet()
    >>> model.fit_transform([[30, 10], [10, 30]]).tolist()
    [[0.5, -0.5], [-0.5, 0.5]]
    >>> round(model.chi2_, 6)
    20.0
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the margins of the counts X."""
        counts = _counts(validate_data(self, X, accept_sparse="csr", dtype=np.float64))
        self.row_shares_, self.column_shares_ = _shares(counts)
        residuals = _indices(counts, self.column_shares_)
        residuals *= np.sqrt(self.row_shares_)[:, None]
        residuals *= np.sqrt(self.column_shares_)
        self.inertia_ = float(np.einsum("ij,ij->", residuals, residuals))
        self.chi2_ = self.inertia_ * float(counts.sum())
        axes = min(np.count_nonzero(self.row_shares_), np.count_nonzero(self.column_shares_)) - 1
        self.principal_inertias_ = _singular_values(residuals)[:axes] ** 2
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the index of each cell."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        return _indices(_counts(X), self.column_shares_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def chi2_profiles(counts: ArrayLike) -> tuple[Floats, Floats]:
    """Return the rows as points whose Euclidean distance is the χ² distance, and their masses.

    The masses add up to 1, and the points' weighted mean is 0. An empty row lies there.
    """
    table = _counts(check_array(counts, accept_sparse="csr", dtype=np.float64))
    masses, column_shares = _shares(table)
    points = _indices(table, column_shares)
    points *= np.sqrt(column_shares)
    return points, masses


def _counts(X: Any) -> Floats:
    counts = as_points(X)
    if counts.min() < 0:
        row, column = np.unravel_index(counts.argmin(), counts.shape)
        raise InputError(
            f"Negative values in data cannot be counts, but entry ({row}, {column}) is "
            f"{counts[row, column]:g}. Treat the table as measurements instead."
        )
    return counts


def _shares(counts: Floats) -> tuple[Floats, Floats]:
    total = counts.sum()
    if not total:
        raise InputError("Every count is 0, so there is nothing to compare.")
    return counts.sum(axis=1) / total, counts.sum(axis=0) / total


def _indices(counts: Floats, column_shares: Floats) -> Floats:
    totals = counts @ (column_shares > 0)
    indices = counts / np.where(totals > 0, totals, 1)[:, None]
    indices /= np.where(column_shares > 0, column_shares, 1)
    indices -= 1
    indices[totals == 0] = 0
    indices[:, column_shares == 0] = 0
    return indices


def _singular_values(residuals: Floats) -> Floats:
    if min(residuals.shape) <= _MAX_FOR_ALL_AXES:
        return svdvals(residuals)
    if not residuals.any():
        return np.zeros(MAX_K)
    start = np.cos(np.arange(min(residuals.shape)))
    return np.sort(svds(residuals, MAX_K, v0=start, return_singular_vectors=False))[::-1]
