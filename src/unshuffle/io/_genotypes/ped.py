"""PLINK's genotypes as text: a .ped has a row for each individual, and a .tped for each variant."""

import re
from collections.abc import Callable

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle.data.cells import is_missing, is_number
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import numbered
from unshuffle.io._genotypes import pedigree
from unshuffle.io._genotypes.datasets import Individuals, in_rows
from unshuffle.io._genotypes.lines import top_of, usual_width, without_remarks, word_rows
from unshuffle.io._genotypes.symbols import Calls, is_gap, of_calls, of_snps, split_calls
from unshuffle.io._reader import File, Request, Side
from unshuffle.io._tables.codes import Grid, grid_of
from unshuffle.io._text import Record

Rows = list[list[str]]

_BEFORE_PEOPLE = 4  # columns of a .tped: chromosome, id, centimorgans and position
_BEFORE_VARIANTS = len(pedigree.PEDIGREE)
_SNP_ALLELES = [set("ACGTDI"), set("AB"), set("1234")]
_LOOKED_AT = 400  # alleles in a row
_FEW_HALVES = 0.05


def is_ped(file: File, _: Request) -> bool:
    return pedigree.ending(file.path) != ".tped" and _fits(
        file, ".ped", _BEFORE_VARIANTS, _are_pedigrees
    )


def is_tped(file: File, _: Request) -> bool:
    return _fits(file, ".tped", _BEFORE_PEOPLE, _are_variants)


def read_ped(file: File, request: Request) -> Dataset:
    grid = _grid(file, _BEFORE_VARIANTS)
    calls = _calls(grid, _BEFORE_VARIANTS)
    columns = [grid.column(column) for column in range(_BEFORE_VARIANTS)]
    who = pedigree.individuals(columns, in_rows("PLINK's .ped"))
    snps = [f"snp{number}" for number in numbered(calls.places.shape[1])]
    if path := pedigree.companion(file.path, ".map"):
        chromosomes, names, *_, positions = pedigree.read_columns(path, [4, 3])
        _check_count(len(snps), len(names), "variants", path.name)
        snps = list(map(pedigree.variant_id, names, chromosomes, positions))
    else:
        who = who._replace(notes=["There is no .map file beside it, so the SNPs were numbered."])
    return pedigree.with_companions(_dataset(calls._replace(loci=snps), who, request), path)


def read_tped(file: File, request: Request) -> Dataset:
    grid = _grid(file, _BEFORE_PEOPLE)
    places, symbols, _ = _calls(grid, _BEFORE_PEOPLE)
    snps = list(map(pedigree.variant_id, grid.column(1), grid.column(0), grid.column(3)))
    calls = Calls(places.swapaxes(0, 1), symbols, snps)
    side = Side("columns", "as PLINK's .tped has them")
    if path := pedigree.companion(file.path, ".tfam"):
        people = pedigree.read_columns(path, [6])
        _check_count(len(calls.places), len(people[0]), "individuals", path.name)
        who = pedigree.individuals(people, side)
    else:
        note = "There is no .tfam file beside it, so the individuals were numbered."
        who = Individuals(None, {}, side, [note])
    return pedigree.with_companions(_dataset(calls, who, request), path)


def _fits(file: File, suffix: str, n_before: int, starts_so: Callable[[Rows], bool]) -> bool:
    """Under another name than PLINK's, it must have no header, and plainly hold SNPs."""
    records = _first_rows(file)
    width = usual_width(records)
    rows = [record.cells for record in records if len(record.cells) == width]
    if width <= n_before:
        return False
    if pedigree.ending(file.path) == suffix:
        return True
    has_header = len(records[0].cells) != width and len(records[0].cells) > width / 3
    if width % 2 or has_header:
        return False
    alleles = [cell.upper() for row in rows for cell in row[n_before : n_before + _LOOKED_AT]]
    named = set(alleles) - {"0"}
    if len(named) < 2 or not any(named <= usual for usual in _SNP_ALLELES):
        return False
    zeros = np.array(alleles).reshape(-1, 2) == "0"
    return np.array_equal(zeros[:, 0], zeros[:, 1]) and starts_so(rows)


def _first_rows(file: File) -> list[Record]:
    records = top_of(file.text).words
    return list(without_remarks(records, usual_width(records)))


def _are_pedigrees(rows: Rows) -> bool:
    sexes = {row[4].upper() for row in rows}
    n_founders = sum(row[2] == row[3] == "0" for row in rows)
    has_parents = n_founders > len(rows) / 4 or any(len(row[2]) > 1 for row in rows)
    are_phenotypes = all(_is_value(row[5]) for row in rows)
    return sexes <= {"0", "1", "2", "-9", "NA", "M", "F"} and has_parents and are_phenotypes


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _are_variants(rows: Rows) -> bool:
    are_placed = all(is_number(row[2]) and re.fullmatch(r"-?\d+", row[3]) for row in rows)
    is_named = any(not is_number(row[1]) or len(row[3]) > 2 for row in rows)
    return are_placed and is_named


def _grid(file: File, n_before: int) -> Grid:
    records = _first_rows(file)
    width = usual_width(records)
    # A title or a header is no row, but a first row with too few alleles is a fault.
    rows = (record for record in records if len(record.cells) > n_before)
    first = next((row for row in rows if _is_value(row.cells[n_before - 1])), None)
    if first is None:
        raise InputError(f"column {n_before} of this PLINK file must hold numbers.")
    return grid_of(word_rows(file.text, first.start), [""] * width, file.text.most_lines - 1)


def _calls(grid: Grid, n_before: int) -> Calls:
    """Each allele has a column, unless they were saved as compound genotypes, such as AG."""
    cells = grid.cells[:, n_before:]
    some = [grid.texts[place] for place in np.unique(cells[:_LOOKED_AT, :_LOOKED_AT])]
    if all(re.fullmatch("(?i)[ACGTBDI]{2}|[12]{2}|00", text) for text in some):
        return split_calls(cells, ((text[:1], text[1:]) for text in grid.texts), [])
    if cells.shape[1] % 2:
        raise InputError(
            f"after its first {n_before} columns, a row of this PLINK file must have two alleles "
            f"for each genotype, but it has {cells.shape[1]:,}."
        )
    return Calls(cells.reshape(len(cells), -1, 2), grid.texts, [])


def _check_count(own: int, listed: int, what: str, name: str) -> None:
    if own != listed:
        raise InputError(f"this PLINK file has {own:,} {what}, but {name} lists {listed:,}.")


def _dataset(calls: Calls, who: Individuals, request: Request) -> Dataset:
    """Numbered alleles are SNPs too, unless a locus has more than two, as microsatellites do."""
    gaps = np.array([symbol == "0" or is_gap(symbol) for symbol in calls.symbols])
    some = gaps[calls.places[:_LOOKED_AT, :_LOOKED_AT]]
    if np.mean(some[:, :, 0] != some[:, :, 1]) > _FEW_HALVES:
        raise InputError(
            "many genotypes of this PLINK file have one allele 0, which marks a gap. Save it with "
            "plink --recode or --recode 12, and not with 01."
        )
    numbered_alleles = np.array([symbol.isdecimal() for symbol in calls.symbols]) & ~gaps
    for locus in calls.places.swapaxes(0, 1)[:_LOOKED_AT]:
        if numbered_alleles[np.unique(locus)].sum() > 2:
            return of_calls(calls, who, request)
    return of_snps(calls, gaps, who, request)
