"""Thinning runs of linked genotypes, whose few haplotypes would pass for groups.

Populations correlate SNPs too, but only as far as they leave too few heterozygotes (Wahlund 1928),
and they do so wherever the SNPs lie. What is left over between nearby ones is linkage.
"""

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.data.scales import MAX_TABLE_FEATURES

_MOST_SAMPLES = 500
_WINDOW = 128  # kept SNPs
_LEAST_LINK = 0.1**0.5  # a correlation
_BEYOND_CHANCE = 4.5  # standard errors
_RANDOM_MATING = 0.75, 1.5  # the usual variance over that of Hardy and Weinberg
_NEARNESS = 10  # how many times as often neighbours are linked as distant SNPs


def unlinked(X: Floats, order: Ints) -> Mask:
    """The columns to keep: all, unless X holds diploid genotypes in their order on the genome.

    The first samples of `order` are looked at.
    """
    kept = np.ones(X.shape[1], bool)
    X = X[order[:_MOST_SAMPLES]].astype(np.float32)
    varied = np.flatnonzero(np.fmax.reduce(X) > np.fmin.reduce(X))
    if len(varied) <= MAX_TABLE_FEATURES or np.nanmin(X) < 0 or np.nanmax(X) < 1.5:
        return kept
    X = np.ascontiguousarray(X.T[varied])
    means = np.nanmean(X, axis=1, keepdims=True)
    seen = np.sum(~np.isnan(X), axis=1)
    X = np.nan_to_num(X - means, copy=False)
    squares = np.einsum("ij,ij->i", X, X)
    inflation = squares / seen / np.maximum(means * (1 - means / 2), 1e-9)[:, 0]
    if not _RANDOM_MATING[0] < np.median(inflation) < _RANDOM_MATING[1]:
        return kept
    X /= np.sqrt(squares)[:, None]
    by_groups = np.sqrt(2 * np.maximum(1 - 1 / inflation, 0))
    bar = max(_LEAST_LINK, _BEYOND_CHANCE / np.sqrt(X.shape[1]))

    def links_at(lag: int) -> int:
        """Only positive ones. The alleles of one locus are neighbours, but exclude each other."""
        sides = (X[:lag], X[-lag:]), (X[lag:], X[:-lag])  # rolling X would copy it
        correlations = np.concatenate([np.einsum("ij,ij->i", *pair) for pair in sides])
        return int(np.sum(correlations - by_groups * np.roll(by_groups, lag) > bar))

    near = sum(links_at(lag) for lag in (1, 2, 3))
    far = sum(links_at(len(X) // 2 + lag) for lag in (1, 2, 3))
    if near > _NEARNESS * (far + 1):
        kept[varied] = _first_of_runs(X, by_groups, bar)
    return kept


def _first_of_runs(snps: Floats, by_groups: Floats, bar: float) -> Mask:
    kept = np.ones(len(snps), bool)
    recent = np.arange(0)
    for first in range(0, len(snps), _WINDOW):
        new = np.arange(first, min(first + _WINDOW, len(snps)))
        both = np.append(recent, new)
        linked = np.abs(snps[new] @ snps[both].T) - np.outer(by_groups[new], by_groups[both]) > bar
        linked &= new[:, None] > both
        for row in np.flatnonzero(linked.any(axis=1)):
            kept[new[row]] = not kept[both[linked[row]]].any()
        recent = both[kept[both]][-_WINDOW:]
    return kept
