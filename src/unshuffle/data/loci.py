"""Pairs of columns that are named like the two alleles of one locus."""

import re
from collections.abc import Sequence
from itertools import pairwise

_PAIR = re.compile(r"(.+?)(?:a \1b|(?<![a-z])A \1B|[ _.-]1 \1[ _.-]2| \1(?:\.1)?| )")
SHORTEST_FRAGMENT = 30  # bases


def named_pairs(names: Sequence[str]) -> list[int]:
    """The first column of each pair, if most columns are in one."""
    firsts = [c for c in range(len(names) - 1) if _PAIR.fullmatch(f"{names[c]} {names[c + 1]}")]
    overlap = any(after == first + 1 for first, after in pairwise(firsts))
    return firsts if len(firsts) > len(names) / 3 and not overlap else []
