"""Sparse matrices from the arrays that files store them as. SciPy is slow to import."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LARGE_SAMPLES, MAX_SAMPLES, MAX_STORED
from unshuffle.io._stream import check_count


def check_sparse(shape: Sequence[int], n_stored: int) -> None:
    check_count(int(max(shape)), "rows or columns", MAX_LARGE_SAMPLES)
    check_count(n_stored, "values", MAX_STORED)


def verified(matrix: Any) -> Any:
    """SciPy trusts the indices of a sparse matrix, and may crash on them."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
        if (np.diff(matrix.indptr) < 0).any():  # which it overlooks if the last is 0
            raise InputError("the sparse matrix is damaged.")
    return matrix


def from_columns(values: Any, rows: Any, starts: Any, shape: Sequence[int]) -> Any:
    """A matrix in compressed sparse column form."""
    from scipy.sparse import csc_array

    check_sparse(shape, len(values))
    return verified(csc_array((values, rows, starts), shape=tuple(shape)))


def counts_as_floats(values: Any, n_samples: int) -> Any:
    """Whole numbers in single precision, where that is exact and there are very many samples."""
    if values.dtype.kind not in "iu":
        return values
    is_exact = values.min(initial=0) > -(2**24) and values.max(initial=0) < 2**24
    return values.astype(np.float32 if is_exact and n_samples > MAX_SAMPLES else float)
