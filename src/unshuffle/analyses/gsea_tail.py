"""The chance that a random set's running sum rises far, where counting random sets cannot reach.

The sum ends at zero and falls in small steps. So a sum that passes a height comes down through it
for a last time, and the chance is a total over the places in the list: the density of the sum at
that height, times the rate at which it then falls (the tangent approximation of Durbin 1985). The
density is a double saddlepoint approximation (Skovgaard 1987), which holds the set's size fixed.
"""

from collections.abc import Iterator

import numpy as np

from unshuffle._core.arrays import Floats, Ints

_RATIO = 1.25  # by which runs of places grow, from each end of the list
_WIDEST = 0.03  # of the list, for one run
_STEPS = np.geomspace(0.7, 2.5, 26)  # from one tilt to the next, in standard deviations
_MOST_LOGIT = 30
_TINY = 1e-300


def log_tails(weights: Floats, sizes: Ints, heights: Floats) -> Floats:
    """Sizes × heights: the log of the chance. It holds where that is below about 0.05."""
    edges = _edges(len(weights))
    counts = np.diff(edges)
    means = np.add.reduceat(weights, edges[:-1]) / counts
    reached, deviates, factors = np.stack([*_tilted(means, counts, sizes)], axis=-1)
    is_new = np.diff(np.maximum.accumulate(reached, axis=-1), prepend=-np.inf) > 0
    tails = np.full((len(sizes), len(heights)), _TINY)
    for size, edge in np.ndindex(reached.shape[:2]):
        at = size, edge, is_new[size, edge]
        deviate = np.interp(heights, reached[at], deviates[at], right=np.inf)
        tails[size] += np.interp(heights, reached[at], factors[at]) * np.exp(-(deviate**2) / 2)
    return np.log(tails)


def _edges(n: int) -> Ints:
    """Runs of places that count as alike. They are short where the weights change fastest."""
    edges = [0]
    while edges[-1] < n // 2:
        step = min((_RATIO - 1) * edges[-1], _WIDEST * n)
        edges.append(min(edges[-1] + max(int(step), 1), n // 2))
    return np.union1d(edges, n - np.array(edges))


def _tilted(weights: Floats, counts: Ints, sizes: Ints) -> Iterator[Floats]:
    """For ever stronger tilts, three arrays of sizes × inner edges.

    A tilt gives each run the chance of membership that most cheaply raises the sum at that edge.
    The arrays are the height there, its normal deviate, and the factor of that deviate's density.
    """
    n = counts.sum()
    size = sizes[:, None]
    share = size / n
    untilted = np.log(share / (1 - share))
    fall = 1 / (n - size)
    before = np.tri(len(counts) - 1, len(counts))
    edges = before @ counts
    widths = (counts[:-1] + counts[1:]) / 2
    logits = untilted[..., None] + np.zeros(before.shape)
    tilt = np.zeros(logits.shape[:2])
    assumed = before @ (counts * weights) / (counts @ weights) + tilt
    for step in _STEPS:
        chances = _chances(logits, counts, size)
        members = chances * counts
        variances = members * (1 - chances)
        spread = variances.sum(axis=-1)
        total = members @ weights
        risen = np.vecdot(members, before * weights) / total
        height = risen - (edges - np.vecdot(members, before)) * fall
        # What one more member in each run adds to the height, if it takes another's place.
        gains = (before - risen[..., None]) * weights / total[..., None]
        effects = gains + before * fall[..., None]
        effects -= (np.vecdot(variances, effects) / spread)[..., None]
        leverage = variances * effects
        squares = leverage * effects
        variance = squares.sum(axis=-1) + (widths * fall) ** 2 / (2 * np.pi)

        divergence = np.vecdot(members, logits) + np.log1p(-chances) @ counts
        divergence -= members.sum(axis=-1) * untilted + n * np.log1p(-share)
        following = chances.diagonal(1, 1, 2)
        descent = ((1 - following) * fall - following * weights[1:] / total).clip(0)
        density = np.sqrt(size * (1 - share) / (2 * np.pi * spread * variance))
        yield np.array([height, np.sqrt(2 * divergence.clip(0)), widths * density * descent])

        # A step is shorter where few genes make up the variance, or it would overshoot.
        more = step / np.sqrt(variance + np.vecdot(squares, effects**2) / variance)
        tilt += more / total
        # The tilt depends on the share of the rise that it leads to. This is Newton's step for it.
        damping = 1 + (tilt * (leverage @ weights)).clip(0)
        expected = risen + more * np.vecdot(leverage, gains)
        assumed = (assumed + (expected - assumed) / damping).clip(0, 1)
        wanted = (before - assumed[..., None]) * weights + before * (total * fall)[..., None]
        wanted *= tilt[..., None]
        logits = wanted + (np.vecdot(variances, logits - wanted) / spread)[..., None]


def _chances(logits: Floats, counts: Ints, size: Ints) -> Floats:
    """Shift the `logits`, in place, until the expected number of members is `size`."""
    for _ in range(3):
        chances = 1 / (1 + np.exp(-logits.clip(-_MOST_LOGIT, _MOST_LOGIT)))
        excess = (chances @ counts - size) / ((chances * (1 - chances)) @ counts)
        logits -= excess.clip(-2, 2)[..., None]
    logits.clip(-_MOST_LOGIT, _MOST_LOGIT, out=logits)
    return 1 / (1 + np.exp(-logits))
