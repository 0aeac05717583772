"""Pairs of columns that hold the two alleles of one locus, in no order."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle.binary._bits import MISSING, Bits, Codes, Words, as_bits

Half = tuple[int, int, float]  # a row, the first column of a locus, and its only known allele


def loci_of(diploid: Any, width: int) -> list[int]:
    """The first column of each locus."""
    if isinstance(diploid, bool | np.bool_):
        firsts = np.arange(0, width if diploid else 0, 2)
    else:
        firsts = np.sort(np.ravel(diploid))
    is_whole = firsts.dtype.kind in "iu" or not len(firsts)
    # Each pair must lie within the columns, and share none with the next.
    if not is_whole or (np.diff(np.r_[-2, firsts, width]) < 2).any():
        raise InputError(
            f"diploid = {diploid!r} does not fit {width} columns. Give True if each two are one "
            "locus, or the first column of each pair."
        )
    return firsts.tolist()


def sort_alleles(values: Floats, loci: Sequence[int]) -> list[Half]:
    """In place. One allele alone could be either of the two, so it is taken out and returned."""
    halves = []
    for first in loci:
        locus = values[:, first : first + 2]
        rows = np.flatnonzero(np.isnan(locus).sum(axis=1) == 1)
        halves += [(int(row), first, float(np.nanmax(locus[row]))) for row in rows]
        locus[rows] = np.nan
        locus.sort(axis=1)
    return halves


def keep_alleles(filled: Floats, halves: Sequence[Half]) -> None:
    """In place. A locus with one allele was missing in the search, but filling must not lose it."""
    for row, first, allele in halves:
        if allele not in filled[row, first : first + 2]:
            filled[row, first : first + 2] = allele, np.nan


def allele_bits(codes: Codes, loci: Sequence[int]) -> Bits:
    """Bits by which two rows conflict once for each allele that one has and the other lacks.

    By columns, 182/186 and 186/190 would differ twice. So each allele gets a bit for its first
    copy and one for its second.
    """
    others = codes.cells.copy()
    others[:, [*loci, *(first + 1 for first in loci)]] = MISSING
    values = codes.decoded(codes.cells)
    has = []
    excludes = []
    for first in loci:
        locus = values[:, first : first + 2]
        known = ~np.isnan(locus[:, 0])
        for allele in np.unique(locus[known]):
            copies = np.sum(locus == allele, axis=1)
            has += [copies >= 1, copies == 2]
            excludes += [known & (copies < 1), known & (copies < 2)]
    plain = as_bits(others, codes.starts)
    return Bits(_with_bits(plain.has, has), _with_bits(plain.excludes, excludes))


def _with_bits(earlier: Words, bits: list[Mask]) -> Words:
    words = np.zeros((math.ceil(len(bits) / 64), earlier.shape[1]), np.uint64)
    for place, bit in enumerate(bits):
        words[place // 64] |= bit.astype(np.uint64) << np.uint64(place % 64)
    return np.vstack([earlier, words])
