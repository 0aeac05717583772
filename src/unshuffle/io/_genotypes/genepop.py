"""Genepop: a title, the names of the loci, and after each line `Pop` some individuals."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_VARIANTS
from unshuffle.data.dataset import Dataset
from unshuffle.io._genotypes.datasets import Individuals, in_rows, of_alleles
from unshuffle.io._genotypes.lines import MOST_TITLES, is_remark
from unshuffle.io._genotypes.packed import are_packed
from unshuffle.io._genotypes.symbols import Calls, halves, whole_numbers
from unshuffle.io._reader import File, Request
from unshuffle.io._tables.codes import grid_of
from unshuffle.io._text import Record, Text

_POP = re.compile(r"(?i)pop(?:[\s_-]*\d+|[ \t]+[^,]*)?")
# A comma ends the name, unless a spreadsheet took it for a separator and saved another.
_NAME = re.compile(r"(?:[^,]*,|[^;\t]*[;\t])")
_INDIVIDUAL = re.compile(rf"{_NAME.pattern}[\s,;|]*\d+(?:$|[\s,;|])")
_BETWEEN = re.compile(r"[\s,;|]+")
# Any other table has nothing but lines of several words, so the search ends past both of these.
_MOST_LISTS = 8
_MOST_LISTED = 4000  # characters; the name of one locus may have a space too

Line = tuple[int, str]


def is_genepop(file: File, _: Request) -> bool:
    n_lists = 0
    n_listed = 0
    follows_pop = False
    for count, (_at, line) in enumerate(islice(_lines(file.text), MAX_VARIANTS)):
        if follows_pop and _INDIVIDUAL.match(line):
            return True
        follows_pop = count > 0 and _is_pop(line)
        if _BETWEEN.search(line) and not follows_pop:
            n_lists += 1
            n_listed += len(line)
        if n_lists > _MOST_LISTS and n_listed > _MOST_LISTED:
            break
    return False


def read_genepop(file: File, request: Request) -> Dataset:
    lines = list(_lines(file.text))
    first = next(
        at - 1
        for at in range(2, len(lines))
        if _is_pop(lines[at - 1][1]) and _INDIVIDUAL.match(lines[at][1])
    )
    ids: list[str] = []
    populations: list[str] = []
    rows = _individuals(lines[first:], ids, populations)
    top = list(islice(rows, 3))
    loci = _loci([line for _, line in lines[:first]], max(len(row.cells) for row in top))
    grid = grid_of(chain(top, rows), loci, len(lines) - first)
    who = Individuals(ids, {"population": populations}, in_rows("Genepop"))
    genotypes = whole_numbers(Calls(grid.cells[:, :, None], grid.texts, loci), who)
    lengths = np.array([len(text) * text.isdecimal() for text in grid.texts])[grid.cells]
    is_padded = any(re.match(r"0\d", text) for text in grid.texts)
    alleles = _alleles(genotypes, lengths.max(axis=0), is_padded=is_padded)
    return of_alleles(alleles, loci, who, request)


def _lines(text: Text) -> Iterator[Line]:
    """Without the quotation marks and empty cells that a spreadsheet adds."""
    stripped = (line.replace('"', "").rstrip(" \t\n,;|").lstrip() for line in text)
    return ((at, line) for at, line in enumerate(stripped) if line)


def _is_pop(line: str) -> bool:
    return _POP.fullmatch(line) is not None


def _loci(lines: list[str], count: int) -> list[str]:
    """The last `count` names, if they fill whole lines; above them is the title."""
    for titles in range(1, MOST_TITLES + 1):
        by_commas = [name.strip() for line in lines[titles:] for name in re.split("[,;\t]", line)]
        by_blanks = [name for line in lines[titles:] for name in _BETWEEN.split(line)]
        for names in (list(filter(None, by_commas)), by_blanks):
            if len(names) == count:
                return names
    untitled = [name for line in lines for name in _BETWEEN.split(line)]
    if len(untitled) == count:
        return untitled
    raise InputError(
        f"the first individuals have {count} genotypes, but the lines above them do not name "
        f"{count} loci. A Genepop file has a title, and then the name of each locus."
    )


def _individuals(lines: list[Line], ids: list[str], populations: list[str]) -> Iterator[Record]:
    """The genotypes of each, which may go on in further lines. Fills `ids` and `populations`."""
    n_populations = 0
    row = None
    for at, line in lines:
        if _is_pop(line):
            n_populations += 1
        elif row and re.fullmatch(r"[\d\s]+", line):
            row.cells.extend(line.split())
        elif _INDIVIDUAL.match(line) or not is_remark(Record([line], at, at + 1)):
            if row:
                yield row
            if not (name := _NAME.match(line)):
                raise InputError(f"line {at + 1} has no comma after the individual's name.")
            ids.append(name[0][:-1].strip())
            populations.append(f"pop{n_populations}")
            row = Record(list(filter(None, _BETWEEN.split(line[name.end() :]))), at, at + 1)
    if row:
        yield row


def _alleles(genotypes: Floats, lengths: Ints, *, is_padded: bool) -> Floats:
    """Each locus has two or three digits to an allele, and one allele or two."""
    if not is_padded and lengths.max() <= 4:
        for digits in (2, 3):
            if are_packed(genotypes, digits):
                return halves(genotypes, digits)
    haploid = np.where(genotypes == 0, np.nan, genotypes)[:, :, None]
    if lengths.max() <= 3:
        return haploid
    # Among diploid loci a haploid one, such as a mitochondrial, counts as homozygous.
    diploid = halves(genotypes, np.where(lengths > 4, 3, 2))
    return np.where((lengths <= 3)[:, None], haploid, diploid)
