"""Are there groups at all?

Two statistics are each set against every null of `_nulls`:

- *separation*, -log(within / total sum of squares) of k-means in the focused view, for each k;
- *gap*, the widest gap of `_gaps` in the wide view, for each number of components.

A statistic is standardised at each k (or number of components) over the data and the draws
together, and its maximum is compared, so trying many k costs no false positives. It must beat
every null. The better of the two p-values is then doubled.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.parallel import parallel_map
from unshuffle._core.seeds import stream
from unshuffle.centroid import hartigan_kmeans
from unshuffle.discovery import _nulls
from unshuffle.discovery._gaps import widest_gaps
from unshuffle.discovery._views import Views, balanced

ALPHA = 0.05
DRAWS = 199
TESTED_COMPONENTS = 10
_BATCHES = (49, 50, 50, 50)
_DEPTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10])

Draw = Callable[[int, np.random.Generator], Floats]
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
        return min(1.0, 2 * max(comparison.p_value for comparison in tried))

    @property
    def p_value(self) -> float:
        return min(self.p_of("separation"), self.p_of("gap"))

    @property
    def p_against_cloud(self) -> float:
        return min(self.p_of("separation", "cloud"), self.p_of("gap", "cloud"))

    @property
    def verdict(self) -> str:
        if self.p_value <= ALPHA:
            return "groups"
        return "continuum" if self.p_against_cloud <= ALPHA or self.dominant_axis else "none"


def smallest_group(n: int) -> int:
    return 3 if n < 30 else int(np.clip(n // 30, 4, 10))


def weigh_evidence(
    views: Views, ks: Sequence[int], *, seed: int, n_jobs: int | None, thorough: bool
) -> Evidence:
    """Test `views` for groups. Unless `thorough`, stop drawing once a statistic has lost."""
    focused, wide = views.focused[:, :TESTED_COMPONENTS], views.wide[:, :TESTED_COMPONENTS]
    n = len(wide)
    lengths = np.linalg.norm(balanced(focused) if views.many_features else focused, axis=0)
    depths = _DEPTHS[min(max(2, n // 6), wide.shape[1]) >= _DEPTHS]

    def separation(bases: Floats, rng: np.random.Generator) -> Floats:
        return _separations(bases * lengths, ks, rng)

    def gap(bases: Floats, _: np.random.Generator) -> Floats:
        return np.log(np.maximum(widest_gaps(bases, depths, smallest_group(n)).widths, 1))

    bends = _bends(views)
    # Separation also feels bends too faint to have a component of their own, so it meets them all.
    all_bends = bends and bends._replace(components=TESTED_COMPONENTS)

    comparisons = []
    for statistic, measure, scores, steps, winding in [
        ("separation", separation, focused, np.array(ks), all_bends),
        ("gap", gap, wide, depths, bends),
    ]:
        observed = measure(_basis(scores), stream(seed, statistic))[0]
        for null, draw in _null_models(scores, winding).items():
            comparison = Comparison(statistic, null, steps, observed, np.empty((0, len(steps))))
            comparisons.append(_compare(comparison, draw, measure, seed, n_jobs, thorough))
            if not thorough and 2 * comparisons[-1].p_value > ALPHA:
                break

    margins = np.min([c.standardised[0] for c in comparisons if c.statistic == "gap"], axis=0)
    sides = widest_gaps(_basis(wide), depths, smallest_group(n)).sides[0, margins.argmax()]
    variances = np.append(np.sum(wide**2, axis=0), 0)
    return Evidence(comparisons, sides, variances[0] > 2 * max(variances[1], views.noise[0]))


def _bends(views: Views) -> _nulls.Bends | None:
    """How freely a winding curve may bend, or None if it is no fair rival to groups.

    Such a curve can be threaded through any cloud. So it is kept out of the components that hold
    only noise, and must account for the data: what it leaves may be no stronger than what
    features without any correlation show.
    """
    squares = np.sum(views.wide**2, axis=0)
    bends = _nulls.Bends(degree=3, components=min(len(squares), TESTED_COMPONENTS))
    if views.many_features:
        last = min(len(squares), len(views.noise)) - 1
        edge = views.noise[0] * squares[last] / views.noise[last]
        bends = _nulls.Bends(degree=9, components=int(np.sum(squares > edge)))
    if bends.components < 2:
        return None
    curve = _nulls.winding_curve(views.wide[:, :TESTED_COMPONENTS], bends)
    return bends if curve.largest_residual <= views.noise[0] else None


def _null_models(scores: Floats, bends: _nulls.Bends | None) -> dict[str, Draw]:
    def along(curve: _nulls.Curve) -> Draw:
        return lambda count, rng: _nulls.draw_curve(curve, len(scores), count, rng)

    models: dict[str, Draw] = {
        "cloud": lambda count, rng: _nulls.draw_cloud(scores.shape, count, rng),
        "gentle curve": along(_nulls.gentle_curve(scores)),
    }
    if bends:
        models["winding curve"] = along(_nulls.winding_curve(scores, bends))
    return models


def _compare(
    blank: Comparison, draw: Draw, measure: Measure, seed: int, n_jobs: int | None, thorough: bool
) -> Comparison:
    def batch(index: int) -> Floats:
        rng = stream(seed, blank.statistic, blank.null, index)
        return measure(draw(_BATCHES[index], rng), rng)

    if thorough:
        return blank._replace(drawn=np.vstack(list(parallel_map(batch, range(4), n_jobs))))
    first = blank._replace(drawn=np.vstack(list(parallel_map(batch, (0, 1), n_jobs))))
    if first.p_value > 2 * ALPHA:
        return first
    return first._replace(drawn=np.vstack([first.drawn, *parallel_map(batch, (2, 3), n_jobs)]))


def _basis(scores: Floats) -> Floats:
    return (scores / np.linalg.norm(scores, axis=0))[None]


def _separations(sets: Floats, ks: Sequence[int], rng: np.random.Generator) -> Floats:
    # Capping the length of each sample keeps long tails from counting as groups.
    lengths = np.linalg.norm(sets, axis=2, keepdims=True)
    capped = sets / np.maximum(lengths, np.median(lengths, axis=1, keepdims=True) + 1e-12)
    total = capped.var(axis=1).sum(axis=1) * sets.shape[1]
    within = [hartigan_kmeans(capped, k, n_init=2, rng=rng).within for k in ks]
    return -np.log(np.maximum(np.array(within) / total, 1e-9)).T
