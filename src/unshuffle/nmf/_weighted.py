"""Least-squares NMF, in which each cell has its own uncertainty or is missing."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, check_non_negative

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._divergence import multiplicative_run
from unshuffle.nmf._loop import FLOOR, Factors
from unshuffle.nmf._nnls import nnls
from unshuffle.nmf._solvers import Starter

_LEAST_SIGMA = 1e-4  # of the median: one cell that is claimed to be exact must not decide all


class WeightedRule(NamedTuple):
    X: Floats
    precision: Floats  # 1 / sigma², and 0 for a missing cell
    weighted: Floats  # X times its precision

    def step(self, weights: Floats, components: Floats) -> Factors:
        fitted = weights @ components
        fitted *= self.precision
        weights = _multiplied(weights, self.weighted @ components.T, fitted @ components.T)
        np.matmul(weights, components, out=fitted)
        fitted *= self.precision
        return weights, _multiplied(components, weights.T @ self.weighted, weights.T @ fitted)

    def objective(self, weights: Floats, components: Floats) -> float:
        errors = weights @ components - self.X
        errors *= errors
        errors *= self.precision
        return float(errors.sum(dtype=float))


def _multiplied(factor: Floats, numerator: Floats, denominator: Floats) -> Floats:
    return np.maximum(factor * numerator / (denominator + 1e-30), FLOOR)


@documented
@dataclass(eq=False, repr=False)
class WeightedNMF(Factoriser):
    """Least-squares NMF (LS-NMF), for cells that are missing or have their own uncertainty.

    It minimises the sum of ((X − fit) / sigma)², where `fit(X, sigma=)` takes each cell's standard
    deviation. NaN in X or in sigma marks a missing cell, which `inverse_transform` imputes. X must
    be dense.

    Attributes
    ----------
    objective_ : float
        The final sum of ((X − fit) / sigma)².

    References
    ----------
    Wang, Kossenkov and Ochs (2006).

    Examples
    --------
    >>> from unshuffle.nmf import WeightedNMF
    >>> from math import nan
    >>> X = [[5, 4, 0], [4, 5, 1], [6, nan, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = WeightedNMF(2, random_state=0).fit(X, sigma=[1, 1, 2])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    def fit(self, X: ArrayLike, y: object = None, sigma: ArrayLike | None = None) -> Self:
        """`sigma` is each cell's standard deviation, in any shape that broadcasts to X's."""
        matrix, precision, median = with_precision(
            self._validated(X, reset=True), aligned(sigma, X)
        )

        def starter(X: Floats, unit: float) -> Starter:
            scaled = (X / unit).astype(np.float32, order="C")
            precisions = precision.astype(np.float32, order="C")
            rule = WeightedRule(scaled, precisions, scaled * precisions)
            return lambda start: multiplicative_run(rule, start)

        self._fit(matrix, starter)
        self.objective_ /= median * median
        return self

    def transform(self, X: ArrayLike, sigma: ArrayLike | None = None) -> Floats:
        """Return the weights of new samples on the fitted components."""
        check_is_fitted(self)
        matrix, precision, _ = with_precision(self._validated(X, reset=False), aligned(sigma, X))
        weights = weighted_nnls(matrix / self._unit, precision, self._components)
        return self._in_data_units(weights, matrix)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = False  # the fit must be formed at every cell
        return tags


def weighted_nnls(X: Floats, precision: Floats, components: Floats) -> Floats:
    """The weights of each sample on fixed components."""
    weights = np.empty((len(X), len(components)))
    for row, (sample, precisions) in enumerate(zip(X, precision, strict=True)):
        weighted = components * precisions
        weights[row] = nnls(weighted @ components.T, (weighted @ sample)[None])[0]
    return weights


def aligned(sigma: Any, X: Any) -> Any:
    """If both are DataFrames, sigma in the order of the ids of X."""
    if not (isinstance(sigma, pd.DataFrame) and isinstance(X, pd.DataFrame)):
        return sigma
    if sigma.index.equals(X.index) and sigma.columns.equals(X.columns):
        return sigma
    if not (X.index.isin(sigma.index).all() and X.columns.isin(sigma.columns).all()):
        raise InputError("sigma must have the sample and feature ids of X.")
    return sigma.loc[X.index, X.columns]


def with_precision(X: Floats, sigma: ArrayLike | None) -> tuple[Floats, Floats, float]:
    """X with 0 for missing cells; each cell's (median sigma / sigma)²; and the median sigma."""
    try:
        sigmas = np.broadcast_to(np.asarray(1.0 if sigma is None else sigma, float), X.shape)
    except ValueError:
        raise InputError(f"sigma must fit the shape of X, {X.shape}.") from None
    if (sigmas < 0).any():
        raise InputError("sigma must not be negative.")
    seen = ~np.isnan(X) & np.isfinite(sigmas)
    X = np.where(seen, X, 0)
    check_non_negative(X, "a weighted NMF")
    positive = sigmas[seen & (sigmas > 0)]
    some = positive[:: 1 + len(positive) // 10_000]
    median = float(np.median(some)) if len(some) else 1.0
    precision = np.where(seen, np.fmax(sigmas / median, _LEAST_SIGMA) ** -2, 0)
    return X, precision, median
