"""Kernels for sums of |y − c|^p. Data come as features × samples, so that the loops vectorise."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_TOLERANCE = 1e-9
_MAX_STEPS = 200


@kernel
def _slopes(values: Floats, centre: float, p: float, out: Floats) -> None:
    """|value − centre|^(p − 1). The usual exponents need no call to pow."""
    if p == 1.5:
        for i in range(len(values)):
            out[i] = np.sqrt(abs(values[i] - centre))
    elif p == 2:
        for i in range(len(values)):
            out[i] = abs(values[i] - centre)
    else:
        for i in range(len(values)):
            out[i] = abs(values[i] - centre) ** (p - 1)


@kernel
def weighted_distances(columns: Floats, centre: Floats, rates: Floats, p: float) -> Floats:
    """Σ rate × |y − centre|^p for each sample."""
    n = columns.shape[1]
    totals = np.zeros(n)
    slopes = np.empty(n)
    for v in range(len(columns)):
        values = columns[v]
        middle = centre[v]
        rate = rates[v]
        _slopes(values, middle, p, slopes)
        for i in range(n):
            totals[i] += rate * slopes[i] * abs(values[i] - middle)
    return totals


@kernel
def _minimise(values: Floats, centre: float, p: float, slopes: Floats) -> tuple[float, float]:
    """The c of least Σ|value − c|^p, and that sum: Newton's steps, or bisection where they lag."""
    low = high = values[0]
    for value in values:
        low = min(low, value)
        high = max(high, value)
    if len(values) <= 2:
        centre = (low + high) / 2
    centre = min(max(centre, low), high)
    precision = _TOLERANCE * (high - low)
    previous = np.inf
    total = 0.0
    for _ in range(_MAX_STEPS):
        _slopes(values, centre, p, slopes)
        gradient = mass = curvature = total = 0.0
        for i in range(len(values)):
            gap = centre - values[i]
            gradient += np.copysign(slopes[i], gap)
            mass += slopes[i]
            curvature += slopes[i] / (abs(gap) + 1e-300)
            total += slopes[i] * abs(gap)
        if abs(gradient) <= _TOLERANCE * mass or high - low <= precision:
            break
        if gradient > 0:
            high = centre
        else:
            low = centre
        centre -= gradient / ((p - 1) * curvature)
        if not low < centre < high or abs(gradient) > previous / 2:
            centre = (low + high) / 2
        previous = abs(gradient)
    return centre, total


@kernel
def recentre(columns: Floats, members: Ints, centre: Floats, p: float) -> Floats:
    """Move `centre` to the members' Minkowski centre; return each feature's Σ|y − c|^p."""
    values = np.empty(len(members))
    slopes = np.empty(len(members))
    dispersions = np.empty(len(columns))
    for v in range(len(columns)):
        for i in range(len(members)):
            values[i] = columns[v, members[i]]
        centre[v], dispersions[v] = _minimise(values, centre[v], p, slopes)
    return dispersions
