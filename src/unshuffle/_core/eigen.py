"""A few eigenvalues of a dense symmetric matrix, in rising order, and their vectors."""

import numpy as np
from scipy.linalg import eigh

from unshuffle._core.arrays import Floats


def lowest_pairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    return _pairs(matrix, 0, count)


def highest_pairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    return _pairs(matrix, len(matrix) - count, len(matrix))


def _pairs(matrix: Floats, first: int, end: int) -> tuple[Floats, Floats]:
    if 4 * (end - first) >= len(matrix):  # then all are found sooner, and without the GIL
        values, vectors = np.linalg.eigh(matrix)
        return values[first:end], vectors[:, first:end]
    values, vectors = eigh(matrix, subset_by_index=(first, end - 1))
    # Where the range ends among equal eigenvalues, LAPACK can return too few without an error.
    if len(values) < end - first:
        values, vectors = eigh(matrix, driver="evd")
        return values[first:end], vectors[:, first:end]
    return values, vectors
