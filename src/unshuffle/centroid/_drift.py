"""What moves a series without a jump: a trend, and noise that lingers from step to step."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints

_MOST_LINGERING = 0.98
_BY_CHANCE = 0.1  # of its penalty: what a needless phase gains
_BEYOND_CHANCE = 2.5  # standard errors


def without_trends(Y: Floats, ends: Ints, penalty: float) -> Ints:
    """Drop each cut that a straight line through both of its phases does better without.

    A slope costs as much as a cut, so a jump between two level phases stays if it fits better.
    """
    sums = np.vstack([np.zeros(Y.shape[1]), Y.cumsum(axis=0)])
    moments = np.vstack([sums[0], (Y * np.arange(len(Y))[:, None]).cumsum(axis=0)])

    def explained(starts: Ints, stops: Ints) -> Floats:
        sizes, totals = (stops - starts).astype(float), sums[stops] - sums[starts]
        tilts = moments[stops] - moments[starts] - totals * (starts + stops - 1)[:, None] / 2
        by_slope = np.sum(tilts**2, axis=1) / np.maximum(sizes * (sizes**2 - 1) / 12, 1)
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

    # One step at a time, a line can also swallow a staircase that fits clearly better.
    steps, runs = np.append(0, ends), np.searchsorted(bounds[1:], ends)
    by_steps = np.bincount(runs, explained(steps[:-1], steps[1:]))
    lead = by_steps - explained(bounds[:-1], bounds[1:]) - penalty
    is_staircase = lead > _BY_CHANCE * penalty * np.bincount(runs)
    return ends[is_staircase[runs] | np.isin(ends, bounds)]


def lasting_noise(Y: Floats, ends: Ints) -> Floats | None:
    """What the phases leave, scaled to the noise of a long mean; None if it does not linger."""
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    left = Y - np.repeat(np.add.reduceat(Y, starts) / sizes[:, None], sizes, axis=0)
    times = (np.arange(len(Y)) - np.repeat((starts + ends - 1) / 2, sizes))[:, None]
    slopes = np.add.reduceat(left * times, starts) / np.add.reduceat(times**2, starts).clip(min=1)
    left -= times * np.repeat(slopes, sizes, axis=0)
    squares = np.sum(left**2, axis=0)
    lingering = np.sum(left[1:] * left[:-1], axis=0) / np.maximum(squares, 1e-300)
    if np.sum(lingering * squares) <= _BEYOND_CHANCE * np.sqrt(np.sum(squares**2) / len(Y)):
        return None
    # Each fitted level and slope takes a little of the correlation with it.
    lingering = np.clip(lingering + (2 + 4 * lingering) * len(ends) / len(Y), 0, _MOST_LINGERING)
    return left * np.sqrt((1 + lingering) / (1 - lingering))
