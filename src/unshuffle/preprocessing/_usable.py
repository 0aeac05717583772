"""Choosing the samples and features that carry information."""

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.wording import counted
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.preprocessing._scales import recognise_scale

SHALLOW = 0.01  # of the median depth
NOTHING_VARIES = "There is nothing to group by: every feature is constant or mostly empty."


def too_shallow(depths: Floats) -> Mask:
    """Failed libraries. Thinning the other samples to their depth would leave nothing."""
    shallow = depths < SHALLOW * np.median(depths)
    return shallow & (np.sum(~shallow) >= MIN_SAMPLES)


def usable_part(X: Floats, scale: str | None) -> tuple[Mask, Mask, list[str]]:
    """Return the samples to keep, the features to keep, and what was dropped in sentences."""
    seen = ~np.isnan(X)
    samples = (seen & (X != 0)).any(axis=1)
    # In a small table, or where it is common, all zeros is a pattern like any other.
    small_table = X.shape[1] <= MAX_TABLE_FEATURES and scale in (None, "table")
    if small_table and samples.any():
        guess = scale or recognise_scale(X[:, seen.any(axis=0)])
        by_chance = len(X) * np.prod(np.mean(X == 0, axis=0)) > 0.2
        if guess == "table" or (guess == "binary" and (by_chance or samples.mean() < 0.8)):
            samples = seen.any(axis=1)
    covered = seen[samples].sum(axis=0) * 2 >= max(samples.sum(), 1)
    samples &= seen[:, covered].sum(axis=1) * 2 >= covered.sum()
    usable = seen & samples[:, None]
    varies = X.max(axis=0, where=usable, initial=-np.inf) > X.min(0, where=usable, initial=np.inf)
    features = covered & varies
    if not features.any():
        raise InputError(NOTHING_VARIES)
    samples &= seen[:, features].any(axis=1)
    if scale == "counts" or X.shape[1] > MAX_TABLE_FEATURES:
        samples &= (seen & (X != 0))[:, features].any(axis=1) | (features.sum() < 2)
    if samples.sum() < MIN_SAMPLES:
        few = (
            f"There are only {len(X)} samples"
            if samples.all()
            else f"Only {samples.sum()} of the {len(X)} samples hold data (the others are all zero "
            "or mostly missing)"
        )
        raise InputError(f"{few}; finding groups takes at least {MIN_SAMPLES}.")
    return samples, features, dropped_steps(samples, covered, varies)


def dropped_steps(samples: Mask, covered: Mask, varies: Mask) -> list[str]:
    dropped = {
        "Set aside {}, all zero or more than half missing.": ((~samples).sum(), "empty sample"),
        "Dropped {} missing in more than half of the samples.": ((~covered).sum(), "feature"),
        "Dropped {}.": ((covered & ~varies).sum(), "constant feature"),
    }
    return [text.format(counted(n, noun)) for text, (n, noun) in dropped.items() if n]
