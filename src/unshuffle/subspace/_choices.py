"""What every method decides alike: how many eigenvalues, which atoms, how to connect the graph."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.limits import MAX_K
from unshuffle._core.seeds import stream

_MOST_ATOMS = 3000
_MOST_FEATURES = 512  # up to which leverages are computed
_WEAK_EDGE = 1e-3  # of the strongest edge


def spectrum_size(k: int | None, n: int) -> int:
    return 1 + (k or min(MAX_K, max(n // 4, 4)))


def choose_atoms(rows: Floats, k: int | None, seed: int) -> Ints:
    """At random, favouring rows in rare directions, so that a small cluster has its share."""
    most = int(np.clip(100 * int(k or 0), _MOST_ATOMS, 2 * _MOST_ATOMS))
    n, p = rows.shape
    if n <= most:
        return np.arange(n)
    chances = np.ones(n)
    if p <= _MOST_FEATURES:
        inverse = np.linalg.inv(rows.T @ rows + 0.1 * n / p * np.eye(p, dtype=np.float32))
        leverages = np.einsum("ij,ij->i", rows @ inverse, rows)
        chances += (leverages / leverages.mean()) ** 2
    return np.sort((stream(seed, "atoms").exponential(size=n) / chances).argsort()[:most])


def connected(graph: Sparse, k: int | None, ridge: Callable[[], Sparse]) -> Sparse:
    """Sparse coefficients can disconnect a subspace. Weak edges from `ridge` then join it."""
    count, parts = connected_components(graph, directed=False)
    if count == 1 or (count <= (k or count) and np.bincount(parts).min() > 2):
        return graph
    edges = abs(ridge())
    edges *= _WEAK_EDGE * (graph.max() or 1) / (edges.max() or 1)
    return graph + edges + edges.T
