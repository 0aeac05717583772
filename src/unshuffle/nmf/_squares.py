"""The squared error: what its rules need of the data, Lee and Seung's rule, and HALS."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import WIDTH, at_least, load, spread, store
from unshuffle._core.matrices import stored
from unshuffle.nmf._loop import FLOOR, Factorisation, Factors
from unshuffle.nmf._nnls import nnls

TINY = 1e-30
HALS_FLOOR = np.float32(1e-9)
_ONE = (0,)
_VECTORS = (0,) * 8
_TILE = WIDTH * len(_VECTORS)


class Squares:
    """Only products with X are taken, so it may be sparse."""

    def __init__(self, X: Any, unit: float, dtype: type = np.float64) -> None:
        if sparse.issparse(X):
            self.X = (X / unit).astype(dtype)
        else:
            self.X = np.divide(X, unit, out=np.empty(X.shape, dtype), casting="same_kind")
        values = stored(self.X)
        self.size = values.size  # the multiplications in a product, for each component
        self.total = sum_of_squares(values)

    def with_components(self, components: Floats) -> Floats:
        return (components @ self.X.T).T  # faster than the other way round

    def with_weights(self, weights: Floats) -> Floats:
        return np.ascontiguousarray(weights.T @ self.X)

    def error(self, weights: Floats, components: Floats) -> float:
        cross = np.sum(weights * self.with_components(components), dtype=float)
        weights = weights.astype(float)
        components = components.astype(float)
        fitted = np.sum((weights.T @ weights) * (components @ components.T))
        if self.X.dtype != float and self.total - 2 * cross + fitted < 0.02 * self.total:
            cross = np.sum(weights * self.with_components(components))  # float32 would cancel
        return max(float(self.total - 2 * cross + fitted), 0.0)

    def rescaled(self, start: Factors) -> Factors:
        """The start, with its weights scaled so that it is as near to X as it can be."""
        weights = start[0].astype(self.X.dtype)
        components = start[1].astype(self.X.dtype)
        cross = np.sum(weights * self.with_components(components), dtype=float)
        fitted = np.sum((weights.T @ weights) * (components @ components.T), dtype=float)
        return weights * max(cross / fitted, FLOOR), components


def sum_of_squares(values: Floats) -> float:
    return float(np.einsum("i,i", values.ravel(), values.ravel(), dtype=float))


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
    fitted = weights @ (components @ components.T) + (penalty + TINY)
    return np.maximum(weights * squares.with_components(components) / fitted, FLOOR)


def multiplied_components(squares: Squares, weights: Floats, components: Floats) -> Floats:
    fitted = (weights.T @ weights) @ components + TINY
    return np.maximum(components * squares.with_weights(weights) / fitted, FLOOR)


class HalsRule(NamedTuple):
    """Hierarchical alternating least squares (Cichocki and Phan 2009): one component at a time.

    The products with X cost most, so each factor is swept again (Gillis and Glineur 2012).
    """

    squares: Squares

    def step(self, weights: Floats, components: Floats) -> Factors:
        by_component = weights.T.copy()
        components = components.copy()
        products = np.ascontiguousarray(self.squares.with_components(components).T)
        _sweep(by_component, components @ components.T, products, self._sweeps(by_component))
        gram = by_component @ by_component.T
        weights = by_component.T
        _sweep(components, gram, self.squares.with_weights(weights), self._sweeps(components))
        return weights, components

    def _sweeps(self, factor: Floats) -> int:
        return sweep_count(self.squares.size, factor.size)

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.squares.error(weights, components)


def sweep_count(stored_cells: int, factor_cells: int) -> int:
    return min(6, 2 + stored_cells // (4 * factor_cells))


def _sweep(factor: Floats, gram: Floats, products: Floats, sweeps: int) -> None:
    """Set each row of `factor` in turn to its best, given the others."""
    inverses = 1 / (gram.diagonal() + np.float32(TINY))
    overlaps = gram.copy()
    np.fill_diagonal(overlaps, 0)
    tile, targets = np.ones((2, len(factor), _TILE), np.float32)
    _sweep_tiles(factor, overlaps, inverses, products, sweeps, tile, targets)


@kernel
def _sweep_tiles(
    factor: Floats,
    overlaps: Floats,
    inverses: Floats,
    products: Floats,
    sweeps: int,
    tile: Floats,
    targets: Floats,
) -> None:
    """The columns are independent, so a few at a time go through all sweeps while in the cache."""
    k, length = factor.shape
    for first in range(0, length, _TILE):
        width = _TILE if first + _TILE < length else length - first
        for a in range(k):
            for j in range(width):
                tile[a, j] = factor[a, np.uint64(first + j)]  # unsigned, so that this vectorises
                targets[a, j] = products[a, np.uint64(first + j)]
        for _ in range(sweeps):
            for a in range(k):
                row = load(targets, a * len(_VECTORS), _VECTORS)
                for b in range(k):
                    other = load(tile, b * len(_VECTORS), _VECTORS)
                    row = row - other * spread(overlaps, a * k + b, _ONE)
                best = at_least(row * spread(inverses, a, _ONE), HALS_FLOOR)
                store(tile, a * len(_VECTORS), best)
        for a in range(k):
            for j in range(width):
                factor[a, np.uint64(first + j)] = tile[a, j]


def least_squares_weights(X: Any, components: Floats) -> Floats:
    return nnls(components @ components.T, X @ components.T)


def unit_length(components: Floats) -> Floats:
    return components / np.maximum(np.linalg.norm(components, axis=1, keepdims=True), TINY)


def refitted(fit: Factorisation, X: Any, unit: float) -> Factorisation:
    """With the best weights for its components, which multiplicative steps are slow to reach."""
    squares = Squares(X, unit)
    weights = least_squares_weights(squares.X, fit.components)
    return fit._replace(weights=weights, objective=squares.error(weights, fit.components))


def narrowed(fit: Factorisation) -> Factorisation:
    """The same product, in the narrowest cone of components: each is absent from some sample.

    Where all samples share a high baseline, as logs do, many factorisations fit equally well, and
    in most of them one component dominates every sample.
    """
    sums = fit.components.sum(axis=1)
    weights = fit.weights * sums
    components = fit.components / sums[:, None]
    totals = weights.sum(axis=1, keepdims=True)
    present = totals[:, 0] > 1e-6 * totals.max()
    least = (weights / totals)[present].min(axis=0)
    shrinkage = 1 - least.sum()
    if shrinkage < 1e-6:
        return fit
    weights = np.maximum(weights - totals * least, 0) / shrinkage
    return fit._replace(weights=weights, components=shrinkage * components + least @ components)
