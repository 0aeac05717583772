"""Cleaner leading components, from muting the features that do not carry them."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.search import thresholds


def sharpened(scores: Floats, X: Floats) -> Floats:
    """Return the principal `scores` of X with the same lengths and cleaner leading directions.

    A faint group differs in a few features. The rest only add noise to its component.
    """
    count = min(scores.shape[1], int(np.clip(len(X) // 6, 2, 6)))
    lengths = np.linalg.norm(scores, axis=0)
    leading = scores[:, :count] / lengths[:count]
    loadings = _varimax(_times(X.T, leading) / lengths[:count])
    for _ in range(3):
        sizes = np.abs(loadings)
        noise = np.median(sizes, axis=0) / 0.6745 + 1e-6 * sizes.max()
        kept = (sizes**2 / (sizes**2 + (thresholds.MUTED_LOADING * noise) ** 2)) ** 2
        axes = _times(X, loadings * kept)
        axes = _nearest_orthonormal(axes / np.linalg.norm(axes, axis=0))
        loadings = _times(X.T, axes)
    turned_back = axes @ _nearest_orthonormal(axes.T @ leading)
    basis, triangle = np.linalg.qr(np.column_stack([turned_back, scores[:, count:]]))
    return basis * np.copysign(lengths, np.diag(triangle))


def _times(X: Floats, few: Floats) -> Floats:
    """In the precision of X, which would otherwise be copied."""
    return (few.T.astype(X.dtype) @ X.T).T.astype(np.float64)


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
