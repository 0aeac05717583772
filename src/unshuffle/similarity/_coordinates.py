"""From a table of similarities or distances to points that lie as far apart."""

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.extmath import randomized_svd

from unshuffle._core.arrays import Floats

_MOST_AXES = 500
_FEW_DIMENSIONS = 12


def principal_coordinates(table: Floats, *, distances: bool) -> Floats:
    """Classical scaling (Gower 1966) of a complete, symmetric table: samples × axes.

    A kernel, or a distance that is not Euclid's, bends a flat cloud into further axes, where its
    edges look like groups. So a kernel is undone if that leaves far fewer axes, and of a cloud in
    few dimensions the faint axes are left out.
    """
    squares = table**2 if distances else _squared_distances(table)
    lengths, axes = _spectrum(squares)
    if not distances and table.min() > 0:
        unbent = _squared_distances(np.log(table))
        flat_lengths, flat_axes = _spectrum(unbent)
        if (
            _breadth(flat_lengths) < 0.8 * _breadth(lengths)
            and flat_lengths.min() > -0.01 * flat_lengths[0]
        ):
            squares, lengths, axes = unbent, flat_lengths, flat_axes

    kept = lengths > 1e-9 * lengths[0]
    if (dimensions := _dimensions(squares)) < _FEW_DIMENSIONS:
        # An axis no longer than the most negative one fits only the error.
        clear = lengths > max(-2 * lengths.min(), 0.02 * lengths[0])
        kept &= clear | (np.arange(len(lengths)) < round(dimensions))
    points = (axes[:, kept] * np.sqrt(lengths[kept]))[:, :_MOST_AXES]
    return points * np.where((points**3).sum(axis=0) < 0, -1, 1)


def _squared_distances(products: Floats) -> Floats:
    return np.add.outer(np.diag(products), np.diag(products)) - 2 * products


def _spectrum(squares: Floats) -> tuple[Floats, Floats]:
    """Each axis's sum of squares, largest first and perhaps negative, and its direction."""
    gram = -0.5 * (squares - squares.mean(axis=0))
    gram -= gram.mean(axis=1, keepdims=True)
    if len(gram) <= 4 * _MOST_AXES:
        lengths, axes = eigh(gram)
    else:
        axes, sizes, rows = randomized_svd(gram, _MOST_AXES, n_iter=3, random_state=0)
        lengths = sizes * np.sign(np.sum(axes * rows.T, axis=0))
    order = np.argsort(-lengths)
    return lengths[order], axes[:, order]


def _breadth(lengths: Floats) -> float:
    """Over how many axes the variance is spread, in effect."""
    return float(np.sum(np.abs(lengths)) ** 2 / (np.sum(lengths**2) + 1e-300))


def _dimensions(squares: Floats) -> float:
    """From how fast the distance to the nearest samples grows (Levina and Bickel 2004)."""
    rows = squares[:: 1 + len(squares) // 1000]
    near = np.sort(np.where(rows > 0, rows, np.nan), axis=1)[:, : min(5, len(squares) // 2)]
    growth = np.log(near[:, -1:] / near[:, :-1]) / 2
    growth = growth[np.isfinite(growth)]
    return 1 / growth.mean() if growth.any() else np.inf
