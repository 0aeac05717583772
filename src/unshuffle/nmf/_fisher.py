"""Fisher NMF, which is supervised."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_number
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._divergence import (
    divergence_weights,
    multiplicative_run,
    new_unit_components,
    new_weights,
    unit_sum,
)
from unshuffle.nmf._loop import FLOOR, Factors
from unshuffle.nmf._ratios import Ratios, ratios_of
from unshuffle.nmf._solvers import Starter


class FisherRule:
    """Each step lowers an upper bound, with the class means fixed and their scatter linearised."""

    def __init__(self, ratios: Ratios, classes: Ints, alpha: float, totals: Floats) -> None:
        self._ratios = ratios
        self._classes = classes
        self._totals = totals
        sizes = np.bincount(classes)
        self._averages = np.eye(len(sizes))[classes].T / sizes[:, None]
        self._strength = alpha * len(sizes) * sizes.min() / totals.mean() if totals.any() else 0
        self._within_factors = 1 / (len(sizes) * sizes[classes, None])
        self._between_factor = 2 * len(sizes) / max(len(sizes) - 1, 1)

    def step(self, weights: Floats, components: Floats) -> Factors:
        components = unit_sum(components)
        means = self._averages @ weights
        explained = new_weights(self._ratios, weights, components, 1.0).astype(float)
        # The positive root of a w² + b w − explained, in a form that holds for a = 0.
        a = 2 * self._strength * self._within_factors
        b = 1 - a * (means + self._between_factor * (means - means.mean(axis=0)))[self._classes]
        root = np.sqrt(b * b + 4 * a * explained)
        weights = np.where(b > 0, 2 * explained / (np.abs(b) + root), (root - b) / (2 * a + 1e-100))
        if weights.sum() > 10 * self._totals.sum() + 1:
            raise InputError("alpha is too large for these data: the fit diverges. Lower it.")
        weights = np.maximum(weights, FLOOR).astype(np.float32)
        return weights, new_unit_components(self._ratios, weights, components)

    def objective(self, weights: Floats, components: Floats) -> float:
        means = self._averages @ weights
        within = np.sum(self._within_factors * (weights - means[self._classes]) ** 2)
        between = self._between_factor * np.sum(means.var(axis=0))
        return self._ratios.divergence(weights, components) + self._strength * (within - between)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class FisherNMF(Factoriser):
    """Supervised NMF, which makes features for a classifier. `fit` needs the classes, as y.

    It minimises the Kullback-Leibler divergence, plus the scatter of the weights within classes,
    minus their scatter between classes. `labels_` follows the classes even in pure noise.

    Parameters
    ----------
    alpha : float, default=0.02
        The strength of the scatter terms; 0 is plain NMF. It does not depend on the units of X:
        weights count as fractions of the mean sample's total, and the divergence as a fraction of
        the total of X. It is scaled down if the classes differ in size.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The distinct values of y.

    References
    ----------
    After Wang et al. (2004).

    Examples
    --------
    >>> from unshuffle.nmf import FisherNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = FisherNMF(2, random_state=0).fit(X, ["a", "a", "a", "b", "b"])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.transform([[0, 0, 9]]).shape
    (1, 2)
    """

    alpha: float = 0.02
    least_squares = False

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Factorise X, of shape (n_samples, n_features), whose samples have the classes y."""
        if y is None:
            raise InputError("FisherNMF requires y to be passed, but the target y is None.")
        matrix = self._validated(X, reset=True)
        y = column_or_1d(y)
        check_consistent_length(matrix, y)
        check_number("alpha", self.alpha)
        self.classes_, classes = np.unique(y, return_inverse=True)

        def starter(X: Any, unit: float) -> Starter:
            totals = X @ np.full(X.shape[1], 1 / unit)
            rule = FisherRule(ratios_of(X, unit, self.n_clusters), classes, self.alpha, totals)
            return partial(multiplicative_run, rule)

        return self._fit(matrix, starter)

    def fit_transform(self, X: ArrayLike, y: object = None, **data: Any) -> Floats:
        """Fit, then `transform`: `weights_` has seen the classes, unlike any later sample."""
        return self.fit(X, y).transform(X)

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit with the classes y, and return `labels_`."""
        return self.fit(X, y).labels_

    def _weights(self, X: Any, components: Floats) -> Floats:
        return divergence_weights(X, components)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
