"""What the columns of a small table need, so that neither their steps nor their scaling mislead."""

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.search import thresholds


def coded_features(values: Floats) -> Mask:
    """The features that take at most ten values, each of them often."""
    distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    return distinct <= min(10, len(values) // 3)


def without_rounding(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread rounded measurements over their steps, if samples are equal by chance.

    They would pass for repeats, and each step for a group. Codes stay as they are.
    """
    n = len(values)
    repeated = n - len(np.unique(values, axis=0))
    tied_shares = []
    for column in values.T:
        copies = np.unique(column, return_counts=True)[1]
        tied_shares.append(copies @ (copies - 1) / (n * (n - 1)))
    by_chance = n * (n - 1) / 2 * np.prod(tied_shares)
    if not repeated or by_chance < thresholds.ALPHA * repeated:
        return values
    spread = values.copy()
    for place in np.flatnonzero(~coded_features(values) & (np.ptp(values, axis=0) > 0)):
        levels, places = np.unique(values[:, place], return_inverse=True)
        gaps = np.pad(np.diff(levels), 1, "edge")
        steps = np.minimum(gaps[:-1], gaps[1:])
        spread[:, place] += steps[places] * rng.uniform(-0.5, 0.5, n)
    return spread


def without_steps(values: Floats, rng: np.random.Generator) -> Floats:
    """Blur the features that are codes. Without any this is `values` itself."""
    coded = coded_features(values) & (np.ptp(values, axis=0) > 0)
    if not coded.any():
        return values
    # A few patterns are groups, unless they are only the steps of one scale.
    patterns = len(np.unique(values, axis=0))
    one_scale = np.count_nonzero(np.ptp(values, axis=0)) == 1 and patterns > 2
    if patterns < MIN_SAMPLES and not one_scale:
        return values
    blurred = values.copy()
    for column in np.flatnonzero(coded):
        blurred[:, column] = _with_one_mode(values[:, column], rng)
    return blurred


def _with_one_mode(codes: Floats, rng: np.random.Generator) -> Floats:
    """Spread the codes over adjoining intervals, in their order and over their range.

    A rare code between two common ones, such as the mean that fills a missing answer, gets a
    narrower interval, so that the density has no dip there.
    """
    levels, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    from_left = np.maximum.accumulate(counts)
    from_right = np.maximum.accumulate(counts[::-1])[::-1]
    widths = counts / np.minimum(from_left, from_right)
    middles = np.cumsum(widths) - (widths + 1) / 2
    spread = middles[places] + widths[places] * rng.uniform(-0.5, 0.5, len(codes))
    return levels[0] + spread * np.ptp(levels) / middles[-1]


def without_ties(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread equal values, as rounding or a detection limit leaves them, up to their neighbours."""
    spread = values.copy()
    for column in spread.T:
        levels, places, copies = np.unique(column, return_inverse=True, return_counts=True)
        levels = np.pad(levels, 1, "edge")
        tied = copies[places] > 1
        column[tied] = rng.uniform(levels[places[tied]], levels[places[tied] + 2])
    return spread


def local_spread(X: Floats) -> Floats:
    """Per feature, 1 or the share of its spread that it really occupies.

    Scaling to unit variance squeezes just the features that separate groups. This undoes that,
    from Vasicek's (1976) estimate of the entropy, which does not count the gaps between modes.
    """
    n = len(X)
    window = max(2, int(np.sqrt(n) / 2))
    ordered = np.sort(X, axis=0)
    spans = (ordered[window:] - ordered[:-window]) * n / window
    continuous = (spans > 0).all(axis=0) & (n >= 30)
    width = np.exp(np.log(np.where(continuous, spans, 1)).mean(axis=0))
    one_mode = 2.8 * X.std(axis=0)  # nearly every sample of one mode is wider than this
    return np.where(continuous, np.clip(width / one_mode, 0.3, 1), 1)
