"""Plain tables with both alleles in one cell. The loci may be the columns or the rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed
from unshuffle.data.codes import SURELY_IDS, is_sex, names_no_locus
from unshuffle.data.column_names import FEATURE_WORDS, SAMPLE_WORDS, named_like, names_individuals
from unshuffle.data.dataset import Dataset
from unshuffle.io._genotypes.datasets import Individuals, of_values, population_names, unnamed_loci
from unshuffle.io._genotypes.lines import without_remarks
from unshuffle.io._genotypes.spellings import Genotype, find_spelling
from unshuffle.io._genotypes.symbols import (
    Calls,
    is_gap,
    of_calls,
    of_snps,
    refuse_symbols,
    split_calls,
)
from unshuffle.io._reader import File, Request, SetAside, Side
from unshuffle.io._tables.codes import Grid, id_column, named_like_loci, read_grid
from unshuffle.io._tables.layout import titles

_COMPARED = 200  # rows and columns, for the way round
_CLEARLY = 1.5  # how much more often the cells of a locus agree than those of an individual
_names_alleles = named_like(r"alleles?|refalt|snp|variation")  # A/G, as in HapMap's second column


def holds_genotypes(file: File, request: Request) -> bool:
    return find_spelling(file.text, request) is not None


def read_genotypes(file: File, request: Request) -> Dataset:
    spelling = find_spelling(file.text, request)
    assert spelling is not None
    grid = read_grid(file.text.heads(), without_remarks)
    genotypes = list(map(spelling.split, grid.texts))
    columns = _genotype_columns(grid, genotypes, request)
    if spelling.takes_names:
        columns = [at for at in columns if named_like_loci([grid.names[at]])] or columns
    cells, loci, who = _by_individual(grid, columns, request)
    # A cell that is no genotype stays whole, so that it is refused as it was written.
    pairs = (pair or (f"{text} ", "") for text, pair in zip(grid.texts, genotypes, strict=True))
    calls = split_calls(cells, pairs, loci)
    are_snps = spelling.from_zero or _are_letters(calls)
    if are_snps and request.kind == "codes":
        return _as_written(cells, grid.texts, loci, who, request)
    if not spelling.from_zero:
        return of_calls(calls, who, request)
    gaps = np.array(list(map(is_gap, calls.symbols)))
    refuse_symbols(~gaps & ~np.array(list(map(str.isdecimal, calls.symbols))), calls, who)
    return of_snps(calls, gaps, who, request, reference="0")


def _are_letters(calls: Calls) -> bool:
    some = [calls.symbols[place] for place in np.unique(calls.places[:_COMPARED, :_COMPARED])]
    return any(symbol.isalpha() and not is_gap(symbol) for symbol in some)


def _as_written(
    cells: Ints, texts: list[str], loci: list[str], who: Individuals, request: Request
) -> Dataset:
    """For resolve, whose consensus then has the same symbols. The sex tells individuals apart."""
    about = dict(who.about)
    for name in who.about:
        if is_sex(name) and folded(name) not in request.named:
            places, sexes = pd.factorize(np.array(about.pop(name), object))
            cells = np.column_stack([cells, len(texts) + places])
            texts = [*texts, *sexes]
            loci = [*loci, name]
    return replace(of_values(cells, loci, who._replace(about=about)), codes=texts)


def _genotype_columns(grid: Grid, genotypes: list[Genotype | None], request: Request) -> list[int]:
    """Those in which most cells are genotypes, unless they are ids, places, years or the like."""
    top = grid.cells[:1000]

    def in_cells(by_text: list[bool]) -> Mask:
        return np.array(by_text)[top]

    n_known = in_cells([bool(pair and pair[0]) for pair in genotypes]).sum(axis=0)
    n_others = in_cells([pair is None for pair in genotypes]).sum(axis=0)
    is_homozygous = in_cells([bool(pair and pair[0] == pair[1]) for pair in genotypes])
    all_differ = (np.diff(np.sort(top, axis=0), axis=0) != 0).all(axis=0)
    are_ids = all_differ & ~is_homozygous.any(axis=0) & (len(top) >= SURELY_IDS)
    fits = (n_others <= n_known) & ~(are_ids & (are_ids.sum() <= 3))
    fits &= in_cells(list(map(bool, grid.texts))).any(axis=0) | (np.array(grid.names, object) != "")
    named = request.named
    fits &= [not _names_no_genotypes(name, named) for name in grid.names]
    if not (typed := np.flatnonzero(fits & (n_known > 0))).size:
        raise InputError("every column of genotypes was set aside.")
    # HapMap has columns of NA before the genotypes, whose own gaps are spelt otherwise.
    fits[: typed[0]] &= in_cells([text != "NA" for text in grid.texts])[:, : typed[0]].any(axis=0)
    return np.flatnonzero(fits).tolist()


def _names_no_genotypes(name: str, named: set[str]) -> bool:
    return folded(name) in named or names_no_locus(name) or _names_alleles(name)


def _by_individual(
    grid: Grid, columns: list[int], request: Request
) -> tuple[Ints, list[str], Individuals]:
    """The cells of the `columns` as individuals × loci, and the names of both."""
    headings = titles(grid.names)
    others = sorted(set(range(len(headings))) - set(columns))
    ids = None
    corner = ""
    if (column := id_column(grid)) in others:
        others.remove(column)
        ids = grid.column(column)
        corner = grid.names[column]
    names = [headings[at] for at in columns] if any(grid.names) else None
    about = {headings[at]: texts for at in others if any(texts := grid.column(at))}
    cells = grid.cells[:, columns]
    side = _side(cells, corner, ids, names, request)
    if side.samples_in == "rows":
        about |= {n: population_names(about[n]) for n in about if folded(n).startswith("pop")}
        return cells, names or unnamed_loci(len(columns)), Individuals(ids, about, side)
    note = SetAside(f"Columns that hold no genotypes were set aside: {listed(list(about), 8)}.")
    who = Individuals(names, {}, side, [note] if about else [])
    return cells.T, ids or unnamed_loci(len(cells)), who


def _side(
    cells: Ints, corner: str, ids: list[str] | None, names: list[str] | None, request: Request
) -> Side:
    """The genotypes of one locus agree far more often than those of one individual."""
    some = cells[:_COMPARED, :_COMPARED]
    down, across = _agreement(some), _agreement(some.T)
    by_content = request.side(
        "rows" if down >= across else "columns", "by the alleles that they share"
    )
    if min(some.shape) > 2 and max(down, across) > _CLEARLY * min(down, across):
        return by_content
    if ids is None or names is None:
        return request.side("rows", "as is usual for genotypes")
    if names_individuals(corner) or re.search(SAMPLE_WORDS, folded(corner)):
        return request.side("rows", f"the ids are headed '{corner}'")
    if re.search(f"{FEATURE_WORDS}|^loc|^rs", folded(corner)):
        return request.side("columns", f"the ids are headed '{corner}'")
    if named_like_loci(names) != named_like_loci(ids):
        return request.side("rows" if named_like_loci(names) else "columns", "by the names of loci")
    return by_content if min(some.shape) > 2 else request.side("rows", "as is usual for genotypes")


def _agreement(cells: Ints) -> float:
    """How often two cells of one column are equal."""
    n_rows, n_columns = cells.shape
    n_equal = np.sum(cells[:, None] == cells[None]) - cells.size
    return float(n_equal / max(1, n_columns * n_rows * (n_rows - 1)))
