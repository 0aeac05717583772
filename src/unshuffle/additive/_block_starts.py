"""First partitions for a block model."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import qr, svd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.additive._block_moves import Network
from unshuffle.spectral import Embedding, round_embedding

_SPARE_VECTORS = 2
# In a sparse graph the blocks stand little above the noise, and a round is cheap.
_SPARSE_ROUNDS = 40
_DENSE_ROUNDS = 8


def random_start(n: int, k: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(n) % k


def spectral_starts(network: Network, k: int, rng: np.random.Generator) -> list[Ints]:
    """Group the leading singular vectors of the shifted table.

    A Laplacian's lowest eigenvectors show only groups that link within. Singular vectors also
    show those that link to each other, and in which direction.
    """
    n = network.table.shape[0]
    points = _singular_points(network, min(k + _SPARE_VECTORS, n), rng)
    axes, sizes, _ = svd(points - points.mean(axis=0), full_matrices=False)
    vectors = np.column_stack([np.full(n, n**-0.5), axes[:, : k - 1]])
    spreads = np.append(1, sizes[: k - 1] / (sizes[0] or 1)).clip(min=1e-6)
    return [
        round_embedding(Embedding(np.zeros(k), vectors, np.ones(n)), "directions"),
        round_embedding(Embedding(np.zeros(k), vectors * spreads, np.ones(n)), "kmeans"),
    ]


def _singular_points(network: Network, count: int, rng: np.random.Generator) -> Floats:
    """Left and right vectors side by side, times their values, by subspace iteration."""
    table, transposed, level = network
    senders = _degree_scaling(table)
    receivers = _degree_scaling(transposed)

    def times(matrix: Any, before: Floats, after: Floats, vectors: Floats) -> Floats:
        scaled = np.multiply(vectors, before, order="C")
        return after * (matrix @ scaled - level * (scaled.sum(axis=0) - scaled))

    right: Floats = rng.normal(size=(table.shape[0], count))
    for _ in range(_SPARSE_ROUNDS if sparse.issparse(table) else _DENSE_ROUNDS):
        left = times(table, receivers, senders, right)
        right = qr(times(transposed, senders, receivers, left), mode="economic")[0]
    left, values, rotation = svd(times(table, receivers, senders, right), full_matrices=False)
    return np.hstack([left * values, right @ rotation.T * values])


def _degree_scaling(table: Any) -> Floats:
    """Without it the leading vectors of a sparse graph sit on its hubs (Qin and Rohe 2013)."""
    if not sparse.issparse(table):
        return np.ones((len(table), 1))
    degrees = abs(table).sum(axis=1)
    return (1 + degrees[:, None] / (degrees.mean() or 1)) ** -0.5
