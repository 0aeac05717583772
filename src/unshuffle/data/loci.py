"""Columns that hold the alleles of one locus.

The readers of genotypes name them `Loc1.allele1` and `Loc1.allele2`. So a DataFrame says by itself
that its numbers are names, however it is cut or saved. Other tables have pairs such as `L1a` and
`L1b`, whose values must show it.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from unshuffle._core.arrays import Floats

_PAIR = re.compile(r"(.+?)(?:a \1b|(?<![a-z])A \1B|[ _.-]1 \1[ _.-]2| \1(?:\.1)?| )")
_ALLELE = ".allele"
SHORTEST_FRAGMENT = 30  # bases
FEWEST_LOCI = 3  # for the values to show that they are genotypes
HOMOZYGOUS = 0.15  # two measurements are seldom equal this often,
_UNLIKE = 0.4  # unless they differ by far less than those of two samples do


def allele_columns(loci: Iterable[str], ploidy: int) -> list[str]:
    return [f"{locus}{_ALLELE}{copy}" for locus in loci for copy in range(1, ploidy + 1)]


def declared_loci(names: Sequence[str]) -> dict[str, list[int]]:
    """The columns of each locus, if most are named as by `allele_columns`."""
    loci: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        locus, _, copy = name.rpartition(_ALLELE)
        if locus and copy.isdecimal():
            loci.setdefault(locus, []).append(column)
    return loci if sum(map(len, loci.values())) > len(names) / 2 else {}


def named_pairs(names: Sequence[str]) -> list[int]:
    """The first column of each pair, if most columns are in one."""
    firsts = [c for c in range(len(names) - 1) if _PAIR.fullmatch(f"{names[c]} {names[c + 1]}")]
    overlap = any(after == first + 1 for first, after in pairwise(firsts))
    return firsts if len(firsts) > len(names) / 3 and not overlap else []


def locus_name(columns: Sequence[str]) -> str:
    """Return "L1" for `L1a` and `L1b`, and for `L1.allele1` and `L1.allele2`."""
    if pair := _PAIR.fullmatch(" ".join(columns[:2])):
        return pair[1].rstrip(" _.-") or columns[0]
    return columns[0].rpartition(_ALLELE)[0] or columns[0]


def are_fragment_sizes(pairs: Iterable[Floats]) -> bool:
    """Whether these pairs of columns hold microsatellites. A gap, 0 or -9 is passed over."""
    typed = (pair[(pair > 0).all(axis=1)] for pair in pairs)
    loci = [locus for locus in typed if len(locus)]
    if len(loci) < FEWEST_LOCI:
        return False
    sizes = np.vstack(loci)
    if sizes.min() < SHORTEST_FRAGMENT or (sizes != sizes.round()).any():
        return False
    unlike = [np.mean(np.diff(locus) ** 2) >= 2 * _UNLIKE * locus.var() for locus in loci]
    return bool(np.mean(np.diff(sizes) == 0) >= HOMOZYGOUS and np.mean(unlike) > 0.5)
