"""Checking a matrix of edge weights, or of the points that a graph is to join."""

from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_EDGES
from unshuffle._core.options import setting


def as_weights(X: Any) -> Sparse:
    """A copy of any dense or sparse matrix of finite, non-negative numbers, without its zeros."""
    from sklearn.utils import check_array  # slow to import

    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    check_edges(X.nnz if sparse.issparse(X) else int(np.count_nonzero(X)))
    weights = sparse.csr_array(X, dtype=np.float64, copy=True)
    weights.sum_duplicates()
    if (weights.data < 0).any():
        first = int((weights.data < 0).argmax())
        row = np.searchsorted(weights.indptr, first, "right") - 1
        raise InputError(
            f"Negative values in data cannot be the weights of a graph, but entry ({row}, "
            f"{weights.indices[first]}) is {weights.data[first]:g}. Shift the values, or set the "
            "negative ones to 0."
        )
    weights.eliminate_zeros()
    # The kernels are compiled for one kind of index.
    weights.indices = weights.indices.astype(np.int32)
    weights.indptr = weights.indptr.astype(np.int32)
    return weights


def as_graph(X: Any) -> Sparse:
    """Like `as_weights`, for a square matrix: the mean of both directions, with no loops."""
    return undirected(as_weights(X))


def undirected(weights: Sparse) -> Sparse:
    """The graph of `as_graph`, from checked weights, which it overwrites."""
    if weights.shape[0] != weights.shape[1]:
        rows, columns = weights.shape
        raise InputError(f"An affinity matrix must be square, not {rows:,} × {columns:,}.")
    weights.data /= 2
    clear_diagonal(weights)
    return weights + weights.T


def clear_diagonal(table: Sparse) -> None:
    """Unlike `setdiag`, it stores no further cells."""
    rows = np.repeat(np.arange(table.shape[0], dtype=np.int32), np.diff(table.indptr))
    table.data[table.indices == rows] = 0


def as_points(X: Any) -> Floats:
    """X as a dense array, if that fits in memory."""
    if not sparse.issparse(X):
        return X
    cells = X.shape[0] * X.shape[1]
    if cells > MAX_CELLS:
        raise InputError(
            f"The sparse matrix has {cells:,} cells; the limit is {MAX_CELLS:,}. Reduce its "
            "features first, for example by TruncatedSVD."
        )
    return X.toarray()


def check_edges(count: int) -> None:
    if count > MAX_EDGES:
        raise InputError(
            f"The graph would have {count:,} entries and take {count * 12 / 1e9:,.1f} GB; the "
            f"limit is {MAX_EDGES:,}. Use a sparse one, with {setting('affinity', 'neighbours')}."
        )
