"""The squared error: what its rules need of the data, Lee and Seung's rule, and HALS."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle.nmf._loop import FLOOR, Factorisation, Factors
from unshuffle.nmf._nnls import nnls

_TINY = 1e-30


class Squares:
    """Only products with X are taken, so it may be sparse."""

    def __init__(self, X: Any, unit: float, dtype: type = np.float64) -> None:
        if sparse.issparse(X):
            self.X = (X / unit).astype(dtype)
        else:
            self.X = np.divide(X, unit, out=np.empty(X.shape, dtype), casting="same_kind")
        values = self.X.data if sparse.issparse(X) else self.X
        self.total = float(np.einsum("i,i", values.ravel(), values.ravel(), dtype=float))

    def with_components(self, components: Floats) -> Floats:
        return self.X @ components.T

    def with_weights(self, weights: Floats) -> Floats:
        return np.ascontiguousarray(weights.T @ self.X)

    def error(self, weights: Floats, components: Floats) -> float:
        cross = np.sum(weights * self.with_components(components), dtype=float)
        weights, components = weights.astype(float), components.astype(float)
        fitted = np.sum((weights.T @ weights) * (components @ components.T))
        if self.X.dtype != float and self.total - 2 * cross + fitted < 0.02 * self.total:
            cross = np.sum(weights * self.with_components(components))  # float32 would cancel
        return max(float(self.total - 2 * cross + fitted), 0.0)

    def levelled(self, start: Factors) -> Factors:
        """The start, with its weights scaled so that it is as near to X as it can be."""
        weights, components = (factor.astype(self.X.dtype) for factor in start)
        cross = np.sum(weights * self.with_components(components), dtype=float)
        fitted = np.sum((weights.T @ weights) * (components @ components.T), dtype=float)
        return weights * max(cross / fitted, FLOOR), components


class LeeSeungRule(NamedTuple):
    squares: Squares

    def step(self, weights: Floats, components: Floats) -> Factors:
        weights = multiplied_weights(self.squares, weights, components)
        return weights, multiplied_components(self.squares, weights, components)

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.squares.error(weights, components)


def multiplied_weights(
    squares: Squares, weights: Floats, components: Floats, penalty: float = 0
) -> Floats:
    fitted = weights @ (components @ components.T) + (penalty + _TINY)
    return np.maximum(weights * squares.with_components(components) / fitted, FLOOR)


def multiplied_components(squares: Squares, weights: Floats, components: Floats) -> Floats:
    fitted = (weights.T @ weights) @ components + _TINY
    return np.maximum(components * squares.with_weights(weights) / fitted, FLOOR)


class HalsRule(NamedTuple):
    """Hierarchical alternating least squares (Cichocki and Phan 2009): one component at a time.

    The products with X cost most, so a short factor is swept again (Gillis and Glineur 2012).
    """

    squares: Squares

    def step(self, weights: Floats, components: Floats) -> Factors:
        sweeps = 1 + (self.squares.X.size > 500_000) * 2
        products = np.ascontiguousarray(self.squares.with_components(components).T)
        weights = _swept(weights.T, components @ components.T, products, sweeps).T
        return weights, _swept(
            components, weights.T @ weights, self.squares.with_weights(weights), sweeps
        )

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.squares.error(weights, components)


def _swept(factor: Floats, gram: Floats, products: Floats, sweeps: int) -> Floats:
    factor, inverse = factor.copy(), 1 / np.maximum(gram.diagonal(), _TINY)[:, None]
    others = gram * inverse
    np.fill_diagonal(others, 0)
    products *= inverse
    for _ in range(sweeps):
        for row, target, overlaps in zip(factor, products, others, strict=True):
            np.maximum(target - overlaps @ factor, 1e-9, out=row)
    return factor


def least_squares_weights(X: Any, components: Floats) -> Floats:
    return nnls(components @ components.T, X @ components.T)


def unit_length(components: Floats) -> Floats:
    return components / np.maximum(np.linalg.norm(components, axis=1, keepdims=True), _TINY)


def refitted(fit: Factorisation, X: Any, unit: float) -> Factorisation:
    """With the best weights for its components, which multiplicative steps are slow to reach."""
    squares = Squares(X, unit)
    weights = least_squares_weights(squares.X, fit.components)
    return fit._replace(weights=weights, objective=squares.error(weights, fit.components))
