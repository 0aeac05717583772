"""The search for a direction along which the samples fall apart into two sets with a gap.

The search runs on whitened components, so a small group stands out even beside stronger sources
of smooth variation. A gap is the distance between the two means over the sum of the two standard
deviations. That is √3 wherever a uniform gradient is cut, and less for a bell or a long tail.
"""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_STARTS = 16
_MAX_PASSES = 12


class Gaps(NamedTuple):
    widths: Floats  # (sets, dimensions); 0 where no split was found
    sides: Floats  # (sets, dimensions, samples); the two sets have means -1 and 1


def widest_gaps(bases: Floats, dimensions: Ints, smallest: int) -> Gaps:
    """Search the first columns of each centred orthonormal basis (sets, samples, columns).

    Two-means is started from the neighbourhoods of outlying samples. Both sides of a split must
    hold `smallest` samples.
    """
    count, n, _ = bases.shape
    widths = np.zeros((count, len(dimensions)))
    sides = np.zeros((count, len(dimensions), n))
    axes = np.ascontiguousarray(bases.transpose(0, 2, 1))
    first_size = max(smallest, n // 10)
    for column, dimension in enumerate(dimensions):
        leading = bases[:, :, :dimension]
        outlying = np.argsort(-np.einsum("bij,bij->bi", leading, leading), axis=1)
        starts = outlying[:, : n // 2 : max(1, n // (2 * _STARTS)), None]
        likeness = np.take_along_axis(leading, starts, axis=1) @ axes[:, :dimension]
        bar = np.partition(likeness, n - first_size, axis=2)[:, :, n - first_size, None]
        best_widths = np.zeros(count)
        best_sides = np.zeros((count, n))
        members = (likeness >= bar).astype(np.float64)
        _two_means(axes, int(dimension), members, smallest, np.empty(n), best_widths, best_sides)
        widths[:, column] = best_widths
        sides[:, column] = best_sides
    return Gaps(widths, sides)


@kernel
def _two_means(
    axes: Floats,
    dimension: int,
    members: Floats,
    smallest: int,
    along: Floats,
    widths: Floats,
    sides: Floats,
) -> None:
    n = len(along)
    for index in range(len(axes)):
        for start in range(members.shape[1]):
            inside = members[index, start]
            size = mean_in = mean_out = middle = 0.0
            for step in range(_MAX_PASSES):
                size = mass = 0.0
                for i in range(n):
                    along[i] = 0.0
                    size += inside[i]
                if size == 0 or size == n:
                    break
                for v in range(dimension):
                    weight = 0.0
                    for i in range(n):
                        weight += axes[index, v, i] * inside[i]
                    for i in range(n):
                        along[i] += weight * axes[index, v, i]
                    mass += weight * weight
                mean_in, mean_out = mass / size, -mass / (n - size)
                middle = (mean_in + mean_out) / 2
                moved = 0.0
                if step == _MAX_PASSES - 1:
                    break
                for i in range(n):
                    now = 1.0 if along[i] > middle else 0.0
                    moved += (now - inside[i]) * (now - inside[i])
                    inside[i] = now
                if moved == 0:
                    break
            if size < smallest or n - size < smallest:
                continue

            squares_in = squares_out = 0.0
            for i in range(n):
                squares_in += inside[i] * (along[i] - mean_in) * (along[i] - mean_in)
                squares_out += (1 - inside[i]) * (along[i] - mean_out) * (along[i] - mean_out)
            sd_in = np.sqrt(squares_in / (size - 1))
            sd_out = np.sqrt(squares_out / (n - size - 1))
            # A few samples can be tight by chance, so the smaller side is never the tighter one.
            if 2 * size < n and sd_in < sd_out:
                sd_in = sd_out
            elif 2 * size > n and sd_out < sd_in:
                sd_out = sd_in
            width = (mean_in - mean_out) / (sd_in + sd_out + 1e-9)
            if width > widths[index]:
                widths[index] = width
                for i in range(n):
                    sides[index, i] = (along[i] - middle) / (mean_in - middle)
