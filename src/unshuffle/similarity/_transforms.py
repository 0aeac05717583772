"""From one square table over pairs of objects to another.

Each function takes a dense or sparse table, ignores its diagonal, which may be NaN, and uses the
mean of both directions. The result is dense, so up to 10,000 objects are taken.
"""

from math import isfinite, isqrt
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from sklearn.utils import check_array

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import clear_diagonal
from unshuffle._core.limits import MAX_EDGES
from unshuffle._core.matrices import dense, stored
from unshuffle._core.parameters import check_above

_ZERO_EIGENVALUE = 1e-8


def threshold_shift(A: Any, threshold: float | None = None) -> Floats:
    """Subtract a threshold from the similarities.

    Pairs below the threshold then count against sharing a cluster, so a higher one gives smaller
    clusters.

    Parameters
    ----------
    A : array or sparse matrix of shape (n_samples, n_samples)
        The similarities. The diagonal is ignored, and the two directions are averaged.
    threshold : float or None, default=None
        By default their mean.

    Returns
    -------
    ndarray of shape (n_samples, n_samples)
        Symmetric, with 0 on the diagonal.
    """
    check_threshold(threshold)
    table = _symmetric(A)
    if threshold is None:
        threshold = table.sum() / max(table.size - len(table), 1)
    table -= threshold
    np.fill_diagonal(table, 0)
    return table


def gaussian_kernel(distances: Any, sigma: float | None = None) -> Floats:
    """Turn distances d into the similarities exp(−d² / (2 sigma²)).

    Parameters
    ----------
    distances : array of shape (n_samples, n_samples)
        Dense and not negative. The diagonal is ignored, and the two directions are averaged.
    sigma : float or None, default=None
        The bandwidth. By default the median of the distances above 0.

    Returns
    -------
    ndarray of shape (n_samples, n_samples)
        Symmetric, from 0 to 1.
    """
    if sigma is not None:
        check_above("sigma", sigma, 0)
    if sparse.issparse(distances):
        raise InputError(
            "A sparse table of distances would put every absent pair at distance 0. Give all pairs."
        )
    table = _symmetric(distances)
    _refuse_negative(table, "distances", "If these are similarities, they need no kernel.")
    if sigma is None:
        apart = table[np.triu(table > 0)]
        sigma = float(np.median(apart, overwrite_input=True)) if len(apart) else 1.0
    with np.errstate(over="ignore"):
        table /= sigma
        table *= table
    table /= -2
    return np.exp(table, out=table)


def lapin(A: Any) -> Floats:
    """Return the pseudo-inverse of the normalised Laplacian (Mirkin and Nascimento 2012).

    In it, groups that are connected but elongated look dense. Time grows as n³.

    Parameters
    ----------
    A : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative similarities. The diagonal is ignored, and the two directions are averaged.

    Returns
    -------
    ndarray of shape (n_samples, n_samples)
        Similarities of either sign. Each connected component is treated alone: pairs from two
        components, and samples without a link, get 0.
    """
    table = _symmetric(A)
    _refuse_negative(table, "the weights of a graph", "Set the negative ones to 0.")
    count, components = connected_components(sparse.csr_array(table > 0), directed=False)
    for component in np.arange(count)[np.bincount(components) > 1]:
        members = np.flatnonzero(components == component)
        block = np.ix_(members, members)
        table[block] = _inverse_laplacian(table[block])
    return table


def _inverse_laplacian(weights: Floats) -> Floats:
    roots = np.sqrt(weights.sum(axis=1))
    weights /= roots
    weights /= -roots[:, None]
    np.fill_diagonal(weights, 1)
    values, vectors = eigh(weights, overwrite_a=True, driver="evd")
    vectors /= np.sqrt(np.where(values > _ZERO_EIGENVALUE, values, np.inf))
    return vectors @ vectors.T


def check_threshold(threshold: Any) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and isfinite(threshold)):
        raise InputError(f"threshold must be a finite number or None, not {threshold!r}.")


def without_diagonal(A: Any) -> Any:
    """A checked copy of a square table, with 0 on its diagonal. A sparse one stays sparse."""
    table = check_array(
        A, accept_sparse="csr", dtype=np.float64, order="C", ensure_all_finite=False, copy=True
    )
    rows, columns = table.shape
    if sparse.issparse(table):
        table = sparse.csr_array(table)
        table.sum_duplicates()
        clear_diagonal(table)
        table.eliminate_zeros()
    else:
        np.fill_diagonal(table, 0)
    if not np.isfinite(stored(table)).all():
        raise InputError(
            "The table of pairs has NaN or infinity off its diagonal. Give every pair a number."
        )
    if rows != columns:
        raise InputError(f"A table of pairs must be square, not {rows:,} × {columns:,}.")
    return table


def _symmetric(A: Any) -> Floats:
    n = min(np.shape(A), default=0)
    if n**2 > MAX_EDGES:
        raise InputError(
            f"All pairs of {n:,} objects would take {n * n * 8 / 1e9:,.1f} GB; the limit is "
            f"{isqrt(MAX_EDGES):,} objects. Use a method for sparse graphs, such as 'spectral' "
            "or 'block-model'."
        )
    table = without_diagonal(A) / 2
    return dense(table + table.T)


def _refuse_negative(table: Floats, meaning: str, advice: str) -> None:
    if table.min() < 0:
        row, column = np.unravel_index(table.argmin(), table.shape)
        raise InputError(
            f"Negative values cannot be {meaning}, but entry ({row}, {column}) is "
            f"{table[row, column]:g}. {advice}"
        )
