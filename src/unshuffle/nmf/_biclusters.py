"""Biclusters from a factorisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BiclusterMixin

from unshuffle._core.arrays import Floats, Mask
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


@dataclass(eq=False, repr=False, kw_only=True)
class NonsmoothBiclustering(BiclusterMixin, NonsmoothNMF):
    """One bicluster per component of `NonsmoothNMF` (Carmona-Saez et al. 2006).

    It has the samples and the features that weigh most in the component, for as long as they
    weigh more in it than in any other. Noise gives such blocks too.

    Parameters
    ----------
    lead : float, default=2
        A member weighs this many times as much as in any other component. 1 gives the published
        rule, which takes in background, and which one bright shared feature can cut short.

    Attributes
    ----------
    rows_ : ndarray of bool, of shape (n_clusters, n_samples)
    columns_ : ndarray of bool, of shape (n_clusters, n_features)
    """

    lead: float = LEAD

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the biclusters of X, of shape (n_samples, n_features)."""
        check_number("lead", self.lead, 1)
        super().fit(X)
        self.rows_, self.columns_ = (
            leading_runs(factor, self.lead) for factor in (self.weights_.T, self.components_)
        )
        return self
