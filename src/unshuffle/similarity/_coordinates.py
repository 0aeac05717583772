"""From a table of similarities or distances to points that lie as far apart."""

import numpy as np
from scipy.linalg import eigh

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import leading_svd

_MAX_AXES = 500
_FEW_DIMENSIONS = 12


def principal_coordinates(table: Floats, *, distances: bool) -> Floats:
    """Classical scaling (Gower 1966) of a complete, symmetric table: samples × axes.

    A kernel, or a non-Euclidean distance, curves flat data into further axes, where the extremes
    look like groups. So a kernel is undone by its logarithm if that leaves far fewer axes, and the
    minor axes are left out if the intrinsic dimension is low.
    """
    squares = table**2 if distances else _squared_distances(table)
    eigenvalues, axes = _spectrum(squares)
    if not distances and table.min() > 0:
        log_squares = _squared_distances(np.log(table))
        log_eigenvalues, log_axes = _spectrum(log_squares)
        if (
            _effective_rank(log_eigenvalues) < 0.8 * _effective_rank(eigenvalues)
            and log_eigenvalues.min() > -0.01 * log_eigenvalues[0]
        ):
            squares = log_squares
            eigenvalues = log_eigenvalues
            axes = log_axes

    kept = eigenvalues > 1e-9 * eigenvalues[0]
    dimensions = _intrinsic_dimension(squares)
    if dimensions < _FEW_DIMENSIONS:
        # An axis no longer than the most negative one fits only the error.
        clear = eigenvalues > max(-2 * eigenvalues.min(), 0.02 * eigenvalues[0])
        kept &= clear | (np.arange(len(eigenvalues)) < round(dimensions))
    points = (axes[:, kept] * np.sqrt(eigenvalues[kept]))[:, :_MAX_AXES]
    return points * np.where((points**3).sum(axis=0) < 0, -1, 1)


def _squared_distances(products: Floats) -> Floats:
    return np.add.outer(np.diag(products), np.diag(products)) - 2 * products


def _spectrum(squares: Floats) -> tuple[Floats, Floats]:
    """Each axis's sum of squares, largest first and perhaps negative, and its direction."""
    gram = -0.5 * (squares - squares.mean(axis=0))
    gram -= gram.mean(axis=1, keepdims=True)
    if len(gram) <= 4 * _MAX_AXES:
        eigenvalues, axes = eigh(gram)
    else:
        axes, sizes, rows = leading_svd(gram, _MAX_AXES)
        eigenvalues = sizes * np.sign(np.sum(axes * rows.T, axis=0))
    order = np.argsort(-eigenvalues)
    return eigenvalues[order], axes[:, order]


def _effective_rank(eigenvalues: Floats) -> float:
    """The participation ratio: over how many axes the variance is spread."""
    return float(np.sum(np.abs(eigenvalues)) ** 2 / (np.sum(eigenvalues**2) + 1e-300))


def _intrinsic_dimension(squares: Floats) -> float:
    """The intrinsic dimension, from nearest-neighbour distances (Levina and Bickel 2004)."""
    rows = squares[:: 1 + len(squares) // 1000]
    near = np.sort(np.where(rows > 0, rows, np.nan), axis=1)[:, : min(5, len(squares) // 2)]
    growth = np.log(near[:, -1:] / near[:, :-1]) / 2
    growth = growth[np.isfinite(growth)]
    return 1 / growth.mean() if growth.any() else np.inf
