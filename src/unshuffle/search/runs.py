"""The resamples, and the labels that a clusterer gave them."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Ints
from unshuffle._core.seeds import stream
from unshuffle.search import thresholds


class Runs(NamedTuple):
    labels: Ints  # (runs that ended well, samples), with -1 for a sample that was left out
    error: str = ""  # why some did not


def resamples(n: int, runs: int, seed: int) -> Ints:
    """(runs, samples held). The part left out goes round, so that a few runs hold every sample."""
    rng = stream(seed, "resample")
    size = int(thresholds.RESAMPLED_SHARE * n)
    subsets = np.empty((runs, size), np.int32)
    for run in range(runs):
        if run % 5 == 0:
            order = rng.permutation(n)
        subsets[run] = np.roll(order, (run % 5) * (n - size))[:size]
    return subsets
