"""GenAlEx: a row of counts, one of titles, and a header that names each locus once.

Each individual has an id, a population and its alleles. Any further columns describe it.
"""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded
from unshuffle.data.cells import is_number
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import locus_name, named_pairs
from unshuffle.io._genotypes.datasets import Individuals, in_rows, of_copies, population_names
from unshuffle.io._genotypes.lines import MOST_TITLES, top_of, usual_width, without_remarks
from unshuffle.io._genotypes.pairs import fragment_header
from unshuffle.io._genotypes.symbols import Calls, is_gap, of_calls
from unshuffle.io._reader import File, Request
from unshuffle.io._tables.codes import Grid, grid_of
from unshuffle.io._tables.layout import titles
from unshuffle.io._text import Record, Text


class _Header(NamedTuple):
    record: Record
    n_loci: int | None = None  # as declared; people often cut off the rows above the header
    n_individuals: int | None = None


def is_genalex(file: File, _: Request) -> bool:
    return _header(file.text) is not None


def read_genalex(file: File, request: Request) -> Dataset:
    text = file.text
    header = _header(text)
    assert header is not None
    top = top_of(text)
    names = header.record.cells
    names = names + [""] * (usual_width(top.rows) - len(names))
    rows = without_remarks(text.records(top.separator, header.record.end), len(names))
    grid = grid_of(rows, names, text.most_lines)
    filled = np.logical_or.reduce(np.array(list(map(bool, grid.texts)))[grid.cells])
    columns, ploidy = _allele_columns(grid, filled, header.n_loci)
    loci = [locus_name(names[at : at + ploidy]) for at in columns[::ploidy]]

    headings = titles([names[0], names[1] or "Pop", *names[2:]])
    others = [at for at in np.flatnonzero(filled).tolist() if at and at not in columns]
    about = {headings[at]: grid.column(at) for at in others}
    if 1 in others:
        about[headings[1]] = population_names(about[headings[1]])
    notes = []
    if header.n_loci and (header.n_individuals, header.n_loci) != (len(grid.cells), len(loci)):
        notes.append(
            f"The first row declares {header.n_individuals:,} individuals and {header.n_loci:,} "
            f"loci, but the table has {len(grid.cells):,} and {len(loci):,}. The table was used."
        )
    who = Individuals(grid.column(0), about, in_rows("GenAlEx"), notes)
    places = grid.cells[:, columns].reshape(len(grid.cells), len(loci), ploidy)
    used = {grid.texts[place] for place in np.unique(places)}
    if ploidy == 1 and all(symbol in ("0", "1") or is_gap(symbol) for symbol in used):
        bands = np.array([{"0": 0, "1": 1}.get(symbol, np.nan) for symbol in grid.texts], float)
        who = who._replace(notes=["They are bands that are absent (0) or present (1).", *notes])
        return of_copies(bands[places[:, :, 0]], loci, loci, who, request)
    return of_calls(Calls(places, grid.texts, loci), who, request)


def _header(text: Text) -> _Header | None:
    rows = top_of(text).rows
    for at, row in enumerate(rows[:MOST_TITLES]):
        counts = [int(cell) for cell in takewhile(_is_count, row.cells)]
        if len(counts) >= 3 and (header := _below_counts(counts, rows[at + 1 : at + 4])):
            return _Header(header, counts[0], counts[1])
    header = fragment_header(text)
    return _Header(header) if header and "" in header.unpadded[2:] else None


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10


def _below_counts(counts: list[int], rows: list[Record]) -> Record | None:
    """The header, if these count the loci, the individuals, the populations and those in each."""
    n_loci, n_individuals, n_populations, *sizes = counts
    if len(rows) < 2 or min(len(row.cells) for row in rows[1:]) < 3:
        return None
    is_title = not all([*rows[0].cells, "", ""][1:3]) or not _is_allele(rows[1].cells[2])
    header = rows[1] if is_title else rows[0]
    if not (n_loci and header.cells[2]) or any(map(is_number, header.cells[:2])):
        return None
    adds_up = 0 < n_populations <= len(sizes) and sum(sizes[:n_populations]) == n_individuals
    return header if adds_up or folded(header.cells[1]).startswith(("pop", "site")) else None


def _is_allele(cell: str) -> bool:
    return is_number(cell) or len(cell) == 1 or is_gap(cell)


def _allele_columns(grid: Grid, filled: Mask, n_loci: int | None) -> tuple[range, int]:
    """The columns with alleles, and how many of them make one locus."""
    names = grid.names
    candidates = range(1 if n_loci is None else 2, len(names))
    first = next((at for at in candidates if _starts_alleles(grid, at, n_loci)), None)
    if first is None:
        raise InputError("no column of this GenAlEx table holds alleles.")
    # An empty column comes before the coordinates, and words can only describe the individual.
    end = first
    while end < len(names) and (filled[end] or names[end]) and not _holds_words(grid, end):
        end += 1
    ploidy = next((at for at in range(first + 1, end) if names[at]), end) - first
    if ploidy > 1:
        last = first
        while last + ploidy <= end and names[last] and not any(names[last + 1 : last + ploidy]):
            last += ploidy
        return range(first, last), ploidy
    n_loci = n_loci or end - first
    n_further = end - first - 2 * n_loci
    if n_further == 0 or (n_further > 0 and named_pairs(names[first:end])):
        return range(first, first + 2 * n_loci), 2
    return range(first, min(end, first + n_loci)), 1


def _starts_alleles(grid: Grid, column: int, n_loci: int | None) -> bool:
    """Without the counts, it takes the empty cell beside a locus's name to show that."""
    if not grid.names[column] or _holds_words(grid, column):
        return False
    return n_loci is not None or grid.names[column + 1 : column + 2] == [""]


def _holds_words(grid: Grid, column: int) -> bool:
    cells = [grid.texts[place] for place in grid.cells[:20, column]]
    return sum(map(_is_allele, cells)) < len(cells) / 2
