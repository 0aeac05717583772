"""Points about their mean, and their principal components."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from unshuffle._core.arrays import Floats
from unshuffle._core.eigen import highest_pairs

# Past this smaller side of a matrix, its components are approximated.
_MOST_EXACT = 400
_SPARE_COMPONENTS = 6
_KRYLOV_BLOCKS = 3


class Frame(NamedTuple):
    """An origin and one unit for all features, in which squares neither overflow nor cancel."""

    origin: Floats
    unit: float

    def enter(self, X: Any) -> Any:
        if sparse.issparse(X):
            # Only a frame that was fitted to dense rows has an origin to subtract.
            return self.enter(X.toarray()) if self.origin.any() else X / self.unit
        Y = np.subtract(X, self.origin, order="C")
        Y /= self.unit
        return Y

    def leave(self, Y: Floats) -> Floats:
        return Y * self.unit + self.origin

    def powered(self, value: Any, power: float = 2) -> Any:
        """A sum of squares, or of other powers, in the user's units; infinite if it must be."""
        with np.errstate(over="ignore"):
            return (value ** (1 / power) * np.float64(self.unit)) ** power


def frame_of(X: Any) -> Frame:
    """Sparse rows keep their origin. The unit is a power of two, so dividing by it is exact."""
    if sparse.issparse(X):
        origin = np.zeros(X.shape[1])
        reach = np.abs(X.data).max(initial=0)
    else:
        offsets = X - X[0]  # so that a constant column becomes exactly 0
        origin = X[0] + np.einsum("ij->j", offsets) / len(X)
        reach = max(offsets.max(), -offsets.min())
    return Frame(origin, float(np.ldexp(1.0, np.frexp(reach)[1])))


def components_of_gram(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest sums of squares, falling, and their eigenvectors as columns."""
    squares, vectors = highest_pairs(gram, count)
    return np.maximum(squares[::-1], 0), vectors[:, ::-1]


def principal_axes(Y: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest sums of squares of centred rows along an axis, and those axes as rows.

    Beyond the smaller side of Y both are 0. An axis's largest entry is positive.
    """
    side = min(Y.shape)
    found = min(count, side)
    squares = np.zeros(count)
    axes = np.zeros((count, Y.shape[1]))
    if not Y.any():
        return squares, axes
    if side > max(_MOST_EXACT, 4 * count):
        _, roots, vectors = svds(Y, found, tol=1e-3, v0=np.cos(np.arange(side) ** 2.0))
        order = np.argsort(-roots)
        squares[:found] = roots[order] ** 2
        axes[:found] = vectors[order]
    else:
        squares[:found], vectors = _exact_components(Y, found)
        axes[:found] = vectors.T if _is_tall(Y) else vectors.T @ Y
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])
    return squares, axes * (signs / np.linalg.norm(axes, axis=1).clip(min=1e-150))[:, None]


def principal_scores(X: Floats, count: int) -> Floats:
    """Scores of centred X on up to `count` components, leaving out those that hold nothing."""
    n, p = X.shape
    count = min(count, p, max(2, n // 2))
    scores: Floats
    if min(n, p) > _MOST_EXACT:
        left, roots, _ = leading_svd(X, count)
        scores = left * roots
    else:
        squares, vectors = _exact_components(X, count)
        scores = X @ vectors if _is_tall(X) else vectors * np.sqrt(squares)
    lengths = np.linalg.norm(scores, axis=0)
    scores = scores[:, lengths > 1e-3 * lengths[0]].astype(np.float64)
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)


def leading_svd(X: Any, count: int) -> tuple[Floats, Floats, Floats]:
    """By block Krylov iteration (Musco and Musco 2015), from a fixed start. X may be sparse.

    It needs half the products of scikit-learn's `randomized_svd`, which is also slow to import.
    """
    size = min(count + _SPARE_COMPONENTS, *X.shape)
    rows = np.random.default_rng(0).standard_normal((size, X.shape[1]), np.float32).astype(X.dtype)
    basis = np.empty((0, X.shape[0]), X.dtype)
    projected = []
    for _ in range(_KRYLOV_BLOCKS):
        block = _orthonormal_rows(rows @ X.T, basis)
        basis = np.vstack([basis, block])
        projected.append(block @ X)
        rows = _orthonormal_rows(projected[-1], rows[:0])
    small = np.vstack(projected)
    squares, turn = components_of_gram((small @ small.T).astype(np.float64), min(count, size))
    roots = np.sqrt(squares)
    turn = turn.astype(X.dtype)
    return basis.T @ turn, roots, turn.T @ small / roots.clip(min=1e-150)[:, None]


def _orthonormal_rows(rows: Floats, others: Floats) -> Floats:
    """A basis of what `rows` add to the orthonormal `others`. Rounding errors give rows of 0."""
    floor = 1e-11 * np.einsum("ij,ij->i", rows, rows).max(initial=0)
    for _ in range(2 if len(others) else 0):  # once leaves a trace where nearly all cancels
        rows = rows - (rows @ others.T) @ others
    precise = rows.astype(np.float64)
    squares, turn = np.linalg.eigh(precise @ precise.T)
    factors = np.where(squares > floor, squares, np.inf) ** -0.5
    return ((turn * factors).T @ precise).astype(rows.dtype)


def _exact_components(X: Floats, count: int) -> tuple[Floats, Floats]:
    """From the smaller Gram matrix, so the vectors run over features if X is tall, else samples."""
    gram = X.T @ X if _is_tall(X) else X @ X.T
    return components_of_gram(gram.astype(np.float64, copy=False), count)


def _is_tall(X: Floats) -> bool:
    return X.shape[0] > X.shape[1]
