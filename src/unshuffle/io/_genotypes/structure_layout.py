"""Whether a text is in STRUCTURE's format, and in which of its forms.

The format has no mark of its own, and its settings are kept in another file. So the values must
show it, unless the file's ending does.
"""

import re
from itertools import groupby
from statistics import mode
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.wording import folded
from unshuffle.data.loci import FEWEST_LOCI, HOMOZYGOUS, are_fragment_sizes, named_pairs
from unshuffle.io._genotypes.lines import MOST_TITLES, is_remark, top_of, usual_width
from unshuffle.io._genotypes.symbols import as_typed, is_gap
from unshuffle.io._reader import File
from unshuffle.io._tables.codes import named_like_loci
from unshuffle.io._text import Record

MOST_LEADING = 10  # columns before the loci
_ENDINGS = {".str", ".stru", ".struct", ".structure", ".strct_in"}
_WHOLE = re.compile(r"-?[0-9]{1,4}")
_LOOKED_AT = 200  # columns
_NEAR_IDS = 4  # columns
_SURELY_ALTERNATES = 10  # rows
_LONGEST_FRAGMENT = 999  # bases


class Layout(NamedTuple):
    names: list[str]  # of the loci, or of all columns; empty without a header
    start: int  # the first line of the individuals
    width: int
    n_rows: int  # for each individual
    n_columns: int  # for each locus
    has_labels: bool = True


def find_layout(file: File) -> Layout | None:
    records = top_of(file.text).words
    width = usual_width(records)
    top = enumerate(records[:MOST_TITLES])
    start = next((at for at, row in top if _is_individual(row, width)), None)
    if width <= FEWEST_LOCI or start is None:
        return None
    rows = [row for row in records[start:] if len(row.cells) == width]
    if not rows or not _are_whole(rows[:20]):
        return None
    names = _names(records[:start], width)
    is_named_so = bool(_ENDINGS.intersection(map(str.lower, file.path.suffixes)))
    n_rows = _rows_of_each([row.cells[0] for row in rows])
    names_pairs = 0 < width - 2 * len(names) <= MOST_LEADING and len(names) >= FEWEST_LOCI
    has_gaps = any("-9" in row.cells for row in rows)
    if not is_named_so and (
        n_rows > 2 or (n_rows == 1 and names and not (names_pairs or has_gaps))
    ):
        return None

    cells = [row.cells[1:][-_LOOKED_AT:] for row in rows]
    numbers = np.array([list(map(as_number, row)) for row in cells])
    if n_rows == 1 and (has_gaps or is_named_so) and _are_unlabelled_twos(rows, numbers):
        return Layout(names, records[start].start, width, 2, 1, has_labels=False)
    if n_rows > 1:
        fits = is_named_so or _are_two_rows(rows, numbers, names, has_gaps=has_gaps)
        return Layout(names, records[start].start, width, n_rows, 1) if fits else None
    if names_pairs:
        is_diploid = is_named_so or _are_one_row(numbers) or _could_be_pairs(*_sides(numbers))
    elif names:
        is_diploid = is_named_so and bool(named_pairs(names))
    else:
        is_diploid = _are_one_row(numbers) or (is_named_so and _could_be_pairs(*_sides(numbers)))
    if is_diploid or is_named_so:
        return Layout(names, records[start].start, width, 1, 1 + is_diploid, _have_labels(rows))
    return None


def as_number(cell: str) -> float:
    """NaN for a word, and -9 for any gap but 0."""
    if _WHOLE.fullmatch(number := as_typed(cell)):
        return float(number)
    return -9 if is_gap(cell) else np.nan


def _is_individual(row: Record, width: int) -> bool:
    """One with a cell too few or too many is no header, but a fault that the reader will name."""
    has_label = np.isnan(as_number(row.cells[0])) and not is_remark(row)
    fits = len(row.cells) == width or (has_label and abs(len(row.cells) - width) < width / 3)
    return fits and _are_whole([row])


def _are_whole(rows: list[Record]) -> bool:
    """Past any leading columns. A few cells may be slips, which the reader will point out."""
    first = min(len(rows[0].cells) // 2, MOST_LEADING)
    numbers = [as_number(cell) for row in rows for cell in row.cells[first : first + 20]]
    return bool(np.mean(np.isnan(numbers)) < 0.1)


def _rows_of_each(labels: list[str]) -> int:
    """How many rows nearly each label has. A few numbers may repeat like that by chance."""
    lengths = [len(list(run)) for _, run in groupby(labels)]
    usual = mode(lengths)
    is_regular = lengths.count(usual) >= 0.8 * (len(lengths) - 1)
    are_ids = len(set(labels)) > 0.8 * len(lengths)
    are_few_numbers = len(lengths) < 5 and not np.isnan(list(map(as_number, labels))).any()
    return usual if is_regular and are_ids and not are_few_numbers else 1


def _names(above: list[Record], width: int) -> list[str]:
    """A name for each column, or else for each locus. Below those may be the loci's distances."""
    rows = [row for row in above if not re.fullmatch("#+", row.cells[0])]
    for row in rows:
        if len(row.cells) >= width - 1:
            return row.cells
    for row in rows:
        count = len(row.cells)
        fits = width - count <= MOST_LEADING or 0 < width - 2 * count <= MOST_LEADING
        if fits and count >= FEWEST_LOCI and not (is_remark(row) and count < 8):
            return row.cells
    return []


def _are_two_rows(rows: list[Record], numbers: Floats, names: list[str], *, has_gaps: bool) -> bool:
    """Under an ordinary header they may be replicates or two visits, so it takes more to tell."""
    first, second = numbers[:-1:2], numbers[1::2]
    if not _often_equal(first, second):
        return False
    if len(names) < len(rows[0].cells) - 1:
        return True
    if _tell_occasions(rows):
        return False
    if has_gaps and _are_paired(first < 0, second < 0):
        return True
    has_population = folded(names[1]).startswith("pop") and named_like_loci(names[2:])
    return has_population or _end_in_fragments(first, second)


def _tell_occasions(rows: list[Record]) -> bool:
    """Whether a column beside the ids alternates, as between "before" and "after"."""
    columns = zip(*(row.cells[1:_NEAR_IDS] for row in rows), strict=True)
    return len(rows) >= _SURELY_ALTERNATES and any(
        column[0] != column[1] and column[2:] == column[:-2] for column in columns
    )


def _are_unlabelled_twos(rows: list[Record], numbers: Floats) -> bool:
    """Without labels, only the gaps show which rows go together."""
    first, second = numbers[:-1:2], numbers[1::2]
    if _have_labels(rows) or np.sum(first == -9) < 2 or not _often_equal(first, second):
        return False
    return _are_paired(first < 0, second < 0) and not _are_paired(second[:-1] < 0, first[1:] < 0)


def _have_labels(rows: list[Record]) -> bool:
    firsts = [row.cells[0] for row in rows]
    return len(set(firsts)) == len(firsts) or bool(np.isnan(as_number(firsts[0])))


def _are_one_row(numbers: Floats) -> bool:
    """Whether the columns go together in pairs, as they do not with their other neighbours."""
    first, second = _sides(numbers)
    before, after = second[:, :-1], first[:, 1:]
    if _are_paired(first < 0, second < 0) and not _are_paired(before < 0, after < 0):
        return _often_equal(first, second)
    return _end_in_fragments(first, second) and not _often_equal(before, after)


def _could_be_pairs(first: Floats, second: Floats) -> bool:
    gaps = [first < 0, second < 0] if (first < 0).any() else [first == 0, second == 0]
    fits_gaps = not np.any(gaps) or _are_paired(*gaps)
    return bool(fits_gaps) and _often_equal(first, second)


def _sides(numbers: Floats) -> tuple[Floats, Floats]:
    """The first and the second columns of the later pairs, in the rows that were typed."""
    n_pairs = max(FEWEST_LOCI, (numbers.shape[1] - MOST_LEADING) // 2, numbers.shape[1] // 3)
    later = numbers[:, -2 * min(n_pairs, numbers.shape[1] // 2) :]
    typed = later[(later > 0).any(axis=1)]
    return typed[:, ::2], typed[:, 1::2]


def _end_in_fragments(first: Floats, second: Floats) -> bool:
    """Other whole numbers go in steps of 1 or were rounded to 5. A repeat has 2 to 4 bases."""
    pairs = np.stack([first.T, second.T], axis=-1)
    pairs = pairs[-max(FEWEST_LOCI, len(pairs) // 2) :]
    if not are_fragment_sizes(pairs) or np.nanmax(pairs) > _LONGEST_FRAGMENT:
        return False
    steps = np.concatenate([np.diff(np.unique(locus[locus > 0])) for locus in pairs])
    return bool(np.sum((steps > 1) & (steps % 5 > 0)) > len(steps) / 4)


def _often_equal(first: Floats, second: Floats) -> bool:
    known = (first > 0) & (second > 0)
    return bool(known.any() and np.mean(first[known] == second[known]) >= HOMOZYGOUS)


def _are_paired(first: Mask, second: Mask) -> bool:
    """Whether there are gaps, and most of them take both alleles."""
    return bool(np.sum(first & second) > 0.7 * np.sum(first | second))
