"""Pre-ranked gene-set enrichment analysis (Subramanian et al. 2005), as fgsea defines it."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.gsea_null import ROUNDING, null_of, running_sums
from unshuffle.data.gene_sets import Members


class Enrichment(NamedTuple):
    """Arrays of lists × sets. The last two are NaN where the score is not positive."""

    scores: Floats
    normalised: Floats
    p_values: Floats


def preranked(ranks: Ints, weights: Floats, sets: Members, rng: np.random.Generator) -> Enrichment:
    """Test each set for lying near the top of each list. To test the bottom, reverse the list.

    `ranks` has each gene's place in each list, from 0 at the top. `weights` has the size of the
    score at each place, above zero. The lists share those, so one null distribution serves all.
    No set may be empty, hold all genes, or hold one twice.
    """
    scores = enrichment_scores(ranks, weights, sets)
    null = null_of(weights, np.unique(sets.sizes), rng)
    high = np.where(scores > 0, scores, np.nan)
    return Enrichment(scores, high / null.means(sets.sizes), null.p_values(high, sets.sizes))


def enrichment_scores(ranks: Ints, weights: Floats, sets: Members) -> Floats:
    """Where the running sum is farthest from zero. Only the members' places are visited."""
    n = len(weights)
    starts = sets.starts
    keys = np.min_scalar_type(max(n * len(starts), 2**16))  # 32 bits sort fastest
    offsets = np.repeat(np.arange(len(starts)) * n, sets.sizes).astype(keys)
    fall = np.repeat(1 / (n - sets.sizes), sets.sizes)
    earlier = np.arange(len(offsets)) - np.repeat(starts, sets.sizes)
    scores = np.empty((len(ranks), len(starts)))
    for row, of_genes in enumerate(ranks.astype(keys)):
        places = (np.sort(of_genes.take(sets.genes) + offsets) - offsets).astype(np.intp)
        rises = weights.take(places)
        rises /= np.repeat(np.add.reduceat(rises, starts), sets.sizes)
        rises[starts[1:]] -= 1  # so that one cumulative sum starts again at each set
        sums = np.cumsum(rises) - (places - earlier) * fall
        rises[starts[1:]] += 1
        top = np.maximum.reduceat(sums, starts)
        bottom = np.minimum.reduceat(sums - rises, starts)
        scores[row] = np.where(top + bottom > -ROUNDING, top, bottom)
    return scores


def leading_count(places: Ints, weights: Floats) -> int:
    """How many of a set's members, at these rising places, come up to the peak of its sum."""
    return int(running_sums(places, weights)[0].argmax()) + 1
