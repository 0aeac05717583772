"""Writing samples as combinations of other samples, by ridge regression or the elastic net."""

from functools import cached_property
from typing import Any, NamedTuple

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
    """Rows of unit length, or zero."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows.astype(np.float32, copy=False)
        self.gram = self.rows @ self.rows.T

    def code(
        self, regression: Regression, X: Floats | None, n_jobs: int | None, tolerance: float = 0.02
    ) -> Sparse:
        """The coefficients of the rows of X; without X, those of each atom on the others."""
        size = len(self.rows)
        ridge = regression.kind == "ridge"
        left: Any
        if ridge:
            left, right = self._ridge(regression.strength, own=X is None)
        else:
            left, right = (self.gram, None) if X is None else (None, self.rows)

        def work(rows: slice) -> Sparse:
            given = left[rows] if X is None else X[rows].astype(np.float32)
            products = given if right is None else given @ right.T
            own = np.arange(rows.start, rows.stop) if X is None else np.full(len(given), -1)
            width = min(_KEPT, size) if ridge else MOST_ACTIVE
            indices, values = np.zeros((len(own), width), np.int32), np.zeros((len(own), width))
            if ridge:
                _largest(products, own, indices, values)
                if X is None:  # as if each atom had been left out
                    values /= 1 - products[np.arange(len(own)), own][:, None].astype(float)
            else:
                elastic_net(
                    self.gram, products, own, regression.strength, tolerance, indices, values
                )
            return as_rows(indices, values, size)

        # The atoms are few. It is the other samples that can be worth a cluster.
        mapped, n = (parallel_map, size) if X is None else (spread_map, len(X))
        return sparse.vstack(list(mapped(work, runs_of(n, _BLOCK), n_jobs)), "csr")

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


def _inverse(products: Floats, penalty: float) -> Floats:
    matrix = products.astype(np.float64, order="F")
    matrix[np.diag_indices(len(matrix))] += penalty
    upper = lapack.dpotri(lapack.dpotrf(matrix, overwrite_a=True)[0], overwrite_c=True)[0].astype(
        np.float32
    )
    whole = np.add(upper, upper.T, order="C")
    whole[np.diag_indices(len(whole))] /= 2
    return whole


def as_rows(indices: Ints, values: Floats, size: int) -> Sparse:
    used = values != 0
    starts = np.append(0, used.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csr_array((values[used], indices[used], starts), (len(values), size))


@kernel
def _largest(scores: Floats, own: Ints, indices: Ints, values: Floats) -> None:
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
