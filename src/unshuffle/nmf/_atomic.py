"""A Markov chain over two factors with the atomic prior of Sibisi and Skilling (1997).

Each entry of a factor is the mass of its atoms. Their number is Poisson, and each one's mass is
exponential. Given that number and the total, the masses are a uniform partition of the total, so
only those two are stored. An update frees at most one atom of each entry, and then takes
Metropolis steps with the free atoms alone. Every step leaves the posterior as it is.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._runtime.context import current_context

# Over all entries in an update: births and deaths, then new masses, in turn. On logged expression,
# whose patterns look alike, fewer leave more Monte Carlo error for the same time.
_PASSES = 16
_FREED = 0.8  # the chance that an entry with atoms frees one, and not a place for another
_MOST_PRECISE = 1e14  # for values of about 1, whose rounding would exceed a smaller sigma
_COLLINEAR = 1e-9  # an atom moves alone if a partner would leave less of its precision than this


class Prior(NamedTuple):
    alpha: float  # the expected number of atoms in an entry
    rate: float  # of an atom's mass


class Atoms(NamedTuple):
    """One factor, as components × rows."""

    masses: Floats
    counts: Floats


class Cells(NamedTuple):
    """The data, with a row for each row of one factor."""

    precision: Floats  # 1 / sigma², and 0 for a missing cell
    weighted: Floats  # the values times their precision

    @classmethod
    def of(cls, values: Floats, precision: Floats) -> Self:
        """Stored in single precision, since reading them is the cost. Sums are in double."""
        precision = np.minimum(precision, _MOST_PRECISE)
        return cls(*(each.astype(np.float32, "C") for each in (precision, precision * values)))


class Steps(NamedTuple):
    """All that the steps of one update take, apart from the data."""

    free: Floats  # components × rows: the mass of the free atom, or 0. The steps change it
    odds: Floats  # likewise: the prior density of a free atom of no mass, over that of none
    partners: Ints  # passes × components
    normals: Floats  # passes × components × rows
    exponentials: Floats
    rate: float


Sweep = Callable[[Floats, Floats, Cells, Steps], None]
Moments = tuple[Floats, Floats, Floats, Floats]  # mean and deviation of patterns, then amplitudes


def sweep(masses: Floats, other: Floats, cells: Cells, steps: Steps) -> None:
    """Take the steps for one factor while the `other` is fixed.

    A row's likelihood depends on the data only through a Gram matrix and one vector. Two matrix
    products give these for all rows, after which a step costs O(k).
    """
    first, second = np.nonzero(np.tri(len(other), dtype=bool))
    places = np.empty((len(other), len(other)), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    grams = _dots(other[first] * other[second], cells.precision)
    _sweep(masses, grams, places, _dots(other, cells.weighted), *steps)


def chain(
    cells: Cells, k: int, prior: Prior, n_draws: int, rng: np.random.Generator, move: Sweep = sweep
) -> Moments:
    """Discard `n_draws` iterations, and average as many more. `cells` is samples × features."""
    n, p = cells.precision.shape
    by_feature = Cells(*(np.ascontiguousarray(each.T) for each in cells))
    level = math.sqrt(cells.weighted.sum() / cells.precision.sum() / k)
    patterns, amplitudes = (
        Atoms(rng.exponential(level, (k, rows)), np.ones((k, rows))) for rows in (n, p)
    )
    sums = np.zeros((2, k, n + p))
    context = current_context()
    for iteration in range(-n_draws, n_draws):
        context.check()
        update(amplitudes, patterns.masses, by_feature, prior, rng, move)
        update(patterns, amplitudes.masses, cells, prior, rng, move)
        rescale(amplitudes, patterns, prior.rate, rng)
        if iteration >= 0:
            peaks = patterns.masses.max(axis=1, keepdims=True)
            scaled = patterns.masses / np.where(peaks, peaks, 1)
            draw = np.hstack([scaled, amplitudes.masses * peaks])
            sums[0] += draw
            sums[1] += draw * draw
    means, squares = sums / n_draws
    deviations = np.sqrt(np.maximum(squares - means * means, 0))
    return means[:, :n], deviations[:, :n], means[:, n:], deviations[:, n:]


def update(
    atoms: Atoms,
    other: Floats,
    cells: Cells,
    prior: Prior,
    rng: np.random.Generator,
    move: Sweep = sweep,
) -> None:
    """Move the atoms of one factor."""
    masses, counts = atoms
    k = len(masses)
    chances, shares = rng.random((2, *masses.shape), np.float32)
    is_freed = (chances < _FREED) & (counts > 0)
    others = counts - is_freed
    with np.errstate(divide="ignore"):  # a lone atom has all the mass
        free = masses * is_freed * (1 - np.exp(np.log(shares) / others))
    odds = prior.alpha * prior.rate * _FREED / ((others + 1) * (1 - _FREED * (others > 0)))
    fixed = masses - free
    partners = rng.integers(k, size=(_PASSES, k))
    draws = _draws(masses.shape, rng)
    move(masses, other, cells, Steps(free, odds, partners, *draws, prior.rate))
    np.add(fixed, free, out=masses)
    np.add(others, free > 0, out=counts)


def _draws(shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Normal and exponential numbers for all passes.

    Box and Muller's formula vectorises, and so takes a third of the time of NumPy's own normals.
    """
    bits = rng.bit_generator.random_raw((2, _PASSES // 2, *shape)).view(np.uint32)
    uniforms = bits.reshape(4, _PASSES // 2, *shape).astype(np.float32)
    uniforms += 0.5
    uniforms *= 2.0**-32
    logs = np.log(uniforms[:3], out=uniforms[:3])
    radii, angles = np.sqrt(-2 * logs[2]), 2 * math.pi * uniforms[3]
    normals = np.stack([np.cos(angles), np.sin(angles)])
    normals *= radii
    return normals.reshape(_PASSES, *shape), -logs[:2].reshape(_PASSES, *shape)


def rescale(first: Atoms, second: Atoms, rate: float, rng: np.random.Generator) -> None:
    """A Metropolis step that multiplies a component in one factor and divides it in the other.

    The likelihood stays the same, and single atoms would take very long to go that way.
    """
    counts = first.counts.sum(axis=1), second.counts.sum(axis=1)
    logs = rng.standard_normal(len(counts[0])) * 2 / np.sqrt(1 + counts[0] + counts[1])
    added = np.expm1(logs) * first.masses.sum(axis=1) + np.expm1(-logs) * second.masses.sum(axis=1)
    gain = (counts[0] - counts[1]) * logs - rate * added
    scales = np.exp(logs * (gain > -rng.standard_exponential(len(logs))))[:, None]
    first.masses[:] *= scales
    second.masses[:] /= scales


@kernel
def _dots(few: Floats, many: Floats) -> Floats:
    """few @ many.T, three rows by three. BLAS spends most of so thin a product on copying."""
    dots = np.empty((len(few), len(many)))
    for x in range(0, len(many), 3):
        y, z = min(x + 1, len(many) - 1), min(x + 2, len(many) - 1)
        for a in range(0, len(few), 3):
            b, c = min(a + 1, len(few) - 1), min(a + 2, len(few) - 1)
            ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for at in range(few.shape[1]):
                ax += few[a, at] * many[x, at]
                ay += few[a, at] * many[y, at]
                az += few[a, at] * many[z, at]
                bx += few[b, at] * many[x, at]
                by += few[b, at] * many[y, at]
                bz += few[b, at] * many[z, at]
                cx += few[c, at] * many[x, at]
                cy += few[c, at] * many[y, at]
                cz += few[c, at] * many[z, at]
            dots[a, x], dots[a, y], dots[a, z] = ax, ay, az
            dots[b, x], dots[b, y], dots[b, z] = bx, by, bz
            dots[c, x], dots[c, y], dots[c, z] = cx, cy, cz
    return dots


@kernel
def _sweep(
    masses: Floats,
    grams: Floats,
    places: Ints,
    slopes: Floats,
    free: Floats,
    odds: Floats,
    partners: Ints,
    normals: Floats,
    exponentials: Floats,
    rate: float,
) -> None:
    """The rows are independent, so they make the inner loops, which the compiler vectorises."""
    k, n = masses.shape
    for a in range(k):
        for b in range(k):
            ab = grams[places[a, b]]
            for row in range(n):
                slopes[a, row] -= ab[row] * masses[b, row]
    changes = np.empty(n)
    partner_changes = np.empty(n)
    for turn in range(len(partners)):
        for a in range(k):
            b = partners[turn, a]
            aa, ab, bb = grams[places[a, a]], grams[places[a, b]], grams[places[b, b]]
            for row in range(n):
                changes[row], partner_changes[row] = step(
                    turn % 2 == 0,
                    (free[a, row], free[b, row]),
                    (slopes[a, row], slopes[b, row]),
                    (aa[row], ab[row], bb[row]),
                    (odds[a, row], rate),
                    (normals[turn, a, row], exponentials[turn, a, row]),
                )
            for row in range(n):
                free[a, row] += changes[row]
                free[b, row] += partner_changes[row]
            for c in range(k):
                ac, bc = grams[places[a, c]], grams[places[b, c]]
                for row in range(n):
                    slopes[c, row] -= ac[row] * changes[row] + bc[row] * partner_changes[row]


@kernel
def step(
    jumps: bool,
    free: tuple[float, float],
    slopes: tuple[float, float],
    gram: tuple[float, float, float],
    prior: tuple[float, float],
    draws: tuple[float, float],
) -> tuple[float, float]:
    """The birth or death of an atom if it `jumps`, or else a new mass. Return the two changes.

    `free`, `slopes` (of the log likelihood) and `gram` are for the entry and a partner in its row.
    The partner gives up as much mass as best keeps the fit, so that mass can pass between
    components that look alike.
    """
    old, spare = free
    odds, rate = prior
    is_paired = (spare > 0) & (gram[1] * gram[1] < (1 - _COLLINEAR) * gram[0] * gram[2])
    ratio = gram[1] / gram[2] if is_paired else 0.0
    # Without the atom, a mass m would add m (slope − curvature m / 2) to the log posterior.
    curvature = gram[0] - ratio * gram[1]
    slope = slopes[0] - ratio * slopes[1] + curvature * old - rate * (1 - ratio)
    # It is proposed from that normal curve, made no wider than the prior and centred from 0 up.
    precision = max(curvature, rate * rate / 4)
    width = 1 / math.sqrt(precision)
    centre = max(slope, 0.0) * width
    dies = jumps & (old > 0)
    new = 0.0 if dies else (centre + draws[0]) * width
    gain = (new - old) * (min(slope, 0.0) + (precision - curvature) * (new + old) / 2)
    if jumps:
        evidence = centre * centre / 2 + math.log(odds * width * math.sqrt(2 * math.pi))
        gain += -evidence if dies else evidence
    is_possible = (dies | (new > 0)) & (jumps | (old > 0))
    is_possible &= (ratio * (new - old) < spare) | (not is_paired)
    change = new - old if is_possible & (gain > -draws[1]) else 0.0
    return change, -ratio * change
