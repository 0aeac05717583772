"""What 0/1 values and genotypes need, so that samples with many or few ones do not mislead."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.search import thresholds


def with_even_noise(values: Floats) -> Floats:
    """Scale each sample's deviations from the mean by the spread of its own 0/1 values.

    A tumour with few mutations, or a site with few species, has little room for noise. Such samples
    would huddle together like a group. The totals are not removed, as they may tell groups apart.
    """
    variances = values.var(axis=1) + 1 / values.shape[1]
    stretch = (np.median(variances) / variances) ** thresholds.NOISE_POWER
    stretch = stretch.clip(max=thresholds.MOST_STRETCH)
    means = stretch**2 @ values / np.sum(stretch**2)
    evened = values - means
    evened *= stretch[:, None]
    evened += means
    return evened


def evened_without_singletons(values: Floats, rng: np.random.Generator) -> Floats:
    """Like `with_even_noise`, with zeros for the variants that only one sample has.

    Those liken no two samples, and would give each sample that has many a component of its own. A
    few become Gaussian noise instead. Without any, two samples that share one variant are a group.
    """
    spreads = values.std(axis=0)
    shared = spreads**2 > 1 / len(values)
    evened = np.zeros_like(values)
    if shared.any():
        evened[:, shared] = with_even_noise(values[:, shared])
    noisy = np.flatnonzero(~shared)[:MANY_FEATURES]
    evened[:, noisy] = rng.normal(0, spreads[noisy], (len(values), len(noisy)))
    return evened
