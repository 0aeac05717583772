"""Exact non-negative least squares for many right-hand sides that share one Gram matrix."""

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.jit import kernel


def nnls(gram: Floats, products: Floats, guess: Floats | None = None) -> Floats:
    """For each row b of `products`, the x ≥ 0 that minimises x·gram·x − 2 b·x.

    Where the zeros of `guess` are right, one solve is enough.
    """
    lengths = np.sqrt(np.maximum(np.diag(gram), 1e-24 * np.max(gram) + 1e-300), dtype=float)
    # A tiny ridge keeps equal components solvable.
    scaled = gram / np.outer(lengths, lengths) + 1e-11 * np.eye(len(gram))
    solutions = np.ascontiguousarray(products / lengths, float)
    passive = np.ascontiguousarray(solutions > 0 if guess is None else guess > 1e-11)
    _pivot(scaled, solutions, passive, np.empty_like(scaled), np.empty((2, len(gram))))
    return solutions / lengths


@kernel
def _pivot(gram: Floats, rows: Floats, passive: Mask, lower: Floats, scratch: Floats) -> None:
    """Block principal pivoting (Kim and Park 2011). Each row turns from b into x."""
    k = len(gram)
    x = scratch[0]
    infeasible = scratch[1]
    for row in range(len(rows)):
        fewest = k + 1
        full_exchanges = 3
        size = 0.0
        for a in range(k):
            size += abs(rows[row, a])
        for _ in range(20 * k + 20):
            # Cholesky solve on the passive (non-zero) set; the others are rows of the identity.
            for a in range(k):
                value = rows[row, a] if passive[row, a] else 0.0
                for b in range(a + 1):
                    entry = gram[a, b] if passive[row, a] and passive[row, b] else 1.0 * (a == b)
                    for c in range(b):
                        entry -= lower[a, c] * lower[b, c]
                    if b < a:
                        lower[a, b] = entry * lower[b, b]
                        value -= lower[a, b] * x[b]
                    else:
                        lower[a, a] = 1 / np.sqrt(entry if entry > 1e-13 else 1e-13)
                x[a] = value * lower[a, a]
            for a in range(k - 1, -1, -1):
                for b in range(a + 1, k):
                    x[a] -= lower[b, a] * x[b]
                x[a] *= lower[a, a]

            count = 0
            last = 0
            for a in range(k):
                gradient = -rows[row, a]
                for b in range(k):
                    gradient += gram[a, b] * x[b]
                infeasible[a] = (x[a] if passive[row, a] else gradient) < -1e-12 * size
                if infeasible[a]:
                    count += 1
                    last = a
            if count == 0:
                break
            full_exchanges = 3 if count < fewest else full_exchanges - 1
            fewest = count if count < fewest else fewest
            for a in range(k):  # swapping only the last is slow, but cannot cycle
                if infeasible[a] and (full_exchanges >= 0 or a == last):
                    passive[row, a] = not passive[row, a]
        for a in range(k):
            rows[row, a] = x[a] if x[a] > 0 else 0.0
