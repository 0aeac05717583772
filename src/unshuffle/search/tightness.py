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
from scipy.stats import binom

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.centroid import hartigan_kmeans
from unshuffle.search import thresholds
from unshuffle.search.curves import leading_scores
from unshuffle.search.null_models import Draw, null_models
from unshuffle.search.settings import usual_ks
from unshuffle.search.views import View

_BATCH = 25
_ROUNDS = (2, 8, 32)  # the batches so far; the last round is for a p-value near the level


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
    def p_value(self) -> float:
        best = self.standardised.max(axis=1)
        return float(np.mean(best >= best[0] - 1e-9))


class Tightness(NamedTuple):
    ks: Ints
    comparisons: list[Comparison]  # the cloud first
    one_curve: bool  # which accounts for the data. Any bend of it makes k-means tight

    @property
    def p_value(self) -> float:
        if self.one_curve:
            return 1.0
        return max(comparison.p_value for comparison in self.comparisons)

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


def weigh_tightness(view: View, seed: int, n_jobs: int | None, *, thorough: bool) -> Tightness:
    """Test the first samples. Unless `thorough`, stop at the first null that stands."""
    scores = leading_scores(view)[: thresholds.MOST_TESTED]
    scores = principal_scores(scores - scores.mean(axis=0), scores.shape[1])
    ks = usual_ks(len(scores))
    if view.many_features:  # k groups would raise k - 1 components above noise, or nearly so
        ks = ks[: view.signal + 1]
    lengths = np.linalg.norm(scores, axis=0)
    weights = lengths ** (1 - thresholds.FLATTENING) if view.many_features else lengths
    observed = _tightness(scores[None] / lengths * weights, ks, stream(seed, "tightness"))[0]

    nulls = null_models(scores, view)
    one_curve = view.many_features and "winding curve" in nulls
    comparisons = []
    for null, draw in nulls.items():
        drawn = _draws(Comparison(null, observed, np.empty(0)), draw, weights, ks, seed, n_jobs)
        comparisons.append(drawn)
        if not thorough and (one_curve or drawn.p_value > thresholds.ALPHA / 2):
            break
    return Tightness(np.array(ks), comparisons, one_curve)


def _draws(
    blank: Comparison, draw: Draw, weights: Floats, ks: Sequence[int], seed: int, n_jobs: int | None
) -> Comparison:
    """Draw until it is plain on which side of the level the p-value lies."""
    null = blank.null

    def batch(index: int) -> tuple[Floats]:
        rng = stream(seed, null, index)
        count = _BATCH - (index == 0)  # with the data, a round number
        return (_tightness(draw(count, rng) * weights, ks, rng),)

    batches: list[Floats] = []
    for total in _ROUNDS:
        batches += [drawn for (drawn,) in resumable_map(batch, range(len(batches), total), n_jobs)]
        comparison = blank._replace(drawn=np.vstack(batches))
        count = len(comparison.drawn)
        as_tight = round(comparison.p_value * (count + 1)) - 1
        at_level = binom(count, thresholds.ALPHA / 2)
        if min(at_level.cdf(as_tight), at_level.sf(as_tight - 1)) < thresholds.ALPHA:
            break
    return comparison


def _tightness(sets: Floats, ks: Sequence[int], rng: np.random.Generator) -> Floats:
    shares = []
    for k in ks:
        leading = sets[:, :, : k - 1]
        lengths = np.linalg.norm(leading, axis=2, keepdims=True)
        cap = thresholds.CAPPED_LENGTH * np.median(lengths, axis=1, keepdims=True)
        capped = leading / np.maximum(lengths, cap + 1e-12)
        total = capped.var(axis=1).sum(axis=1) * sets.shape[1]
        shares.append(hartigan_kmeans(capped, k, n_init=4, rng=rng).within / total)
    return -np.log(np.maximum(shares, 1e-9)).T
