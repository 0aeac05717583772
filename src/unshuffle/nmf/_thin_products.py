"""The products of a dense matrix with a few components.

BLAS first copies the matrix into its own layout, which takes longer than so thin a product does.
Here the matrix is laid out once: (rows, vectors, WIDTH), with both counts padded to fours.
"""

from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import WIDTH, load, spread, store, zeros
from unshuffle.nmf._fused import aligned
from unshuffle.nmf._squares import Squares, sum_of_squares

_ONE = (0,)
_FOUR = (0,) * 4
_MOST_COMPONENTS = 24  # past that the copy of BLAS pays
_FEWEST_FEATURES = 256  # or too much of a row would be padding
_STREAMS = 8  # rows that are read side by side, and that the processor can still prefetch


def fastest_squares(X: Any, unit: float, k: int) -> Squares:
    """In float32, for a fit of k components."""
    if sparse.issparse(X) or k > _MOST_COMPONENTS or X.shape[1] < _FEWEST_FEATURES:
        return Squares(X, unit, np.float32)
    return ThinSquares(X, unit)


class ThinSquares(Squares):
    """For factors in float64, the products are those of `Squares`."""

    def __init__(self, X: Floats, unit: float) -> None:
        self._shape = n, p = X.shape
        self._vectors = _zeros(_in_fours(n), _in_fours(-(-p // WIDTH)), WIDTH)
        np.divide(X, unit, out=self.X, casting="same_kind")
        self.size = X.size
        self.total = sum_of_squares(self._vectors)

    @property
    def X(self) -> Floats:
        n, p = self._shape
        return self._vectors.reshape(len(self._vectors), -1)[:n, :p]

    def with_components(self, components: Floats) -> Floats:
        if components.dtype != np.float32:
            return super().with_components(components)
        k, p = components.shape
        rows, count, _ = self._vectors.shape
        padded = np.zeros((_in_fours(k), count * WIDTH), np.float32)
        padded[:k, :p] = components
        tiles = aligned((len(padded) // 4, count, 4, WIDTH))
        tiles[:] = padded.reshape(-1, 4, count, WIDTH).transpose(0, 2, 1, 3)
        lanes = aligned((rows * len(padded), WIDTH))
        _dot_rows(self._vectors, tiles, lanes)
        return (lanes @ np.ones(WIDTH, np.float32)).reshape(rows, -1)[: self._shape[0], :k]

    def with_weights(self, weights: Floats) -> Floats:
        if weights.dtype != np.float32:
            return super().with_weights(weights)
        n, k = weights.shape
        padded = np.zeros((n, _in_fours(k)), np.float32)
        padded[:, :k] = weights
        sums = _zeros(padded.shape[1], self._vectors[0].size)
        _add_rows(self._vectors, padded, sums)
        return np.ascontiguousarray(sums[:k, : self._shape[1]])


def _in_fours(count: int) -> int:
    return count + -count % 4


def _zeros(*shape: int) -> Floats:
    array = aligned(shape)
    array.fill(0)
    return array


@kernel
def _dot_rows(X: Floats, tiles: Floats, lanes: Floats) -> None:
    """Four rows times four components at a time. The lanes of each product are not added up."""
    count = X.shape[1]
    n_tiles = len(tiles)
    for row in range(0, len(X), 4):
        for tile in range(n_tiles):
            first = second = third = fourth = zeros(_FOUR)
            for vector in range(count):
                components = load(tiles, 4 * (tile * count + vector), _FOUR)
                at = row * count + vector
                first = first + components * load(X, at, _ONE)
                second = second + components * load(X, at + count, _ONE)
                third = third + components * load(X, at + 2 * count, _ONE)
                fourth = fourth + components * load(X, at + 3 * count, _ONE)
            at = 4 * (row * n_tiles + tile)
            store(lanes, at, first)
            store(lanes, at + 4 * n_tiles, second)
            store(lanes, at + 8 * n_tiles, third)
            store(lanes, at + 12 * n_tiles, fourth)


@kernel
def _add_rows(X: Floats, weights: Floats, sums: Floats) -> None:
    """Add the rows up with each column of `weights`: four vectors and four columns at a time."""
    count = X.shape[1]
    n, k = weights.shape
    for top in range(0, n, _STREAMS):
        bottom = top + _STREAMS if top + _STREAMS < n else n
        for vector in range(0, count, 4):
            for column in range(0, k, 4):
                at = column * count + vector
                first = load(sums, at, _FOUR)
                second = load(sums, at + count, _FOUR)
                third = load(sums, at + 2 * count, _FOUR)
                fourth = load(sums, at + 3 * count, _FOUR)
                for row in range(top, bottom):
                    values = load(X, row * count + vector, _FOUR)
                    first = first + values * spread(weights, row * k + column, _ONE)
                    second = second + values * spread(weights, row * k + column + 1, _ONE)
                    third = third + values * spread(weights, row * k + column + 2, _ONE)
                    fourth = fourth + values * spread(weights, row * k + column + 3, _ONE)
                store(sums, at, first)
                store(sums, at + count, second)
                store(sums, at + 2 * count, third)
                store(sums, at + 3 * count, fourth)
