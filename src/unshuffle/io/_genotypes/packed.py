"""Two alleles as one number, such as 152156 or 0102. A spreadsheet drops the leading zeros."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.data.loci import HOMOZYGOUS
from unshuffle.io._genotypes.symbols import halves

_MOST_APART = 100  # bases, for nearly all pairs of fragments of one locus


def are_packed(genotypes: Floats, digits: int) -> bool:
    """Whether the numbers are pairs of alleles of so many `digits`. A gap is 0.

    The halves of one count in a hundred or a thousand are equal. Those of genotypes often are.
    """
    alleles = halves(genotypes.ravel(), digits)
    first, second = alleles[~np.isnan(alleles).any(axis=1)].T
    homozygous = first[first == second]
    if len(set(homozygous)) < 2 or len(homozygous) < HOMOZYGOUS * np.count_nonzero(genotypes):
        return False
    if digits == 3:
        return bool(np.mean(np.abs(first - second) <= _MOST_APART) > 0.9)
    return bool(np.mean(np.isin(second, first)) > 0.8)
