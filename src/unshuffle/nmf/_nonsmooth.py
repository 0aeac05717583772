"""Non-smooth NMF."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._divergence import divergence_weights, multiplicative_run, new_weights, unit_sum
from unshuffle.nmf._loop import FLOOR, Factors
from unshuffle.nmf._ratios import Ratios, ratios_of
from unshuffle.nmf._solvers import Starter


class NonsmoothRule(NamedTuple):
    ratios: Ratios
    smoothing: Floats

    def step(self, weights: Floats, components: Floats) -> Factors:
        smooth = self.smoothing @ components
        weights = new_weights(self.ratios, weights, smooth, smooth.sum(axis=1))
        numerator = self.ratios.component_numerator(weights @ self.smoothing, components)
        # The scale is dropped, not moved to the weights: it would not pass through the smoothing.
        return weights, unit_sum(np.maximum(components * numerator, FLOOR))

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.ratios.divergence(weights @ self.smoothing, components)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class NonsmoothNMF(Factoriser):
    """Non-smooth NMF (nsNMF), which gives short lists of features and clear memberships.

    It fits X ≈ weights_ @ smoothing_ @ components_ under the Kullback-Leibler divergence. To make
    up for the smoothing, both factors become sparser.

    Parameters
    ----------
    theta : float, default=0.5
        The amount of smoothing, from 0 to 1. 0 is plain NMF.

    Attributes
    ----------
    smoothing_ : ndarray of shape (n_clusters, n_clusters)
        The identity times 1 − theta, plus theta / n_clusters in every cell.

    References
    ----------
    Pascual-Montano et al. (2006).

    Examples
    --------
    >>> from unshuffle.nmf import NonsmoothNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = NonsmoothNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    theta: float = 0.5
    least_squares = False

    def _starter(self, X: Any, unit: float) -> Starter:
        check_number("theta", self.theta, 0, 1)
        k = self.n_clusters
        self.smoothing_ = (1 - self.theta) * np.eye(k) + self.theta / k
        rule = NonsmoothRule(ratios_of(X, unit, k), self.smoothing_.astype(np.float32))
        return partial(multiplicative_run, rule)

    def _weights(self, X: Any, components: Floats) -> Floats:
        return divergence_weights(X, self.smoothing_ @ components)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples as reconstructed from their weights X."""
        return super().inverse_transform(check_array(X) @ self.smoothing_)
