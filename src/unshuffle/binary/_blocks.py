"""What the estimators of blocks share: the 0/1 matrix, and labels for rows and columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.options import setting


@dataclass(eq=False, repr=False, kw_only=True)
class Blocks(BiclusterMixin, BaseEstimator):
    """Finds blocks of rows and columns in a 0/1 matrix.

    Parameters
    ----------
    binarize : float or None, default=None
        Values above it count as 1. None refuses any value but 0 and 1.

    Attributes
    ----------
    rows_ : ndarray of bool, of shape (n_clusters_, n_samples)
        The rows of each block. The block with the most rows comes first.
    columns_ : ndarray of bool, of shape (n_clusters_, n_features)
        The columns of each block.
    biclusters_ : tuple of two ndarrays
        `rows_` and `columns_`.
    row_labels_ : ndarray of shape (n_samples,)
        The first block of each row, or -1.
    column_labels_ : ndarray of shape (n_features,)
        The first block of each column, or -1.
    labels_ : ndarray of shape (n_samples,)
        The same as `row_labels_`.
    n_clusters_ : int
        The number of blocks.
    optimal_ : bool
        Whether the answer is proven.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.
    """

    binarize: float | None = None

    def _blocks(self, ones: Mask) -> tuple[Mask, Mask]:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the blocks of X, of shape (n_samples, n_features)."""
        values = validate_data(self, X)
        if self.binarize is None and (others := (values != 0) & (values != 1)).any():
            row, column = np.unravel_index(others.argmax(), others.shape)
            raise InputError(
                f"Row {row}, column {column} holds {values[row, column]:g}. Give 0 and 1, "
                f"or a threshold such as {setting('binarize', 0.5)}."
            )
        rows, columns = self._blocks(values > (self.binarize or 0))
        order = np.argsort(-rows.sum(axis=1), kind="stable")
        self.rows_ = rows[order]
        self.columns_ = columns[order]
        self.n_clusters_ = len(order)
        self.row_labels_ = _first_blocks(self.rows_)
        self.column_labels_ = _first_blocks(self.columns_)
        self.labels_ = self.row_labels_
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Find the blocks and return the labels of the rows."""
        return self.fit(X).labels_


def _first_blocks(members: Mask) -> Ints:
    """For each column of `members`, the first block that holds it, or -1."""
    in_none = ~members.any(axis=0)
    return np.vstack([in_none, members]).argmax(axis=0) - 1


def as_blocks(labels: Ints, n_rows: int) -> tuple[Mask, Mask]:
    """From the labels of the rows and then of the columns."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    return members[:, :n_rows], members[:, n_rows:]
