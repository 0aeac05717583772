"""Which features belong to which metagene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from unshuffle._core.arrays import Floats, Ints, Mask

LEAD = 2.0
_MAD_TO_SD = 1.4826  # for a normal distribution


class MetageneFeatures(NamedTuple):
    score: Floats  # 1 for a feature of one metagene alone, 0 for one that is spread evenly
    metagene: Ints  # the one in which it weighs most
    selected: Mask
    loads_on: Mask  # (metagenes, features)

    @property
    def shared(self) -> Mask:
        """The features that load on several metagenes."""
        return self.loads_on.sum(axis=0) > 1


def metagene_features(components: ArrayLike) -> MetageneFeatures:
    """Score and select features as Kim and Park (2007) do, from components (k, n_features).

    A feature is selected if its score is 3 robust deviations above the median, and its largest
    loading is at least the median loading. It *loads on* a metagene if it is in that one's top
    tenth, with at least half of its own largest loading. Signed components count by their size.
    """
    loadings = np.abs(np.asarray(components, float))
    largest = loadings.max(axis=0)
    k = len(loadings)
    shares = np.where(largest > 0, loadings / np.maximum(loadings.sum(axis=0), 1e-300), 1 / k)
    score = np.clip(1 + xlogy(shares, shares).sum(axis=0) / np.log(max(k, 2)), 0, 1)
    robust_deviations = 3 * _MAD_TO_SD * np.median(np.abs(score - np.median(score)))
    # Among sparse components the threshold can pass 1, and leave out even the purest features.
    threshold = min(np.median(score) + robust_deviations, 0.99)
    present = largest > 1e-9 * largest.max()
    selected = (score >= threshold) & (largest >= np.median(loadings)) & present & (k > 1)
    in_top_tenth = loadings >= np.quantile(loadings, 0.9, axis=1, keepdims=True)
    loads_on = in_top_tenth & present & (loadings >= largest / 2)
    return MetageneFeatures(score, loadings.argmax(axis=0), selected, loads_on)


def leading_runs(factor: Floats, lead: float = LEAD) -> Mask:
    """For each row, its largest entries, down to the first that belongs to another row.

    An entry belongs to a row if it is over `lead` times as large there as in any other. Those
    that belong to none are passed over.
    """
    ordered = np.sort(np.vstack([factor, np.zeros(factor.shape[1])]), axis=0)
    owners = np.where(ordered[-1] > lead * ordered[-2], factor.argmax(axis=0), -1)
    members = np.zeros(factor.shape, bool)
    for number, row in enumerate(factor):
        order = np.argsort(-row, kind="stable")
        order = order[owners[order] >= 0]
        members[number, order[np.logical_and.accumulate(owners[order] == number)]] = True
    return members
