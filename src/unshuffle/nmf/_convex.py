"""Convex NMF, for data of either sign."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SAMPLES
from unshuffle._core.matrices import dense
from unshuffle._core.seeds import as_seed, stream
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._loop import FLOOR, Factorisation, Factors, RuleRun, extrapolate_by_ratio
from unshuffle.nmf._solvers import Starter
from unshuffle.nmf._squares import least_squares_weights, refitted
from unshuffle.nmf._starts import given_start


class ConvexRule(NamedTuple):
    """X ≈ weights @ mixtures @ X. It needs only the positive and negative parts of X Xᵀ."""

    positive: Floats
    negative: Floats

    def step(self, weights: Floats, mixtures: Floats) -> Factors:
        positive = mixtures @ self.positive
        negative = mixtures @ self.negative
        weights = _multiplied(
            weights,
            numerator=positive.T + weights @ (negative @ mixtures.T),
            denominator=negative.T + weights @ (positive @ mixtures.T),
        )
        gram = weights.T @ weights
        mixtures = _multiplied(
            mixtures,
            numerator=weights.T @ self.positive + gram @ negative,
            denominator=weights.T @ self.negative + gram @ positive,
        )
        return weights, mixtures

    def objective(self, weights: Floats, mixtures: Floats) -> float:
        products = mixtures @ self.positive - mixtures @ self.negative
        fitted = np.sum((weights.T @ weights) * (products @ mixtures.T))
        return max(float(np.trace(self.positive) - 2 * np.sum(weights.T * products) + fitted), 0.0)


def _multiplied(factor: Floats, numerator: Floats, denominator: Floats) -> Floats:
    return np.maximum(factor * np.sqrt(numerator / (denominator + 1e-300)), FLOOR)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class ConvexNMF(Factoriser):
    """Convex NMF: each component is a weighted mean of samples, so X may have negative values.

    It minimises the squared error of X ≈ weights_ @ mixtures_ @ X. Time and memory grow with the
    square of the number of samples.

    Parameters
    ----------
    init : "random" or (weights, mixtures), default="random"
        A random start is a run of k-means, as in the paper. Given factors are one start.

    Attributes
    ----------
    components_ : ndarray of shape (n_clusters, n_features)
        `mixtures_ @ X`, those with the most samples first.
    weights_ : ndarray of shape (n_samples, n_clusters)
        How much of each component each sample holds.
    mixtures_ : ndarray of shape (n_clusters, n_samples)
        Each sample's share in each component. The rows sum to 1.

    References
    ----------
    Ding, Li and Jordan (2010).

    Examples
    --------
    >>> from unshuffle.nmf import ConvexNMF
    >>> X = [[5, -4, 0], [4, -5, 1], [6, -5, 0], [0, 1, -5], [-1, 0, -6]]
    >>> model = ConvexNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    def _starter(self, X: Any, unit: float) -> Starter:
        if X.shape[0] > MAX_SAMPLES // 2:
            raise InputError(f"Convex NMF takes at most {MAX_SAMPLES // 2:,} samples.")
        scaled = X.astype(float) / unit
        gram = dense(scaled @ scaled.T)
        rule = ConvexRule(np.maximum(gram, 0), np.maximum(-gram, 0, out=gram))
        return lambda start: RuleRun(rule, start, np.float64, extrapolate_by_ratio)

    def _starts(self, X: Any) -> Callable[[int], Factors]:
        from sklearn.cluster import KMeans  # slow to import

        n = X.shape[0]
        k = self.n_clusters
        seed = as_seed(self.random_state)
        if isinstance(self.init, str) and self.init != "random":
            raise InputError("Convex NMF starts from k-means ('random'), or from given factors.")
        if not isinstance(self.init, str):
            given = given_start(self.init, (n, n), k, 1.0)
            return lambda _: given
        scaled = X.astype(float) / self._unit

        def start(number: int) -> Factors:
            random_state = int(stream(seed, number).integers(2**31 - 1))
            labels = KMeans(k, n_init=1, random_state=random_state).fit_predict(scaled)
            members = np.eye(k)[labels]
            weights = members + 0.2
            mixtures = (weights / np.maximum(members.sum(axis=0), 1)).T
            return weights, mixtures

        return start

    def _set_attributes(self, fit: Factorisation, X: Any) -> Self:
        components = np.asarray(fit.components @ X) / self._unit
        super()._set_attributes(refitted(fit._replace(components=components), X, self._unit), X)
        self.mixtures_ = fit.components[self._order]
        return self

    def _component_scales(self, components: Floats) -> Floats:
        return np.full(len(components), 1 / self._unit)

    def _finished(self, fit: Factorisation) -> Factorisation:
        sums = fit.components.sum(axis=1)
        return fit._replace(weights=fit.weights * sums, components=fit.components / sums[:, None])

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = False
        return tags
