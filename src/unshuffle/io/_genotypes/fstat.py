"""FSTAT: four counts, the names of the loci, and each individual after its population's number."""

from itertools import islice, pairwise

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle.data.dataset import Dataset
from unshuffle.io._genotypes.datasets import Individuals, in_rows, of_alleles, population_names
from unshuffle.io._genotypes.lines import MOST_TITLES, top_of, word_rows
from unshuffle.io._genotypes.symbols import Calls, halves, refuse_symbols, whole_numbers
from unshuffle.io._reader import File, Request
from unshuffle.io._tables.codes import grid_of
from unshuffle.io._text import Record, Text


def is_fstat(file: File, _: Request) -> bool:
    return _counts(file.text) is not None


def read_fstat(file: File, request: Request) -> Dataset:
    counts = _counts(file.text)
    assert counts is not None
    _, n_loci, _, digits = map(int, counts.cells)
    rows = word_rows(file.text, counts.end)
    names = list(islice(rows, n_loci))
    if len(names) < n_loci or any(_is_individual(row) for row in names):
        raise InputError(f"this FSTAT file declares {n_loci:,} loci, but names fewer.")
    loci = [" ".join(row.cells) for row in names]
    grid = grid_of(rows, ["population", *loci], file.text.most_lines - n_loci)
    who = Individuals(None, {"population": population_names(grid.column(0))}, in_rows("FSTAT"))
    calls = Calls(grid.cells[:, 1:, None], grid.texts, loci)
    genotypes = whole_numbers(calls, who)
    refuse_symbols(
        np.array([len(text.lstrip("-0N")) > 2 * digits for text in grid.texts]), calls, who
    )
    if genotypes.max() < 10**digits:
        haploid = np.where(genotypes == 0, np.nan, genotypes)
        return of_alleles(haploid[:, :, None], loci, who, request)
    return of_alleles(halves(genotypes, digits), loci, who, request)


def _counts(text: Text) -> Record | None:
    """The row with the numbers of populations, loci, alleles and digits to an allele."""
    rows = top_of(text).words
    for row, name in pairwise(rows[:MOST_TITLES]):
        if len(row.cells) == 4 and all(cell.isdecimal() and len(cell) < 10 for cell in row.cells):
            is_header = row.cells[3] in ("1", "2", "3") and int(row.cells[1]) > 0
            return row if is_header and len(name.cells) < 3 and not _is_individual(name) else None
    return None


def _is_individual(row: Record) -> bool:
    return len(row.cells) > 1 and all(map(str.isdecimal, row.cells))
