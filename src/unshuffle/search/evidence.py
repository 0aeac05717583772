"""Are there groups at all?

Two statistics are each set against the nulls of `null_models`:

- *separation*, -log(within / total sum of squares) of k-means for each k, in the first k - 1
  components of the focused view, which is where k groups would lie;
- *gap*, the widest gap of `gaps` in the wide view, for each number of components.

A statistic is standardised at each k (or number of components) over the data and the draws
together, and its maximum is compared, so trying many k costs no false positives. It must beat
every null. The better of the two p-values is then doubled. A table also has the statistic of
`isolation`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.centroid import hartigan_kmeans
from unshuffle.search.gaps import widest_gaps
from unshuffle.search.null_models import TESTED_COMPONENTS, Draw, null_models
from unshuffle.search.views import Views, balanced

ALPHA = 0.05
_CAP = 1.4  # times the median length
_BATCHES = (49, 50, 50, 50)
DRAWS = sum(_BATCHES)
_COMPONENT_COUNTS = np.array([1, 2, 3, 4, 5, 6, 8, 10])

Measure = Callable[[Floats, np.random.Generator], Floats]


class Comparison(NamedTuple):
    statistic: str
    null: str
    steps: Ints  # the values of k, or the numbers of components
    observed: Floats  # (steps,)
    drawn: Floats  # (draws, steps)

    @property
    def standardised(self) -> Floats:
        """The data in row 0, then the draws."""
        pooled = np.vstack([self.observed, self.drawn])
        return (pooled - pooled.mean(axis=0)) / (pooled.std(axis=0) + 1e-12)

    @property
    def p_value(self) -> float:
        best = self.standardised.max(axis=1)
        return float(np.mean(best >= best[0] - 1e-9))


class Evidence(NamedTuple):
    comparisons: list[Comparison]
    sides: Floats  # each sample's place across the widest gap, whose two sets have means -1 and 1
    dominant_axis: bool

    def p_of(self, statistic: str, null: str | None = None) -> float:
        """Against one null or the hardest, corrected for there being two statistics."""
        tried = (c for c in self.comparisons if c.statistic == statistic and null in (None, c.null))
        return min(1.0, 2 * max((comparison.p_value for comparison in tried), default=1.0))

    @property
    def p_value(self) -> float:
        return min(self.p_of_compact, self.p_of("isolation"))

    @property
    def p_of_compact(self) -> float:
        return min(self.p_of("separation"), self.p_of("gap"))

    @property
    def gap(self) -> float:
        return float(
            np.exp(max(c.observed.max() for c in self.comparisons if c.statistic == "gap"))
        )

    @property
    def p_against_cloud(self) -> float:
        return min(self.p_of("separation", "cloud"), self.p_of("gap", "cloud"))

    def table(self) -> pd.DataFrame:
        """Each statistic beside each null, at each k or number of components."""
        parts = [
            pd.DataFrame(
                {
                    "statistic": comparison.statistic,
                    "null": comparison.null,
                    "step": comparison.steps,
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

    @property
    def verdict(self) -> str:
        if self.p_value <= ALPHA:
            return "groups"
        return "continuum" if self.p_against_cloud <= ALPHA or self.dominant_axis else "none"


def smallest_group(n: int) -> int:
    return 3 if n < 36 else int(np.clip(n // 30, 4, 10))


def weigh_evidence(
    views: Views, ks: Sequence[int], *, seed: int, n_jobs: int | None, thorough: bool
) -> Evidence:
    """Test `views` for groups. Unless `thorough`, stop drawing once a statistic has lost."""
    focused = views.focused[:, :TESTED_COMPONENTS]
    wide = views.wide[:, :TESTED_COMPONENTS]
    n = len(wide)
    lengths = np.linalg.norm(balanced(focused) if views.many_features else focused, axis=0)
    dimensions = _COMPONENT_COUNTS[min(max(2, n // 6), wide.shape[1]) >= _COMPONENT_COUNTS]

    def separation(bases: Floats, rng: np.random.Generator) -> Floats:
        return _separations(bases * lengths, ks, rng)

    def gap(bases: Floats, _: np.random.Generator) -> Floats:
        return np.log(np.maximum(widest_gaps(bases, dimensions, smallest_group(n)).widths, 1))

    nulls = null_models(views)
    comparisons = []
    for statistic, measure, scores, steps in [
        ("separation", separation, focused, np.array(ks)),
        ("gap", gap, wide, dimensions),
    ]:
        observed = measure(_basis(scores), stream(seed, statistic))[0]
        for null, draw in nulls[statistic].items():
            comparison = Comparison(statistic, null, steps, observed, np.empty((0, len(steps))))
            comparisons.append(_compare(comparison, draw, measure, seed, n_jobs, thorough))
            if not thorough and 2 * comparisons[-1].p_value > ALPHA:
                break

    margins = np.min([c.standardised[0] for c in comparisons if c.statistic == "gap"], axis=0)
    sides = widest_gaps(_basis(wide), dimensions, smallest_group(n)).sides[0, margins.argmax()]
    variances = np.append(np.sum(wide**2, axis=0), 0)
    return Evidence(comparisons, sides, variances[0] > 2 * max(variances[1], views.noise[0]))


def _compare(
    blank: Comparison, draw: Draw, measure: Measure, seed: int, n_jobs: int | None, thorough: bool
) -> Comparison:
    def batch(index: int) -> tuple[Floats]:
        rng = stream(seed, blank.statistic, blank.null, index)
        return (measure(draw(_BATCHES[index], rng), rng),)

    def drawn(*indices: int) -> list[Floats]:
        return [piece[0] for piece in resumable_map(batch, indices, n_jobs)]

    if thorough:
        return blank._replace(drawn=np.vstack(drawn(0, 1, 2, 3)))
    first = blank._replace(drawn=np.vstack(drawn(0, 1)))
    if first.p_value > 2 * ALPHA:
        return first
    return first._replace(drawn=np.vstack([first.drawn, *drawn(2, 3)]))


def _basis(scores: Floats) -> Floats:
    return (scores / np.linalg.norm(scores, axis=0))[None]


def _separations(sets: Floats, ks: Sequence[int], rng: np.random.Generator) -> Floats:
    shares = []
    for k in ks:
        leading = sets[:, :, : k - 1]
        # Capping the length of each sample keeps long tails from counting as groups.
        lengths = np.linalg.norm(leading, axis=2, keepdims=True)
        cap = _CAP * np.median(lengths, axis=1, keepdims=True)
        capped = leading / np.maximum(lengths, cap + 1e-12)
        total = capped.var(axis=1).sum(axis=1) * sets.shape[1]
        shares.append(hartigan_kmeans(capped, k, n_init=4, rng=rng).within / total)
    return -np.log(np.maximum(shares, 1e-9)).T
