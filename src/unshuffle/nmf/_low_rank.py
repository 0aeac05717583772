"""A matrix by its leading singular vectors, on which a start of NMF is several times cheaper.

What lies beyond them is nearly orthogonal to any good factors, so it hardly moves the optimum
(Zhou et al. 2012).
"""

from typing import Any, NamedTuple, Self

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import leading_svd
from unshuffle.nmf._squares import Squares

MOST_MOMENTUM = 0.5  # with more, a start of two sweeps overshoots and ends at a higher error
_SPARE = 20  # dimensions, beyond two for each component


class LowRank(NamedTuple):
    """X ≈ scores.T @ axes, in float32. The axes are orthonormal, and the strongest come first."""

    scores: Floats
    axes: Floats
    mean_square: float  # of a sample of X itself

    def for_rank(self, k: int) -> Self:
        return self._replace(scores=self.scores[: dimensions(k)], axes=self.axes[: dimensions(k)])

    def of_samples(self, rows: Ints) -> Self:
        return self._replace(scores=self.scores.take(rows, axis=1))


def dimensions(k: int) -> int:
    return 2 * k + _SPARE


def low_rank(X: Any, unit: float, k: int) -> LowRank:
    """Of X / unit, for up to k components. X may be sparse."""
    squares = Squares(X, unit, np.float32)
    left, roots, axes = leading_svd(squares.X, dimensions(k))
    kept = roots >= 1e-4 * roots[0]  # the rest is rounding
    scores = np.ascontiguousarray((left * roots).T[kept], np.float32)
    return LowRank(scores, axes[kept].astype(np.float32), squares.total / X.shape[0])


class LowRankSquares(Squares):
    """The squared error against a `LowRank`, which is never multiplied out."""

    def __init__(self, matrix: LowRank) -> None:
        self.X = matrix.scores
        self._axes = matrix.axes
        self.size = 0  # products are so cheap that further sweeps do not pay
        # With what was left out, a tolerance means the same as on X itself.
        kept = float(np.sum(matrix.scores.astype(float) ** 2))
        self.total = max(kept, matrix.mean_square * matrix.scores.shape[1])

    def with_components(self, components: Floats) -> Floats:
        return (components @ self._axes.T @ self.X).T

    def with_weights(self, weights: Floats) -> Floats:
        return (self.X @ weights).T @ self._axes
