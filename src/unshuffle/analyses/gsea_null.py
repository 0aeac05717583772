"""The distribution of the positive enrichment scores of random sets, by their size."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.gsea_tail import log_tails

LEAST_P = 1e-50
ROUNDING = 1e-9  # a sum that rises as far as it falls, to within this, has a positive score
_SIZE_RATIO = 1.6  # between the sizes that are worked out. The others are interpolated
_FEWEST_DRAWS = 2000
_DRAWN_GENES = 60_000  # for each size, if that makes more draws
_MOST_ENUMERATED = 50_000
_FEWEST_REACHING = 100  # random sets. Higher scores are left to the approximation
_LEVELS = np.linspace(0, np.sqrt(-np.log(LEAST_P)), 200) ** 2  # of -log p
_HEIGHTS = expit(np.linspace(-4, 8, 250))


class Null(NamedTuple):
    """By size of set: the mean score, and pairs of a score and its -log p, both rising."""

    n_genes: int
    sizes: Ints
    mean_scores: Floats
    curves: list[tuple[Floats, Floats]]

    def means(self, sizes: Ints) -> Floats:
        return np.exp(np.interp(np.log(sizes), np.log(self.sizes), np.log(self.mean_scores)))

    def p_values(self, scores: Floats, sizes: Ints) -> Floats:
        """Among random sets with a positive score, the share that reach these (lists × sets)."""
        # The logit of the score at a given p is nearly linear in the log of the size.
        quantiles = np.array([np.interp(_LEVELS, levels, at) for at, levels in self.curves])
        observed = _logit(scores)
        levels = np.empty(scores.shape)
        for size in np.unique(sizes):
            upper = self.sizes.searchsorted(size)
            curve = self.curves[upper]
            if size < self.sizes[upper]:
                low, high = self.sizes[upper - 1 : upper + 1]
                part = np.log(size / low) / np.log(high / low)
                curve = (1 - part) * quantiles[upper - 1] + part * quantiles[upper], _LEVELS
            levels[:, sizes == size] = np.interp(observed[:, sizes == size], *curve)
        return np.exp(np.maximum(-levels, _log_least(self.n_genes, sizes, scores))).clip(LEAST_P)


def null_of(weights: Floats, sizes: Ints, rng: np.random.Generator) -> Null:
    """For sets of these `sizes`, which rise, in a list with these `weights`."""
    count = 1 + int(np.ceil(np.log(sizes[-1] / sizes[0]) / np.log(_SIZE_RATIO)))
    if len(sizes) > count:
        sizes = np.unique(np.geomspace(sizes[0], sizes[-1], count).round().astype(int))
    n = len(weights)
    orders = np.tile(
        np.arange(n, dtype=np.int32), (max(-(-_draws(k) // (n // k)) for k in sizes), 1)
    )
    rng.permuted(orders, axis=1, out=orders)
    tails = np.maximum(log_tails(weights, sizes, _HEIGHTS), _log_least(n, sizes[:, None], _HEIGHTS))
    means = []
    curves = []
    for size, tail in zip(sizes, tails, strict=True):
        is_whole = comb(n, size) <= _MOST_ENUMERATED
        sets = np.array([*combinations(range(n), size)]) if is_whole else _cut(orders, size)
        scores = _positive_scores(sets, weights)
        means.append(scores.mean())
        curves.append(_counted(scores) if is_whole else _extended(scores, tail))
    return Null(n, sizes, np.array(means), curves)


def running_sums(places: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Just after each member and just before it, for sorted places along the last axis."""
    size = places.shape[-1]
    rises = weights.take(places)
    rises /= rises.sum(axis=-1, keepdims=True)
    after = rises.cumsum(axis=-1)
    after -= (places - np.arange(size, dtype=places.dtype)) / (len(weights) - size)
    return after, after - rises


def _draws(size: int) -> int:
    return max(_FEWEST_DRAWS, _DRAWN_GENES // size)


def _cut(orders: Ints, size: int) -> Ints:
    """Random sets, as pieces of random orders of all places."""
    each = orders.shape[1] // size
    pieces = orders[: -(-_draws(size) // each), : each * size]
    return np.sort(pieces.reshape(-1, size))


def _positive_scores(sets: Ints, weights: Floats) -> Floats:
    """In rising order."""
    top = np.empty(len(sets))
    bottom = np.empty(len(sets))
    step = 1 + 2**15 // sets.shape[1]  # so that the sums stay in the cache
    for first in range(0, len(sets), step):
        after, before = running_sums(sets[first : first + step], weights)
        top[first : first + step] = after.max(axis=1)
        bottom[first : first + step] = before.min(axis=1)
    lead = top + bottom
    return np.sort(
        top[(lead > -ROUNDING) | (lead == lead.max())]
    )  # one stands in if none is positive


def _counted(scores: Floats) -> tuple[Floats, Floats]:
    distinct, lower = np.unique(_logit(scores), return_index=True)
    return distinct, -np.log1p(-lower / len(scores))


def _extended(scores: Floats, log_tail: Floats) -> tuple[Floats, Floats]:
    """Counted as far as the count is sure. From there the approximation gives the further fall."""
    at, levels = _counted(scores)
    is_sure = levels <= max(np.log(len(scores) / _FEWEST_REACHING), 0)
    at, levels = at[is_sure], levels[is_sure]
    heights = logit(_HEIGHTS)
    beyond = heights > at[-1]
    further = np.interp(at[-1], heights, log_tail) - log_tail[beyond]
    levels = np.append(levels, levels[-1] + further)
    return np.append(at, heights[beyond]), np.maximum.accumulate(levels)


def _log_least(n: int, size: Ints, heights: Floats) -> Floats:
    """A floor for the tail: the chance that all members come so early that any weights will do."""
    early = size + (1 - heights) * (n - size)
    return gammaln(early + 1) - gammaln(early - size + 1) - gammaln(n + 1) + gammaln(n - size + 1)


def _logit(scores: Floats) -> Floats:
    """Scores that differ by rounding error alone are equal."""
    return logit(scores.round(10).clip(ROUNDING, 1 - ROUNDING))
