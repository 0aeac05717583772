"""ADDI-S: local search for one cluster in a table of shifted similarities."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.jit import kernel

# A step reads one row. No new search starts past both budgets, so time grows as the table does.
_STEPS_PER_OBJECT = 30
_MIN_CELLS = 50_000_000


class Optima(NamedTuple):
    """Distinct, best first."""

    members: Mask  # (optima, objects)
    intensities: Floats
    explained: Floats  # sums of squares, over ordered pairs


def local_optima(table: Floats, free: Mask, max_size: int, rng: np.random.Generator) -> Optima:
    """Search from each `free` object, or a sample, for clusters of 2 to `max_size` free objects."""
    n = len(table)
    # Objects with strong links tend to come first, as a small cluster can be the best one.
    priorities = _strengths(table, free) / rng.exponential(size=n)
    budget = max(_STEPS_PER_OBJECT * n, _MIN_CELLS // n)
    totals: dict[bytes, float] = {}
    for start in np.argsort(-priorities)[: np.count_nonzero(priorities)]:
        inside = np.zeros(n, dtype=np.bool_)
        total, steps = _climb(table, free, start, max_size, inside)
        totals.setdefault(inside.tobytes(), total)
        budget -= steps
        if budget < 0:
            break
    keys = sorted(totals, reverse=True)  # ties then do not depend on the draw
    members = np.frombuffer(b"".join(keys), dtype=np.bool_).reshape(-1, n)
    sizes = members.sum(axis=1)
    sums = np.array([totals[key] for key in keys])
    intensities = sums / (sizes * (sizes - 1))
    order = np.argsort(-sums * intensities, kind="stable")
    return Optima(members[order], intensities[order], (sums * intensities)[order])


@kernel
def _strengths(table: Floats, free: Mask) -> Floats:
    strengths = np.zeros(len(table))
    for i in range(len(table)):
        if free[i]:
            total = 0.0
            for j in range(len(table)):
                total += (max(table[i, j], 0.0) * free[j]) ** 2
            strengths[i] = total
    return strengths


@kernel
def _climb(table: Floats, free: Mask, start: int, max_size: int, inside: Mask) -> tuple[float, int]:
    """Fill `inside`; return the sum over its ordered pairs and the number of steps."""
    n = len(table)
    # Each object's sum of similarities to the members, in the array for its side.
    outsiders = np.empty(n)
    insiders = np.empty(n)
    for j in range(n):
        outsiders[j] = 0.0 if free[j] else -np.inf
        insiders[j] = np.inf
    total = 0.0
    size = 0
    steps = 0
    chosen = start
    while chosen >= 0:
        if inside[chosen]:
            sign = -1
            link = insiders[chosen]
            outsiders[chosen] = link
            insiders[chosen] = np.inf
        else:
            sign = 1
            link = outsiders[chosen]
            outsiders[chosen] = -np.inf
            insiders[chosen] = link
        inside[chosen] = not inside[chosen]
        total += 2 * sign * link
        size += sign
        steps += 1

        row = table[chosen]
        highest = -np.inf
        lowest = np.inf
        joiner = leaver = -1
        for j in range(n):
            outsiders[j] += sign * row[j]
            insiders[j] += sign * row[j]
        for j in range(n):
            if outsiders[j] > highest:
                highest = outsiders[j]
                joiner = j
            if insiders[j] < lowest:
                lowest = insiders[j]
                leaver = j

        chosen = -1
        best = _explained(total, size) * (1 + 1e-12)
        if size < max_size and _explained(total + 2 * highest, size + 1) > best:
            chosen = joiner
            best = _explained(total + 2 * highest, size + 1)
        if _explained(total - 2 * lowest, size - 1) > best:
            chosen = leaver
    return total, steps


@kernel
def _explained(total: float, size: int) -> float:
    return total**2 / (size * (size - 1)) if total > 0 and size > 1 else 0.0
