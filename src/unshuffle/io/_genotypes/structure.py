"""STRUCTURE: a label, perhaps a population and more, and then the alleles, in one row or in two."""

from itertools import groupby

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle.data.codes import names_no_locus
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import SHORTEST_FRAGMENT, locus_name
from unshuffle.io._genotypes.datasets import Individuals, population_names, unnamed_loci
from unshuffle.io._genotypes.lines import word_rows
from unshuffle.io._genotypes.structure_layout import MOST_LEADING, Layout, as_number, find_layout
from unshuffle.io._genotypes.symbols import Calls, of_calls
from unshuffle.io._reader import File, Request, Side
from unshuffle.io._tables.codes import grid_of

_RARELY = 0.05


def is_structure(file: File, request: Request) -> bool:
    return request.samples_in != "columns" and find_layout(file) is not None


def read_structure(file: File, request: Request) -> Dataset:
    layout = find_layout(file)
    assert layout is not None
    names, start, width, n_rows, n_columns, has_labels = layout
    grid = grid_of(word_rows(file.text, start), [""] * width, file.text.most_lines)
    if has_labels:
        _check_rows(grid.column(0), n_rows)
    elif len(grid.cells) % n_rows:
        raise InputError("each individual of this STRUCTURE file takes 2 rows, but one is left.")
    numbers = np.array(list(map(as_number, grid.texts)), np.float32)
    first = _n_leading(layout, numbers[grid.cells])
    n_loci = (width - first) // n_columns
    by_row = grid.cells[:, first:].reshape(-1, n_rows, n_loci, n_columns)
    places = by_row.swapaxes(1, 2).reshape(len(by_row), n_loci, -1)

    labels = grid.column(0)[::n_rows] if has_labels else None
    columns = range(has_labels, first)
    others = [grid.column(column)[::n_rows] for column in columns]
    headings = ["population", *(f"column {column + 1}" for column in columns[1:])]
    headings = [names[column] for column in columns] if len(names) == width else headings
    others[:1] = map(population_names, others[:1])
    side = Side("rows", f"as STRUCTURE has them, with {counted(n_rows, 'row')} for each")
    notes = [] if names else [f"The loci have no names; they start in column {first + 1}."]
    who = Individuals(labels, dict(zip(headings, others, strict=False)), side, notes)
    calls = Calls(places, grid.texts, _loci(names, n_loci, n_columns))
    return of_calls(calls, who, request, zero_is_gap=_zero_is_gap(numbers[places]))


def _check_rows(labels: list[str], n_rows: int) -> None:
    for label, run in groupby(labels):
        if (count := len(list(run))) % n_rows:
            raise InputError(
                f"each individual of this STRUCTURE file takes {n_rows} rows, but '{label}' has "
                f"{count}."
            )


def _n_leading(layout: Layout, numbers: Floats) -> int:
    """How many columns come before the loci, the label included."""
    names, _, width, n_rows, n_columns, has_labels = layout
    n_unnamed = width - len(names) * n_columns
    if names and 0 < n_unnamed <= MOST_LEADING:
        return n_unnamed
    if names and n_columns == 2 and len(names) < width and len(names) % 2 == 0:
        return width - len(names)
    describes = _describing(numbers, n_rows)
    if len(names) == width:
        describes |= np.array(list(map(names_no_locus, names[: len(describes)])))
    first = has_labels + (width - has_labels) % n_columns
    while first + n_columns < len(describes) and describes[first : first + n_columns].all():
        first += n_columns
    return first


def _describing(numbers: Floats, n_rows: int) -> Mask:
    """Which of the first columns could be a population, a flag or the like, and no locus."""
    loci = numbers[:, numbers.shape[1] // 2 :]
    leading = numbers[:, : MOST_LEADING + 2]
    is_worded = np.isnan(leading).mean(axis=0) > 0.5
    precedes_words = np.logical_or.accumulate(is_worded[::-1])[::-1]
    first, last = leading[::n_rows], leading[n_rows - 1 :: n_rows]
    is_homozygous = np.all((first == last) | (first < 0) | (last < 0), axis=0)
    is_outbred = np.mean(loci[::n_rows] != loci[n_rows - 1 :: n_rows]) > _RARELY
    known = [column[column > 0] for column in leading.T]
    n_values = np.array([len(np.unique(column)) for column in known])
    # Even with gaps, a locus seldom has its alleles in runs, or many without a heterozygote.
    is_grouping = (n_values > 1) & np.array(list(map(_is_in_runs, known)))
    is_grouping |= (n_values > 2) & is_outbred
    alleles = loci[loci > 0]
    if len(alleles) and alleles.min() >= SHORTEST_FRAGMENT:
        is_too_short = np.any((leading > 0) & (leading < SHORTEST_FRAGMENT), axis=0)
        fits = is_too_short | np.all(leading == 0, axis=0) | (is_grouping & is_outbred)
    else:
        is_complete = ~np.any(leading < 0, axis=0)
        is_sorted = np.array(list(map(_is_in_runs, leading.T)))
        fits = is_grouping | (is_complete & (is_sorted | is_outbred))
    return precedes_words | (is_homozygous & fits)


def _is_in_runs(column: Floats) -> bool:
    """Whether equal values follow each other."""
    return bool(np.count_nonzero(np.diff(column)) < len(np.unique(column)))


def _loci(names: list[str], n_loci: int, n_columns: int) -> list[str]:
    if len(names) == n_loci:
        return names
    if len(names) < n_loci * n_columns:
        return unnamed_loci(n_loci)
    own = names[-n_loci * n_columns :]
    return [locus_name(own[at : at + n_columns]) for at in range(0, len(own), n_columns)]


def _zero_is_gap(alleles: Floats) -> bool:
    """The usual gap is -9, but Stacks and PLINK write 0, and others number the alleles from 0."""
    named = alleles[alleles > 0]
    if not len(named) or named.min() >= SHORTEST_FRAGMENT:
        return True
    zeros = alleles == 0
    n_whole = np.sum(zeros.all(axis=-1))
    are_whole = np.sum(zeros.any(axis=-1)) - n_whole <= _RARELY * n_whole
    return bool(are_whole and named.max() > 1 and not (alleles < 0).any())
