"""Taking noise out of the leading components, where few features carry them.

A small group is marked by a fraction of the features, but a principal component sums the noise
of them all. Rotating the loadings until each is carried by few features, and muting the rest,
lets a group show that is otherwise just too faint. Only the covariance of the features is used,
so on Gaussian data the scores stay exactly as random as they were.
"""

import numpy as np

from unshuffle._core.arrays import Floats

_MOST_COMPONENTS = 6
_MUTED_BELOW = 2.5  # robust standard deviations of a loading


def sharpened(scores: Floats, X: Floats) -> Floats:
    """Return the principal `scores` of X with the same lengths and cleaner leading directions."""
    count = min(scores.shape[1], max(2, len(X) // 6), _MOST_COMPONENTS)
    lengths = np.linalg.norm(scores, axis=0)
    leading = scores[:, :count] / lengths[:count]
    loadings = _varimax(X.T @ leading / lengths[:count])
    for _ in range(3):
        sizes = np.abs(loadings)
        noise = np.median(sizes, axis=0) / 0.6745 + 1e-6 * sizes.max()
        axes = X @ (loadings * (sizes**2 / (sizes**2 + (_MUTED_BELOW * noise) ** 2)) ** 2)
        axes = _nearest_orthonormal(axes / np.linalg.norm(axes, axis=0))
        loadings = X.T @ axes
    turned_back = axes @ _nearest_orthonormal(axes.T @ leading)
    basis, triangle = np.linalg.qr(np.column_stack([turned_back, scores[:, count:]]))
    return basis * np.copysign(lengths, np.diag(triangle))


def _varimax(loadings: Floats) -> Floats:
    """Kaiser's (1958) rotation, after which each column has few large entries."""
    rotated = loadings
    for _ in range(30):
        squares = rotated**2
        gradient = loadings.T @ (rotated * (squares - squares.mean(axis=0)))
        rotated = loadings @ _nearest_orthonormal(gradient)
    return rotated


def _nearest_orthonormal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right
