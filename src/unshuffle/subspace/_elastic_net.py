"""Elastic-net coefficients by coordinate descent on a growing working set (You et al. 2016)."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

L1_SHARE = 0.9
MOST_ACTIVE = 100
_ADDED = 10  # atoms that violate the optimality conditions, in a round
_MOST_ROUNDS = 30
_MOST_SWEEPS = 200


@kernel
def elastic_net(
    gram: Floats,
    products: Floats,
    own: Ints,
    alpha: float,
    tolerance: float,
    indices: Ints,
    values: Floats,
) -> None:
    """Minimise 0.9 |c|₁ + 0.05 |c|² + w/2 |x - c·atoms|² for each row of `products`.

    w is `alpha` times the least at which c is not zero. The atom `own[row]` is never used.
    """
    size = len(gram)
    correlations = np.empty(size, gram.dtype)
    subgram = np.empty((MOST_ACTIVE, MOST_ACTIVE))
    active = np.empty(MOST_ACTIVE, np.int64)
    weights = np.empty(MOST_ACTIVE)
    active_correlations = np.empty(MOST_ACTIVE)
    violations = np.empty(MOST_ACTIVE)
    for row in range(len(products)):
        count = 0
        l1_penalty = 0.0
        for round_ in range(_MOST_ROUNDS):
            for atom in range(size):
                correlations[atom] = products[row, atom]
            for place in range(count):
                weight = np.float32(weights[place])
                other = active[place]
                for atom in range(size):
                    correlations[atom] -= weight * gram[other, atom]
            for place in range(count):
                active_correlations[place] = correlations[active[place]]
                correlations[active[place]] = 0
            if own[row] >= 0:
                correlations[own[row]] = 0
            if round_ == 0:
                for atom in range(size):
                    l1_penalty = max(l1_penalty, abs(correlations[atom]) / alpha)
            # The worst violators, by insertion.
            known = count
            most = min(count + _ADDED, MOST_ACTIVE)
            least = l1_penalty * (1 + tolerance)
            for atom in range(size if known < most else 0):
                excess = abs(correlations[atom])
                if excess > least:
                    count = min(count + 1, most)
                    place = count - 1
                    while place > known and violations[place - 1] < excess:
                        active[place] = active[place - 1]
                        violations[place] = violations[place - 1]
                        place -= 1
                    active[place] = atom
                    violations[place] = excess
                    if count == most:
                        least = violations[most - 1]
            if count == known:
                break
            for place in range(count):
                if place >= known:
                    weights[place] = 0
                    active_correlations[place] = correlations[active[place]]
                for other in range(count):
                    subgram[place, other] = gram[active[place], active[other]]
            ridge = l1_penalty * (1 - L1_SHARE) / L1_SHARE
            for _ in range(_MOST_SWEEPS):
                change = 0.0
                for place in range(count):
                    partial = active_correlations[place] + weights[place] * subgram[place, place]
                    shrunk = partial - min(max(partial, -l1_penalty), l1_penalty)
                    new = shrunk / (subgram[place, place] + ridge)
                    step = new - weights[place]
                    if step != 0:
                        weights[place] = new
                        change = max(change, abs(step))
                        for other in range(count):
                            active_correlations[other] -= step * subgram[place, other]
                if change <= tolerance * l1_penalty:
                    break
            kept = 0
            for place in range(count):
                active[kept] = active[place]
                weights[kept] = weights[place]
                kept += weights[place] != 0
            count = kept
        for place in range(count):
            indices[row, place] = active[place]
            values[row, place] = weights[place]
