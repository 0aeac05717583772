"""The rules for each kind of values, and for missing, negative and uninformative ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.wording import counted
from unshuffle.preprocessing._depth import (
    depths,
    find_disguise,
    randomly_thinned_log,
    thinned_log,
    unmask_counts,
)
from unshuffle.preprocessing._scales import MAX_TABLE_FEATURES, SCALES, recognise_scale

EXPRESSION_SCALES = ("counts", "linear", "log")


@dataclass(frozen=True)
class Preparation:
    """All that was learnt from one cohort and is needed to treat another sample the same way."""

    scale: str
    disguise: str  # how depth-scaled counts were saved, or ""
    depth: float  # counts are thinned to this total
    offset: float  # added to intensities before the log
    logged: Mask  # per feature: a table's skewed columns
    means: Floats  # per feature, on the prepared scale

    def apply(self, X: Floats) -> Floats:
        """Prepare samples that have the kept features. No sample affects another."""
        return self._levelled(self._rescaled(X))

    def thin(self, X: Floats, rng: np.random.Generator) -> Floats:
        """Like `apply` for counts, with one random thinning: all samples are then equally noisy."""
        return self._levelled(randomly_thinned_log(_as_counts(X, self.disguise), self.depth, rng))

    def _rescaled(self, X: Floats) -> Floats:
        if self.scale == "counts":
            return thinned_log(_as_counts(X, self.disguise), self.depth)
        if self.scale == "linear":
            values = np.maximum(X, 0) + self.offset
            return np.log2(values, out=values).astype(np.float32, copy=False)
        values = X.astype(np.float64 if self.scale == "table" else np.float32)
        values[:, self.logged] = np.log2(values[:, self.logged])
        return values

    def _levelled(self, values: Floats) -> Floats:
        """Bring samples to one level and fill the gaps, in place."""
        missing = np.isnan(values)
        values -= self.means
        values[missing] = 0
        if self.scale in EXPRESSION_SCALES:
            values -= (values.sum(axis=1, dtype=np.float64) / (~missing).sum(axis=1))[:, None]
            values[missing] = 0
        values += self.means
        return values


class Prepared(NamedTuple):
    values: Floats  # kept samples × kept features, complete
    samples: Mask
    features: Mask
    preparation: Preparation
    steps: list[str]  # what was done, in sentences


def prepare(X: Floats, scale: str | None = None) -> Prepared:
    """Prepare X (samples × features, NaN where missing); `scale` overrides what is recognised."""
    if scale is not None and scale not in SCALES:
        raise InputError(f"Unknown scale '{scale}'. The scales are {', '.join(SCALES)}.")
    X = np.asarray(X, np.float64)
    samples, features, steps = _usable(X, scale)
    kept = X if samples.all() and features.all() else X[np.ix_(samples, features)]

    chosen = scale or recognise_scale(kept)
    disguise = ""
    if chosen in EXPRESSION_SCALES and scale in (None, "counts"):
        disguise = find_disguise(kept) or ""
        chosen = "counts" if disguise else chosen
    how = "were taken, as you asked, for" if scale else "look like"
    steps.append(f"The values {how} {SCALES[chosen]}.")

    preparation = Preparation(
        chosen, disguise, 0.0, 0.0, np.zeros(kept.shape[1], bool), np.empty(0)
    )
    preparation, said = _fit_scale(kept, preparation)
    values = preparation._rescaled(kept)
    preparation = replace(preparation, means=np.nanmean(values, axis=0, dtype=np.float64))
    steps += said
    if chosen in EXPRESSION_SCALES:
        steps.append("Each sample was shifted to the same mean level.")
    if gaps := int(np.isnan(values).sum()):
        steps.append(f"Filled {counted(gaps, 'missing cell')} with the mean of the feature.")
    return Prepared(preparation._levelled(values), samples, features, preparation, steps)


def _usable(X: Floats, scale: str | None) -> tuple[Mask, Mask, list[str]]:
    """Choose the samples and features that carry information."""
    seen = ~np.isnan(X)
    samples = (seen & (X != 0)).any(axis=1)
    # In a small table, or when many samples share it, all zeros is a pattern like any other.
    small_table = X.shape[1] <= MAX_TABLE_FEATURES and scale in (None, "table")
    if small_table and samples.any():
        guess = scale or recognise_scale(X[:, seen.any(axis=0)])
        if guess == "table" or (guess == "binary" and samples.mean() < 0.8):
            samples = seen.any(axis=1)
    covered = seen[samples].sum(axis=0) * 2 >= max(samples.sum(), 1)
    samples &= seen[:, covered].sum(axis=1) * 2 >= covered.sum()
    usable = seen & samples[:, None]
    varies = X.max(axis=0, where=usable, initial=-np.inf) > X.min(0, where=usable, initial=np.inf)
    features = covered & varies
    if not features.any():
        raise InputError("There is nothing to group by: every feature is constant or mostly empty.")
    samples &= seen[:, features].any(axis=1)
    if scale == "counts" or X.shape[1] > MAX_TABLE_FEATURES:
        samples &= (seen & (X != 0))[:, features].any(axis=1) | (features.sum() < 2)
    if samples.sum() < MIN_SAMPLES:
        raise InputError(
            f"Only {samples.sum()} of the {len(X)} samples hold data (the others are all zero or "
            f"mostly missing); finding groups takes at least {MIN_SAMPLES}."
        )
    dropped = {
        "Set aside {}, all zero or more than half missing.": ((~samples).sum(), "empty sample"),
        "Dropped {} missing in more than half of the samples.": ((~covered).sum(), "feature"),
        "Dropped {}.": ((covered & ~varies).sum(), "constant feature"),
    }
    steps = [text.format(counted(n, noun)) for text, (n, noun) in dropped.items() if n]
    return samples, features, steps


def _fit_scale(X: Floats, blank: Preparation) -> tuple[Preparation, list[str]]:
    """Learn what the scale's transform needs, and describe it."""
    if blank.scale == "log":
        return blank, ["No further log was taken."]
    if blank.scale == "binary":
        return blank, ["No log was taken, and samples were not rescaled."]
    if blank.scale == "table":
        logged = _skewed(X)
        steps = [f"Took log2 of {counted(logged.sum(), 'skewed feature')}."] * bool(logged.any())
        return replace(blank, logged=logged), [*steps, "Each feature was scaled to unit variance."]

    negative = X[X < 0]
    if negative.size > 0.45 * X.size or not (X > 0).any(axis=1).all():
        raise InputError(
            f"{counted(negative.size, 'value')} are negative, too many for "
            f"{SCALES[blank.scale]}. Centred or log values need the scale 'log'."
        )
    steps = [f"Raised {counted(negative.size, 'negative value')} to zero."] * bool(negative.size)
    if blank.scale == "counts":
        if blank.disguise:
            steps.append("They had been divided by sequencing depth; the counts were recovered.")
        totals = depths(_as_counts(X, blank.disguise))
        # Too few samples to form a group may be shallower, so that one failure costs nothing.
        depth = float(np.sort(totals)[min(1 + len(X) // 40, 5)])
        steps.append(
            f"Depth ran from {totals.min():,.0f} to {totals.max():,.0f} counts. Each value became "
            f"its expected log2(1 + count) at a common depth of {depth:,.0f}."
        )
        return replace(blank, depth=depth), steps

    offset = 0.0
    if np.nanmin(X) <= 0:
        # Negative intensities show how large the background noise is.
        noise = -np.median(negative) if negative.size > 0.01 * X.size else 0
        offset = float(f"{max(np.median(X[X > 0]) / 4, noise):.2g}")
    steps.append(f"Took log2(value + {offset:g})." if offset else "Took log2 of each value.")
    return replace(blank, offset=offset), steps


def _as_counts(X: Floats, disguise: str) -> Floats:
    return unmask_counts(X, disguise) if disguise else np.maximum(X, 0)


def _skewed(X: Floats) -> Mask:
    """Positive features with a long right tail."""
    deviations = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0, dtype=np.float64)
    return (np.nanmin(X, axis=0) > 0) & (np.nanmean(deviations**3, axis=0) > 1)
