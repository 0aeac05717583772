"""How a table spells both alleles in one cell, if it does: 152156, 0102, 12, 152/156, A/G or AG."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from unshuffle.data.loci import FEWEST_LOCI, HOMOZYGOUS, named_pairs
from unshuffle.io._genotypes.lines import top_of, usual_width
from unshuffle.io._genotypes.packed import are_packed
from unshuffle.io._genotypes.symbols import NUMBERED_ALLELE, as_typed, is_gap, is_zero
from unshuffle.io._reader import Request
from unshuffle.io._tables.codes import named_like_loci
from unshuffle.io._text import Text

Genotype = tuple[str, str]

_ALLELE = rf"{NUMBERED_ALLELE.pattern}|-9|NA|[A-Za-z.?*-]"
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]*)?[eE]\+?0?[2-5]")
_LOOKED_AT = 60  # columns


class Spelling(NamedTuple):
    pattern: re.Pattern[str]  # with a group for each allele
    digits: int = 0  # to an allele, if nothing stands between two numbers
    from_zero: bool = False  # whether 0 is the reference allele, as in a VCF's 0/1, and not a gap

    @property
    def takes_names(self) -> bool:
        """Whether only its name shows that a column is a locus. 12 could as well be an age."""
        return self.digits == 1

    def split(self, cell: str) -> Genotype | None:
        if is_gap(cell) or is_zero(cell):
            return "", ""
        if parts := self.pattern.fullmatch(as_typed(cell)):
            return parts[1], parts[2]
        # A genotype that a spreadsheet has rounded is to be refused, not set aside.
        return (cell, "") if self.digits and _ROUNDED.fullmatch(cell) else None


_SPELLINGS = [
    Spelling(re.compile(rf"({_ALLELE}) ?[/|:\s] ?({_ALLELE})")),
    Spelling(re.compile(r"(?i)([ACGTDIN0-])([ACGTDIN0-])")),
    Spelling(re.compile(r"(?i)([ABN0-])([ABN0-])")),
    Spelling(re.compile(r"(0|[0-9]{2,3})[-_](0|[0-9]{2,3})")),
    Spelling(re.compile(r"([0-9]{2,3})[/,]?([0-9]{3})"), 3),
    Spelling(re.compile(r"([0-9]{1,2})([0-9]{2})"), 2),
    Spelling(re.compile(r"([0-9]{1,3})([0-9]{3})"), 3),
    Spelling(re.compile(r"([1-9])([1-9])"), 1),
]


def find_spelling(text: Text, request: Request) -> Spelling | None:
    """That of most columns, by the first rows."""
    records = top_of(text).rows
    width = usual_width(records)
    rows = [record.cells[-_LOOKED_AT:] for record in records if len(record.cells) == width]
    body = rows[2:] if len(rows) > 9 else rows[1:]  # a title may be as wide as the header
    columns = [column for column in zip(*body, strict=True) if not all(map(is_gap, column))]
    for spelling in _SPELLINGS:
        if spelling.takes_names and not (rows and named_like_loci(rows[0])):
            continue
        loci = [known for column in columns if (known := _known(column, spelling.split))]
        if len(loci) < max(FEWEST_LOCI, len(columns) / 2):
            continue
        genotypes = [genotype for locus in loci for genotype in locus]
        if _are_genotypes(loci, spelling) or _are_loci_of_model(rows[0], request):
            return spelling._replace(from_zero=_count_from_zero(genotypes))
    return None


def _known(cells: Iterable[str], split: Callable[[str], Genotype | None]) -> list[Genotype]:
    """The genotypes without a gap, or none if more than one cell is something else."""
    known = []
    n_others = 0
    for cell in cells:
        if (genotype := split(cell)) is None:
            if (n_others := n_others + 1) > 1:
                return []
        elif not any(map(is_gap, genotype)):
            known.append(genotype)
    return known


def _are_genotypes(loci: list[list[Genotype]], spelling: Spelling) -> bool:
    """Dates, ratios and counts seldom have two equal halves."""
    genotypes = [genotype for locus in loci for genotype in locus]
    if sum(map(_are_scores, loci)) > len(loci) / 2:
        return False
    if spelling.digits:
        return _are_packed(genotypes, spelling.digits)
    if _count_from_zero(genotypes):
        return True
    named = [pair for pair in genotypes if not all(map(is_zero, pair))]
    n_halved = sum(any(map(is_zero, pair)) for pair in named)
    homozygous = [first.upper() for first, second in named if first.upper() == second.upper()]
    if len(set(homozygous)) < 2 or n_halved > 0.1 * len(named):
        return False
    return len(homozygous) >= HOMOZYGOUS * len(named) or _are_packed(named, 3)


def _are_scores(cells: list[Genotype]) -> bool:
    """Whether one half is always the same while the other varies, as in 7/10 or 20/40."""
    fewer, more = sorted(len(set(half)) for half in zip(*cells, strict=True))
    return fewer == 1 and more > 2


def _are_packed(genotypes: list[Genotype], digits: int) -> bool:
    numbers = [first + second.zfill(digits) for first, second in genotypes]
    whole = [float(number) for number in numbers if number.isdecimal()]
    return len(whole) > len(genotypes) / 2 and are_packed(np.array(whole), digits)


def _are_loci_of_model(names: list[str], request: Request) -> bool:
    """One or two new samples are too few for their values to tell."""
    loci = {feature.rpartition("=")[0] for feature in request.features} - {""}
    loci |= {locus.removesuffix("a") for locus in loci}  # a model of pairs has L1a for L1
    return len(loci.intersection(names)) >= FEWEST_LOCI and not named_pairs(names)


def _count_from_zero(genotypes: list[Genotype]) -> bool:
    tally = Counter("".join(sorted(genotype)) for genotype in genotypes)
    common = sum(tally[genotype] for genotype in ("00", "01", "11"))
    return common > 0.8 * len(genotypes) and (tally["01"] > tally["12"] or common == len(genotypes))
