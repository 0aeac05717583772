"""The rules for each kind of values, and for missing, negative and uninformative ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle.data.scales import EXPRESSION_SCALES, SCALES
from unshuffle.preprocessing._depth import depths, randomly_thinned_log, thinned_log
from unshuffle.preprocessing._disguise import Disguise, find_disguise
from unshuffle.preprocessing._linkage import linkage_steps, unlinked
from unshuffle.preprocessing._scales import missing_code, recognise_scale
from unshuffle.preprocessing._usable import SHALLOW, too_shallow, usable_part


@dataclass(frozen=True)
class Preparation:
    """All that was learnt from one cohort and is needed to treat another sample the same way."""

    scale: str
    means: Floats  # per feature, on the prepared scale
    logged: Mask  # per feature: a table's skewed columns
    missing_code: float | None = None
    disguise: Disguise | None = None  # how counts were saved, if not as they are
    depth: float = 0.0  # counts are thinned to this total
    offset: float = 0.0  # added to intensities before the log

    def apply(self, X: Floats) -> Floats:
        """Prepare samples that have the kept features. No sample affects another."""
        return self._levelled(self.rescaled(X))

    def narrowed(self, kept: Mask) -> "Preparation":
        """For samples that have only the `kept` features."""
        disguise, usual = self.disguise, self.usual_counts if self.depth else None
        if disguise and disguise.feature_units is not None:
            disguise = replace(disguise, feature_units=disguise.feature_units[kept])
        return replace(
            self,
            means=self.means[kept] if len(self.means) else self.means,
            logged=self.logged[kept],
            disguise=disguise,
            depth=self.depth * (1 if usual is None else float(usual[kept].sum() / usual.sum())),
        )

    def missing(self, X: Floats) -> Mask:
        return np.isnan(_decoded(X, self.missing_code))

    def counts(self, X: Floats) -> Floats:
        return _as_counts(X, self.disguise)

    def thin(self, counts: Floats, depth: float, rng: np.random.Generator) -> Floats:
        """Like `apply`, with one random thinning: samples of that depth are then equally noisy."""
        return self._levelled(randomly_thinned_log(counts, depth, rng))

    @property
    def usual_counts(self) -> Floats | None:
        return np.exp2(self.means) - 1 + 1e-9 if len(self.means) else None

    def rescaled(self, X: Floats) -> Floats:
        """The first half of `apply`: samples are not yet levelled, and gaps not filled."""
        X = _decoded(X, self.missing_code)
        if self.scale == "counts":
            return thinned_log(_as_counts(X, self.disguise), self.depth, self.usual_counts)
        if self.scale == "linear":
            values = np.maximum(X, 0) + self.offset
            if not self.offset and len(self.means):  # a zero, of which the first cohort had none
                values = np.where(values == 0, np.exp2(self.means.min() - 2), values)
            return np.log2(values, out=values).astype(np.float32, copy=False)
        values = X.astype(np.float64 if self.scale == "table" else np.float32)
        values[:, self.logged] = np.log2(np.maximum(values[:, self.logged], 1e-300))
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
    shallow: Mask  # the samples that were not kept because they have too few counts


def prepare(X: Floats, scale: str | None = None) -> Prepared:
    """Prepare X (samples × features, NaN where missing); `scale` overrides what is recognised."""
    if scale is not None and scale not in SCALES:
        raise InputError(f"Unknown scale '{scale}'. The scales are {', '.join(SCALES)}.")
    X = np.asarray(X, np.float64)
    samples, features, steps = usable_part(X, scale)
    kept = _part(X, samples, features)
    chosen = scale or recognise_scale(kept)
    disguise = None
    if chosen in EXPRESSION_SCALES and scale in (None, "counts"):
        disguise = find_disguise(kept)
        chosen = "counts" if disguise else chosen

    code = None if disguise or scale in ("counts", "table") else missing_code(kept)
    if code is not None:
        X = _decoded(X, code)
        samples, features, steps = usable_part(X, scale)
        steps.insert(0, f"Took {code} to mean a missing value.")
        kept = _part(X, samples, features)
        chosen = scale or recognise_scale(kept)
    if chosen == "binary" and not (free := unlinked(kept)).all():
        features[features], kept = free, kept[:, free]
        steps += linkage_steps(free)
    shallow = np.zeros(len(X), bool)
    if chosen == "counts":
        shallow[samples] = too_shallow(depths(_as_counts(kept, disguise)))
    if shallow.any():
        samples &= ~shallow
        kept = X[np.ix_(samples, features)]
        steps.append(
            f"Set aside {counted(shallow.sum(), 'sample')} with under {SHALLOW:.0%} of the usual "
            "depth, too few counts to be compared."
        )
        varies = np.fmax.reduce(kept) > np.fmin.reduce(kept)
        if not varies.any():
            raise InputError("There is nothing to group by: all samples with counts are alike.")
        features[features], kept = varies, kept[:, varies]
        if disguise and disguise.feature_units is not None:
            disguise = replace(disguise, feature_units=disguise.feature_units[varies])

    preparation = Preparation(chosen, np.empty(0), np.zeros(kept.shape[1], bool), code, disguise)
    preparation, totals, negative = _fit_scale(kept, preparation)
    values = preparation.rescaled(kept)
    preparation = replace(preparation, means=np.nanmean(values, axis=0, dtype=np.float64))
    gaps = int(np.isnan(values).sum())
    steps += scale_steps(preparation, scale is not None, totals, negative, gaps)
    values = preparation._levelled(values)
    if chosen in EXPRESSION_SCALES and np.ptp(values, axis=0).max() <= 1e-5 * np.abs(values).max():
        raise InputError(
            f"There is nothing to group by: taken as {SCALES[chosen]}, the samples differ only in "
            "their overall level. If that is what you measured, use the scale 'table'."
        )
    return Prepared(values, samples, features, preparation, steps, shallow)


def _part(X: Floats, samples: Mask, features: Mask) -> Floats:
    return X if samples.all() and features.all() else X[np.ix_(samples, features)]


def _decoded(X: Floats, code: float | None) -> Floats:
    return X if code is None else np.where(code == X, np.nan, X)


def _fit_scale(X: Floats, blank: Preparation) -> tuple[Preparation, Floats, int]:
    """Learn what the scale's transform needs. Also the depths, and how many values it raises."""
    if blank.scale in ("log", "binary"):
        return blank, np.empty(0), 0
    if blank.scale == "table":
        return replace(blank, logged=_skewed(X)), np.empty(0), 0

    negative = np.empty(0) if blank.disguise else X[X < 0]
    if negative.size > 0.45 * X.size or not (blank.disguise or (X > 0).any(axis=1).all()):
        raise InputError(
            f"{counted(negative.size, 'value')} are negative, too many for "
            f"{SCALES[blank.scale]}. Centred or log values need the scale 'log'."
        )
    if blank.scale == "counts":
        totals = depths(_as_counts(X, blank.disguise))
        # Too few samples to form a group may be shallower, so that one failure costs nothing.
        depth = float(np.sort(totals)[min(1 + len(X) // 40, 5)])
        return replace(blank, depth=depth), totals, negative.size

    offset = 0.0
    if np.nanmin(X) <= 0:
        # Negative intensities show how large the background noise is.
        noise = -np.median(negative) if negative.size > 0.01 * X.size else 0
        offset = float(f"{max(np.median(X[X > 0]) / 4, noise):.2g}")
    return replace(blank, offset=offset), np.empty(0), negative.size


def scale_steps(
    preparation: Preparation, asked: bool, totals: Floats, raised: int, gaps: int
) -> list[str]:
    """What `preparation` does, in sentences."""
    scale, offset, logged = preparation.scale, preparation.offset, preparation.logged.sum()
    how = "were taken, as you asked, for" if asked else "look like"
    steps = [f"The values {how} {SCALES[scale]}."]
    if raised:
        steps.append(f"Raised {counted(raised, 'negative value')} to zero.")
    if preparation.disguise:
        steps.append("They had been rescaled or logged; the counts were recovered from them.")
    if logged:
        steps.append(f"Took log2 of {counted(logged, 'skewed feature')}.")
    if scale == "counts":
        steps.append(
            f"Depth ran from {totals.min():,.0f} to {totals.max():,.0f} counts. Each value became "
            f"its expected log2(1 + count) at a common depth of {preparation.depth:,.0f}."
        )
    else:
        transforms = {
            "linear": f"Took log2(value + {offset:g})." if offset else "Took log2 of each value.",
            "log": "No log was taken.",
            "binary": "No log was taken, and samples were not rescaled.",
            "table": "Each feature was scaled to unit variance.",
        }
        steps.append(transforms[scale])
    if scale in EXPRESSION_SCALES:
        steps.append("Each sample was shifted to the same mean level.")
    if gaps:
        steps.append(f"Filled {counted(gaps, 'missing cell')} with the mean of the feature.")
    return steps


def _as_counts(X: Floats, disguise: Disguise | None) -> Floats:
    return disguise.counts(X) if disguise else np.maximum(X, 0)


def _skewed(X: Floats) -> Mask:
    """Positive features with a long right tail."""
    deviations = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0, dtype=np.float64)
    return (np.nanmin(X, axis=0) > 0) & (np.nanmean(deviations**3, axis=0) > 1)
