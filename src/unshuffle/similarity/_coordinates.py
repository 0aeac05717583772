"""From a table of similarities or distances to points that lie as far apart."""

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.extmath import randomized_svd

from unshuffle._core.arrays import Floats

_MOST_AXES = 500


def principal_coordinates(table: Floats, *, distances: bool) -> Floats:
    """Classical scaling (Gower 1966) of a complete, symmetric table: samples × axes.

    Axes no longer than the most negative one are left out, since they fit only the error.
    """
    n = len(table)
    gram = -0.5 * table**2 if distances else table.copy()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    if n <= 4 * _MOST_AXES:
        lengths, axes = eigh(gram)
    else:
        axes, sizes, rows = randomized_svd(gram, _MOST_AXES, n_iter=3, random_state=0)
        lengths = sizes * np.sign(np.sum(axes * rows.T, axis=0))
    order = np.argsort(-lengths)[:_MOST_AXES]
    floor = max(1e-9 * lengths.max(), min(-lengths.min(), lengths[order[min(2, n - 1)]] / 2), 0)
    order = order[lengths[order] > floor]
    points = axes[:, order] * np.sqrt(lengths[order])
    return points * np.where((points**3).sum(axis=0) < 0, -1, 1)
