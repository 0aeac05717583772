"""Biclusters from a factorisation."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BiclusterMixin

from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle.nmf._features import LEAD, leading_runs
from unshuffle.nmf._nonsmooth import NonsmoothNMF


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
