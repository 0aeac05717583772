"""What the divergence's rules need of the data: products with Q = X / (weights @ components)."""

from typing import Any, Protocol

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle.nmf._fused import MAX_FUSED_RANK, FusedRatios

_DENSE_FROM = 0.25  # with more non-zeros than this, skipping the zeros saves no time


class Ratios(Protocol):
    """The numerators of the two multiplicative updates, and the objective."""

    def weight_numerator(self, weights: Floats, components: Floats) -> Floats:
        """Q @ components.T"""

    def component_numerator(self, weights: Floats, components: Floats) -> Floats:
        """weights.T @ Q"""

    def divergence(self, weights: Floats, components: Floats) -> float: ...


def ratios_of(X: Any, unit: float, k: int) -> Ratios:
    if _stays_sparse(X):
        return SparseRatios(X, unit)
    dense = X.toarray() if sparse.issparse(X) else X
    return FusedRatios(dense, unit) if is_fused(X, k) else BlasRatios(dense, unit)


def is_fused(X: Any, k: int) -> bool:
    return k <= MAX_FUSED_RANK and not _stays_sparse(X)


def _stays_sparse(X: Any) -> bool:
    return sparse.issparse(X) and X.nnz < _DENSE_FROM * X.shape[0] * X.shape[1]


class BlasRatios:
    def __init__(self, X: Floats, unit: float) -> None:
        self._X = np.ascontiguousarray(X / unit, dtype=np.float32)

    def weight_numerator(self, weights: Floats, components: Floats) -> Floats:
        return self._ratios(weights, components) @ components.T

    def component_numerator(self, weights: Floats, components: Floats) -> Floats:
        return weights.T @ self._ratios(weights, components)

    def divergence(self, weights: Floats, components: Floats) -> float:
        terms = np.log(np.maximum(self._ratios(weights, components), 1e-30)) - 1
        terms *= self._X
        terms += weights @ components
        return max(float(terms.sum(dtype=np.float64)), 0.0)

    def _ratios(self, weights: Floats, components: Floats) -> Floats:
        fitted = weights @ components
        return np.divide(self._X, fitted, out=fitted)


class SparseRatios:
    """Q is zero wherever X is, so the cost is that of the non-zeros."""

    def __init__(self, X: Any, unit: float) -> None:
        self._rows = _compressed(X.tocsr(), unit)
        self._columns = _compressed(X.tocsc(), unit)

    def weight_numerator(self, weights: Floats, components: Floats) -> Floats:
        return _numerator(self._rows, weights, components.T)

    def component_numerator(self, weights: Floats, components: Floats) -> Floats:
        return _numerator(self._columns, components.T, weights).T

    def divergence(self, weights: Floats, components: Floats) -> float:
        values = self._rows[2]
        ratios = np.empty_like(values)
        _numerator(self._rows, weights, components.T, ratios)
        logs = np.log(np.maximum(ratios, 1e-30, out=ratios), out=ratios)
        fitted = weights.sum(axis=0, dtype=float) @ components.sum(axis=1, dtype=float)
        return max(float(np.sum(values * (logs - 1), dtype=float) + fitted), 0.0)


def _compressed(X: Any, unit: float) -> tuple[Ints, Ints, Floats]:
    """The three arrays of a CSR or CSC matrix, in the kernel's types."""
    values = (X.data / unit).astype(np.float32)
    return X.indptr.astype(np.int64), X.indices.astype(np.uint32), values


def _numerator(
    rows: tuple[Ints, Ints, Floats], own: Floats, other: Floats, ratios: Floats | None = None
) -> Floats:
    """Q @ other, for the update of `own`. The non-zeros of Q go into `ratios`, if given."""
    own = np.ascontiguousarray(own, np.float32)
    other = np.ascontiguousarray(other, np.float32)
    numerators = np.zeros_like(own)
    kept = np.empty(0, np.float32) if ratios is None else ratios
    _sparse_numerator(*rows, own, other, numerators, kept, (0,) * own.shape[1])
    return numerators


@kernel
def _sparse_numerator(
    starts: Ints,
    columns: Ints,
    values: Floats,
    own: Floats,
    other: Floats,
    numerators: Floats,
    ratios: Floats,
    rank: tuple[int, ...],
) -> None:
    """The length of `rank` is part of its type, so the loops over it are unrolled."""
    for row in range(len(own)):
        for cell in range(starts[row], starts[row + 1]):
            column = columns[cell]
            fitted = np.float32(0)
            for a in range(len(rank)):
                fitted += own[row, a] * other[column, a]
            ratio = values[cell] / fitted
            for a in range(len(rank)):
                numerators[row, a] += ratio * other[column, a]
            if len(ratios):
                ratios[cell] = ratio
