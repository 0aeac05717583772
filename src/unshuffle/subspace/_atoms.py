"""Writing samples as combinations of other samples, by ridge regression or the elastic net."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.jit import kernel
from unshuffle._runtime.parallel import parallel_map, runs_of, spread_map
from unshuffle.subspace._elastic_net import MOST_ACTIVE, elastic_net

_BLOCK = 256
_KEPT = 10  # the largest coefficients of a ridge


class Regression(NamedTuple):
    kind: str  # "ridge" or "elastic-net"
    strength: float  # the ridge's penalty, or the net's alpha


RIDGE = Regression("ridge", 1.0)
ELASTIC_NET = Regression("elastic-net", 50.0)


class Atoms:
    """The samples in whose terms others are written: rows of unit length, or zero."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows.astype(np.float32, copy=False)
        self.gram = self.rows @ self.rows.T

    def code(
        self, regression: Regression, X: Floats | None, n_jobs: int | None, tolerance: float = 0.02
    ) -> Sparse:
        """The coefficients of the rows of X; without X, those of each atom on the others."""
        if regression.kind == "ridge":
            encode = self._ridge_encoder(regression.strength, X)
        else:
            encode = self._elastic_net_encoder(regression.strength, X, tolerance)
        # The atoms are few. Only the other samples can be worth sending to Dask workers.
        if X is None:
            blocks = parallel_map(encode, runs_of(len(self.rows), _BLOCK), n_jobs)
        else:
            blocks = spread_map(encode, runs_of(len(X), _BLOCK), n_jobs)
        return sparse.vstack(list(blocks), "csr")

    def _ridge_encoder(self, penalty: float, X: Floats | None) -> Callable[[slice], Sparse]:
        size = len(self.rows)
        left, right = self._ridge(penalty, own=X is None)

        def encode(rows: slice) -> Sparse:
            given = left[rows] if X is None else X[rows].astype(np.float32)
            coefficients = given if right is None else given @ right.T
            own = _own_atoms(rows, X)
            indices = np.zeros((len(own), min(_KEPT, size)), np.int32)
            values = np.zeros(indices.shape)
            _largest(coefficients, own, indices, values)
            if X is None:  # as if each atom had been left out
                leverages = coefficients[np.arange(len(own)), own].astype(float)
                values /= 1 - leverages[:, None]
            return as_rows(indices, values, size)

        return encode

    def _elastic_net_encoder(
        self, alpha: float, X: Floats | None, tolerance: float
    ) -> Callable[[slice], Sparse]:
        def encode(rows: slice) -> Sparse:
            products = self.gram[rows] if X is None else X[rows].astype(np.float32) @ self.rows.T
            own = _own_atoms(rows, X)
            indices = np.zeros((len(own), MOST_ACTIVE), np.int32)
            values = np.zeros(indices.shape)
            elastic_net(self.gram, products, own, alpha, tolerance, indices, values)
            return as_rows(indices, values, len(self.rows))

        return encode

    def _ridge(self, penalty: float, *, own: bool) -> tuple[Floats, Floats | None]:
        """The coefficients of the atoms are left · rightᵀ, and those of X are X · rightᵀ."""
        if self.rows.shape[1] < len(self.rows) / 2:
            return self.rows, self.rows @ _inverse(self._scatter, penalty)
        gram = self.gram if penalty >= 0.1 else self.rows.astype(float) @ self.rows.T
        inverse = _inverse(gram, penalty)
        if not own:
            return self.rows, inverse @ self.rows
        inverse *= -penalty
        inverse[np.diag_indices(len(inverse))] += 1
        return inverse, None

    @cached_property
    def _scatter(self) -> Floats:
        return self.rows.T.astype(float) @ self.rows


def _own_atoms(rows: slice, X: Floats | None) -> Ints:
    """The atom that each row is, and so may not use; -1 for the rows of X."""
    numbers = np.arange(rows.start, rows.stop)
    return numbers if X is None else np.full(len(numbers), -1)


def _inverse(products: Floats, penalty: float) -> Floats:
    matrix = products.astype(np.float64, order="F")
    matrix[np.diag_indices(len(matrix))] += penalty
    cholesky, _ = lapack.dpotrf(matrix, overwrite_a=True)
    upper, _ = lapack.dpotri(cholesky, overwrite_c=True)
    upper = upper.astype(np.float32)
    whole = np.add(upper, upper.T, order="C")
    whole[np.diag_indices(len(whole))] /= 2
    return whole


def as_rows(indices: Ints, values: Floats, size: int) -> Sparse:
    used = values != 0
    starts = np.append(0, used.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csr_array((values[used], indices[used], starts), (len(values), size))


@kernel
def _largest(scores: Floats, own: Ints, indices: Ints, values: Floats) -> None:
    """Keep each row's largest absolute scores, by insertion, leaving out its own atom."""
    last = values.shape[1] - 1
    for row in range(len(scores)):
        least = 0.0
        for atom in range(scores.shape[1]):
            size = abs(scores[row, atom])
            if size > least and atom != own[row]:
                place = last
                while place > 0 and abs(values[row, place - 1]) < size:
                    values[row, place] = values[row, place - 1]
                    indices[row, place] = indices[row, place - 1]
                    place -= 1
                values[row, place] = scores[row, atom]
                indices[row, place] = atom
                least = abs(values[row, last])
