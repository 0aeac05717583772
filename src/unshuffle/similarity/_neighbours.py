"""Exact nearest neighbours, without holding all pairs at once."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._runtime.parallel import in_blocks

_BLOCK = 512


class Neighbours(NamedTuple):
    """Both of shape (samples, count), nearest first. No sample is its own neighbour."""

    indices: Ints
    distances: Floats


def nearest_neighbours(X: Floats, count: int, n_jobs: int | None = None) -> Neighbours:
    """Find the `count` nearest rows to each row of X, which should be roughly centred."""
    # scikit-learn's brute force breaks ties differently, and is slower on small or wide data.
    norms = np.einsum("ij,ij->i", X, X)

    def search(rows: slice) -> tuple[Ints, Floats]:
        squares = X[rows] @ X.T
        squares *= -2
        squares += norms
        squares += norms[rows, None]
        np.fill_diagonal(squares[:, rows], np.inf)
        near = np.argpartition(squares, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(squares, near, axis=1).argsort(axis=1)
        near = np.take_along_axis(near, order, axis=1)
        return near, np.sqrt(np.maximum(np.take_along_axis(squares, near, axis=1), 0))

    indices, distances = zip(*in_blocks(search, len(X), _BLOCK, n_jobs), strict=True)
    return Neighbours(np.vstack(indices), np.vstack(distances))


def nearest_among(X: Floats, among: Floats, count: int, n_jobs: int | None = None) -> Ints:
    """For each row of X, the `count` nearest rows of `among`, the nearest first."""
    halves = np.einsum("ij,ij->i", among, among) / 2

    def search(rows: slice) -> Ints:
        fits = X[rows] @ among.T
        fits -= halves
        near = np.empty((len(fits), count), np.intp)
        for best in near.T:  # for a few neighbours, this is faster than partitioning
            best[:] = fits.argmax(axis=1)
            fits[np.arange(len(fits)), best] = -np.inf
        return near

    return np.vstack(in_blocks(search, len(X), _BLOCK, n_jobs))
