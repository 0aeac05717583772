"""The steps of `bayesian-nmf` taken as CoGAPS takes them: each walks a row of the data.

The steps and their random numbers are the package's own, so both give one chain. The walk is
vectorised, a row takes all its steps while it is in the cache, a step that can change nothing is
skipped, and a refused step writes nothing.
"""

import numpy as np

from unshuffle._core.jit import kernel
from unshuffle.nmf._atomic import step


class RowWalk:
    """A `move` for `chain`. It keeps each side's data with the rows contiguous."""

    def __init__(self):
        self.rows = {}

    def __call__(self, masses, other, cells, steps):
        if id(cells) not in self.rows:
            self.rows[id(cells)] = [np.ascontiguousarray(each.T) for each in cells]
        precision, weighted = self.rows[id(cells)]
        walk(masses, other, precision, weighted, *steps)


@kernel
def walk(masses, other, precision, weighted, free, odds, partners, normals, exponentials, rate):
    k, length = other.shape
    residual = np.empty(length)  # times the precision
    for row in range(len(precision)):
        residual[:] = 0
        for a in range(k):
            for j in range(length):
                residual[j] += masses[a, row] * other[a, j]
        for j in range(length):
            residual[j] = weighted[row, j] - precision[row, j] * residual[j]
        for turn in range(len(partners)):
            for a in range(k):
                if turn % 2 and free[a, row] == 0:
                    continue
                b = partners[turn, a]
                aa = ab = bb = slope_a = slope_b = 0.0
                for j in range(length):
                    scaled = precision[row, j] * other[a, j]
                    aa += scaled * other[a, j]
                    ab += scaled * other[b, j]
                    bb += precision[row, j] * other[b, j] * other[b, j]
                    slope_a += residual[j] * other[a, j]
                    slope_b += residual[j] * other[b, j]
                change, partner_change = step(
                    turn % 2 == 0,
                    (free[a, row], free[b, row]),
                    (slope_a, slope_b),
                    (aa, ab, bb),
                    (odds[a, row], rate),
                    (normals[turn, a, row], exponentials[turn, a, row]),
                )
                if change != 0:
                    free[a, row] += change
                    free[b, row] += partner_change
                    for j in range(length):
                        moved = change * other[a, j] + partner_change * other[b, j]
                        residual[j] -= precision[row, j] * moved
