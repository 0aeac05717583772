"""The steps of `bayesian-nmf` taken as CoGAPS takes them: each walks a row of the data.

The steps and their random numbers are the package's own, so all give one chain. The walk is
vectorised, a step that can change nothing is skipped, and a refused step writes nothing.
"""

import numpy as np

from unshuffle._core.jit import kernel
from unshuffle.nmf._atomic import step


def across_rows(masses, other, cells, steps):
    """Each step is in another row than the last, as in CoGAPS and in the package."""
    walk(len(cells.precision), masses, other, *cells, *steps)


def row_by_row(masses, other, cells, steps):
    """A row takes all its steps while it is in the cache, which CoGAPS cannot arrange."""
    walk(1, masses, other, *cells, *steps)


@kernel
def walk(
    block, masses, other, precision, weighted, free, odds, partners, normals, exponentials, rate
):
    k, length = other.shape
    residuals = np.empty((block, length))  # times the precision
    for first in range(0, len(precision), block):
        for at in range(block):
            row = first + at
            residuals[at] = 0
            for a in range(k):
                for j in range(length):
                    residuals[at, j] += masses[a, row] * other[a, j]
            for j in range(length):
                residuals[at, j] = weighted[row, j] - precision[row, j] * residuals[at, j]
        for turn in range(len(partners)):
            for a in range(k):
                b = partners[turn, a]
                for at in range(block):
                    row = first + at
                    if turn % 2 and free[a, row] == 0:
                        continue
                    aa = ab = bb = slope_a = slope_b = 0.0
                    for j in range(length):
                        scaled = precision[row, j] * other[a, j]
                        aa += scaled * other[a, j]
                        ab += scaled * other[b, j]
                        bb += precision[row, j] * other[b, j] * other[b, j]
                        slope_a += residuals[at, j] * other[a, j]
                        slope_b += residuals[at, j] * other[b, j]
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
                            residuals[at, j] -= precision[row, j] * moved
