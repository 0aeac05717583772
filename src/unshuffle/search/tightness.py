"""The test for groups that may overlap: does k-means make tighter ones than it does in nulls?

The statistic is -log(within / total sum of squares) for each k, in the first k - 1 wide
components, which is where k groups would lie. It is standardised at each k over the data and the
draws together, and its maximum is compared, so trying many k costs no false positives. It must
beat every null of `null_models`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc, stdtr

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import principal_scores
from unshuffle._core.limits import MAX_K
from unshuffle._core.memo import memoised
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.centroid import hartigan_kmeans
from unshuffle.search import thresholds
from unshuffle.search.curves import leading_scores
from unshuffle.search.null_models import null_models
from unshuffle.search.settings import usual_ks
from unshuffle.search.views import View

_BATCH = 25
_ROUNDS = (2, 8, 32)  # the batches so far; the last round is for a p-value near the level
_QUICK_ROUNDS = (1, 2, 4, 8)
_QUICK_DRAWS = _QUICK_ROUNDS[-1] * _BATCH  # with the data
_OUT_OF_REACH = 1e-4


class Comparison(NamedTuple):
    null: str
    observed: Floats  # by k
    drawn: Floats  # (draws, ks)

    @property
    def standardised(self) -> Floats:
        """The data in row 0, then the draws."""
        pooled = np.vstack([self.observed, self.drawn])
        return (pooled - pooled.mean(axis=0)) / (pooled.std(axis=0) + 1e-12)

    @property
    def as_tight(self) -> int:
        """The number of draws that are at least as tight as the data."""
        best = self.standardised.max(axis=1)
        return int(np.sum(best[1:] >= best[0] - 1e-9))

    @property
    def p_value(self) -> float:
        return (1 + self.as_tight) / (1 + len(self.drawn))

    def is_plain(self, level: float) -> bool:
        """Whether more draws would leave the p-value on its side of the level."""
        count = len(self.drawn)
        tails = bdtr(self.as_tight, count, level), bdtrc(self.as_tight - 1, count, level)
        return bool(min(tails) < thresholds.ALPHA)

    @property
    def is_out_of_reach(self) -> bool:
        """Whether the data lie so far beyond the draws that no further one would reach them."""
        count, n_ks = self.drawn.shape
        spreads = self.drawn.std(axis=0, ddof=1) * np.sqrt(1 + 1 / count) + 1e-12
        lead = np.max((self.observed - self.drawn.mean(axis=0)) / spreads)
        return not self.as_tight and bool(n_ks * stdtr(count - 1, -lead) < _OUT_OF_REACH)


class Tightness:
    """The test of the first samples of a view. Nulls are drawn when an answer needs them."""

    def __init__(self, view: View, seed: int, n_jobs: int | None, most_k: int = MAX_K) -> None:
        scores = leading_scores(view)[: thresholds.MOST_TESTED]
        scores = principal_scores(scores - scores.mean(axis=0), scores.shape[1])
        if view.many_features:  # k groups would raise k - 1 components above noise, or nearly so
            most_k = min(most_k, view.signal + 2)
        self.ks = usual_ks(len(scores))[: most_k - 1]
        lengths = np.linalg.norm(scores, axis=0)
        self._weights = lengths ** (1 - thresholds.FLATTENING) if view.many_features else lengths
        data = scores[None] / lengths * self._weights
        self._observed = _tightness(data, self.ks, stream(seed, "tightness"))[0]
        self._nulls = null_models(scores, view)
        self._seed = seed
        self._n_jobs = n_jobs
        self._batches: dict[tuple[str, int], Floats] = {}
        # It accounts for the data, and any bend of it makes k-means tight.
        self.one_curve = view.many_features and "winding curve" in self._nulls

    @property
    def p_value(self) -> float:
        if self.one_curve:
            return 1.0
        return max(comparison.p_value for comparison in self.comparisons)

    @memoised
    def comparisons(self) -> list[Comparison]:
        """With each null, the cloud first."""
        return [self._thorough(null) for null in self._nulls]

    @property
    def beats_cloud(self) -> bool:
        if self._comparison("cloud", 1).is_out_of_reach:
            return True
        return self._thorough("cloud").p_value <= thresholds.ALPHA / 2

    def _thorough(self, null: str) -> Comparison:
        for n_batches in _ROUNDS:
            comparison = self._comparison(null, n_batches)
            if comparison.is_plain(thresholds.ALPHA / 2):
                break
        return comparison

    def quick_p_value(self, level: float) -> float:
        """The nulls take turns. Above the level, it is only that of the first one that stands."""
        if self.one_curve:
            return 1.0
        p_values = dict.fromkeys(self._nulls, 1.0)
        for n_batches in _QUICK_ROUNDS:
            for null in [null for null, p_value in p_values.items() if p_value > level]:
                comparison = self._comparison(null, n_batches)
                at_best = (1 + comparison.as_tight) / _QUICK_DRAWS
                p_values[null] = at_best if comparison.is_out_of_reach else comparison.p_value
                if at_best > level or (p_values[null] > level and comparison.is_plain(level)):
                    return p_values[null]
        return max(p_values.values())

    def _comparison(self, null: str, n_batches: int) -> Comparison:
        draw, weights, ks, seed = self._nulls[null], self._weights, self.ks, self._seed

        def batch(index: int) -> tuple[Floats]:
            rng = stream(seed, null, index)
            count = _BATCH - (index == 0)  # with the data, a round number
            return (_tightness(draw(count, rng) * weights, ks, rng),)

        new = [index for index in range(n_batches) if (null, index) not in self._batches]
        for index, (drawn,) in zip(new, resumable_map(batch, new, self._n_jobs), strict=True):
            self._batches[null, index] = drawn
        batches = [self._batches[null, index] for index in range(n_batches)]
        return Comparison(null, self._observed, np.vstack(batches))

    def table(self) -> pd.DataFrame:
        """The statistic beside each null, at each k."""
        parts = [
            pd.DataFrame(
                {
                    "statistic": "separation",
                    "null": comparison.null,
                    "step": self.ks,
                    "observed": comparison.observed,
                    "null_low": np.quantile(comparison.drawn, 0.025, axis=0),
                    "null_median": np.median(comparison.drawn, axis=0),
                    "null_high": np.quantile(comparison.drawn, 0.975, axis=0),
                    "p_value": comparison.p_value,
                }
            )
            for comparison in self.comparisons
        ]
        return pd.concat(parts, ignore_index=True)

    def by_k(self) -> pd.DataFrame:
        """The statistic beside the hardest null at each k."""
        tried = self.comparisons
        p_values = [(1 + (c.drawn >= c.observed).sum(axis=0)) / (1 + len(c.drawn)) for c in tried]
        return pd.DataFrame(
            {
                "k": self.ks,
                "separation": tried[0].observed,
                "null_separation": np.max([c.drawn.mean(axis=0) for c in tried], axis=0),
                "p_separation": np.max(p_values, axis=0),
            }
        )


def _tightness(sets: Floats, ks: Sequence[int], rng: np.random.Generator) -> Floats:
    n = sets.shape[1]
    # By set, component and point: the length of the point up to that component.
    sets = np.ascontiguousarray(sets[:, :, : max(ks) - 1].transpose(0, 2, 1), np.float32)
    lengths = np.sqrt(np.cumsum(sets**2, axis=1))
    medians = np.sort(lengths)[:, :, [(n - 1) // 2, n // 2]].mean(axis=2, keepdims=True)
    divisors = np.maximum(lengths, thresholds.CAPPED_LENGTH * medians + 1e-12)
    shares = []
    for k in ks:
        leading = sets[:, : k - 1]
        capped = leading / divisors[:, leading.shape[1] - 1, None]
        total = capped.var(axis=2).sum(axis=1) * n
        shares.append(
            hartigan_kmeans(capped.transpose(0, 2, 1), k, n_init=4, rng=rng).within / total
        )
    return -np.log(np.maximum(shares, 1e-9)).T
