"""Two alleles as one number, such as 152156 or 0102. A spreadsheet drops the leading zeros."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.data.loci import HOMOZYGOUS, SHORTEST_FRAGMENT
from unshuffle.io._genotypes.symbols import halves

_MOST_APART = 100  # bases, for nearly all pairs of fragments of one locus
_FEWEST_HOMOZYGOUS = 0.03  # among microsatellites, which may have dozens of alleles
_HOMOZYGOUS_OF_ONE_DIGIT = 0.4  # one number in ten has two equal digits


def are_packed(genotypes: Floats, digits: int) -> bool:
    """Whether the numbers are pairs of alleles of so many `digits`. A gap is 0.

    The halves of one count in a hundred or a thousand are equal. Those of genotypes often are.
    """
    alleles = halves(genotypes.ravel(), digits)
    first, second = alleles[~np.isnan(alleles).any(axis=1)].T
    homozygous = first[first == second]
    if len(set(homozygous)) < 2:
        return False
    share = len(homozygous) / np.count_nonzero(genotypes)
    if digits < 3:
        fewest = _HOMOZYGOUS_OF_ONE_DIGIT if digits == 1 else HOMOZYGOUS
        return bool(share >= fewest and np.mean(np.isin(second, first)) > 0.8)
    are_fragments = np.nanmin(alleles) >= SHORTEST_FRAGMENT
    are_close = np.mean(np.abs(first - second) <= _MOST_APART) > 0.9
    return bool(are_close and share >= (_FEWEST_HOMOZYGOUS if are_fragments else HOMOZYGOUS))
