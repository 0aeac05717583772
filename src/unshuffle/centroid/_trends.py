"""What moves a series without a jump: a trend, and autocorrelated noise."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints

_MAX_AUTOCORRELATION = 0.98
_BY_CHANCE = 0.1  # of its penalty: what a needless phase gains
_BEYOND_CHANCE = 2.5  # standard errors


def without_trends(Y: Floats, ends: Ints, penalty: float) -> Ints:
    """Drop each cut that a straight line through both of its phases does better without.

    A slope costs as much as a cut, so a jump between two level phases stays if it fits better.
    """
    sums = np.vstack([np.zeros(Y.shape[1]), Y.cumsum(axis=0)])
    moments = np.vstack([sums[0], (Y * np.arange(len(Y))[:, None]).cumsum(axis=0)])

    def explained(starts: Ints, stops: Ints) -> Floats:
        sizes = (stops - starts).astype(float)
        totals = sums[stops] - sums[starts]
        covariances = moments[stops] - moments[starts] - totals * (starts + stops - 1)[:, None] / 2
        by_slope = np.sum(covariances**2, axis=1) / np.maximum(sizes * (sizes**2 - 1) / 12, 1)
        return np.sum(totals**2, axis=1) / sizes + np.maximum(by_slope - penalty, 0)

    bounds = np.append(0, ends)
    while len(bounds) > 2:
        each = explained(bounds[:-1], bounds[1:])
        gains = explained(bounds[:-2], bounds[2:]) + penalty - each[:-1] - each[1:]
        beside = np.pad(gains, 1)
        dropped = (gains > beside[:-2]) & (gains >= beside[2:]) & (gains > 0)
        if not dropped.any():
            break
        bounds = np.delete(bounds, 1 + np.flatnonzero(dropped))

    # Merging pair by pair can also turn a real staircase into a line, so restore those.
    steps = np.append(0, ends)
    runs = np.searchsorted(bounds[1:], ends)
    by_steps = np.bincount(runs, explained(steps[:-1], steps[1:]))
    lead = by_steps - explained(bounds[:-1], bounds[1:]) - penalty
    is_staircase = lead > _BY_CHANCE * penalty * np.bincount(runs)
    return ends[is_staircase[runs] | np.isin(ends, bounds)]


def long_run_noise(Y: Floats, ends: Ints) -> Floats | None:
    """The residuals, scaled to their long-run variance; None if they are not autocorrelated."""
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    residuals = Y - np.repeat(np.add.reduceat(Y, starts) / sizes[:, None], sizes, axis=0)
    times = (np.arange(len(Y)) - np.repeat((starts + ends - 1) / 2, sizes))[:, None]
    slopes = np.add.reduceat(residuals * times, starts) / np.add.reduceat(times**2, starts).clip(
        min=1
    )
    residuals -= times * np.repeat(slopes, sizes, axis=0)
    squares = np.sum(residuals**2, axis=0)
    autocorrelation = np.sum(residuals[1:] * residuals[:-1], axis=0) / np.maximum(squares, 1e-300)
    if np.sum(autocorrelation * squares) <= _BEYOND_CHANCE * np.sqrt(np.sum(squares**2) / len(Y)):
        return None
    # Each fitted level and slope takes a little of the correlation with it.
    autocorrelation = np.clip(
        autocorrelation + (2 + 4 * autocorrelation) * len(ends) / len(Y), 0, _MAX_AUTOCORRELATION
    )
    return residuals * np.sqrt((1 + autocorrelation) / (1 - autocorrelation))
