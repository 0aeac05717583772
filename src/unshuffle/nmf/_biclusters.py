"""Biclusters from a factorisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BiclusterMixin

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle.nmf._nonsmooth import NonsmoothNMF

LEAD = 2.0


def leading_runs(factor: Floats, lead: float = LEAD) -> Mask:
    """For each row, its largest entries, down to the first that belongs to another row.

    An entry belongs to a row if it is over `lead` times as large there as in any other. Those
    that belong to none are passed over.
    """
    ordered = np.sort(np.vstack([factor, np.zeros(factor.shape[1])]), axis=0)
    owners = np.where(ordered[-1] > lead * ordered[-2], factor.argmax(axis=0), -1)
    members = np.zeros(factor.shape, bool)
    for number, row in enumerate(factor):
        order = np.argsort(-row, kind="stable")
        order = order[owners[order] >= 0]
        members[number, order[np.logical_and.accumulate(owners[order] == number)]] = True
    return members


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class NonsmoothBiclustering(BiclusterMixin, NonsmoothNMF):
    """Biclusters of samples and features: one for each component of non-smooth NMF.

    A bicluster takes samples and features in order of their weight in its component, and stops
    at the first that belongs to another component. Noise gives such blocks too.

    Parameters
    ----------
    lead : float, default=2.0
        A member weighs over this many times as much as in any other component. 1 gives the
        published rule, which takes in background, and which one large shared feature can cut short.

    Attributes
    ----------
    rows_ : ndarray of bool, of shape (n_clusters, n_samples)
        The samples of each bicluster.
    columns_ : ndarray of bool, of shape (n_clusters, n_features)
        The features of each bicluster.
    biclusters_ : tuple of two ndarrays
        `rows_` and `columns_`.

    References
    ----------
    Carmona-Saez et al. (2006).

    Examples
    --------
    >>> from unshuffle.nmf import NonsmoothBiclustering
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = NonsmoothBiclustering(2, random_state=0).fit(X)
    >>> samples, features = model.get_indices(0)
    >>> samples.tolist(), features.tolist()
    ([0, 1, 2], [0, 1])
    """

    lead: float = LEAD

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the biclusters of X, of shape (n_samples, n_features)."""
        check_number("lead", self.lead, 1)
        super().fit(X)
        self.rows_ = leading_runs(self.weights_.T, self.lead)
        self.columns_ = leading_runs(self.components_, self.lead)
        return self
