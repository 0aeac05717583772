"""The calls of one line of a VCF file."""

from unshuffle._core.arrays import Ints
from unshuffle._core.jit import kernel
from unshuffle.io._genotypes.datasets import GAP

_TAB, _DOT, _SLASH, _ZERO, _NINE, _COLON, _BAR = b"\t./09:|"
_MOST_ALLELES = 100  # in one call


@kernel
def count_copies(calls: Ints, copies: Ints) -> tuple[int, int]:
    """Fill `copies` with each call's number of alleles other than 0, or GAP if any is missing.

    Returns the most alleles in a known call, and the number of calls before the first faulty one.
    """
    end = len(calls)
    at = 0
    ploidy = 0
    for person in range(len(copies)):
        n_alleles = 0
        n_others = 0
        is_missing = False
        if at < end and (calls[at] == _SLASH or calls[at] == _BAR):  # VCF 4.4 may phase the first
            at += 1
        while True:
            start = at
            is_other = False
            while at < end and _ZERO <= calls[at] <= _NINE:
                is_other |= calls[at] != _ZERO
                at += 1
            if at == start:
                if at >= end or calls[at] != _DOT:
                    return ploidy, person
                is_missing = True
                at += 1
            n_alleles += 1
            n_others += is_other
            if at >= end or (calls[at] != _SLASH and calls[at] != _BAR):
                break
            at += 1
        if at < end and calls[at] == _COLON:
            while at < end and calls[at] != _TAB:
                at += 1
        if n_alleles > _MOST_ALLELES or (at < end and calls[at] != _TAB):
            return ploidy, person
        at += 1
        copies[person] = GAP if is_missing else n_others
        ploidy = ploidy if is_missing else max(ploidy, n_alleles)
    return ploidy, len(copies) + (at < end)
