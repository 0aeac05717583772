"""Plain tables of numbers: which rows and columns are measurements.

This also covers featureCounts, HTSeq, cBioPortal and Roary, which differ only in the columns and
rows that must be set aside.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.options import command, option
from unshuffle._core.wording import folded, listed
from unshuffle.data import column_names as words
from unshuffle.data.cells import is_number
from unshuffle.data.column_names import DESCRIPTION, ID_ENDING, TOTAL, describing
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import numbered
from unshuffle.data.id_columns import counts_rows
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.io._reader import Request, SetAside, oriented
from unshuffle.io._stream import check_cells
from unshuffle.io._tables import series
from unshuffle.io._tables.blocks.choice import measurements
from unshuffle.io._tables.blocks.choose import choose, choose_features
from unshuffle.io._tables.blocks.columns import Columns
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.extra_rows import is_flag, without_extra_rows
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.ids import (
    KINDS_IN_ROWS,
    SUMMABLE_KINDS,
    ids_among_numbers,
    orientation,
    regions,
)
from unshuffle.io._tables.layout import NUMBERS, Layout, find_layout
from unshuffle.io._text import Head, Text

_STAR = ("gene", "unstranded", "stranded_first", "stranded_second")  # it writes no header
_FOOTNOTE = re.compile(r".* .* .*|\W+")
_BED_COLUMNS = [0, 1, 2]
_SENTENCE = 4  # words
_SEQUENCE = 20  # letters
_names_margin = words.named_like(
    r"\w*totals?|total\w*|(?:row|col|column)?sums?|all|overall|gesamt|summe"
)


def read_matrix(heads: list[Head], request: Request) -> Dataset:
    layout = _layout(heads, request.kind)
    head, names, _, has_header = layout
    first_cells = (cell for record in head.records for cell in record.cells[1:] or record.cells)
    if head.text.most_lines > 1000 and not any(map(is_number, first_cells)):
        raise _no_numbers(
            [record.cells for record in head.records[1:]]
        )  # said now, as words are slow to read
    maybe_ids = {c for c, name in enumerate(names) if c < 2 or (name and words.names_rows(name))}
    body = read_body(layout, maybe_ids, request)
    series_in_rows = request.kind == "series" and request.samples_in != "columns"
    if series_in_rows and not has_header and series.starts_with_classes(body, len(names)):
        names[0] = "label"
    if not has_header and len(names) == 4 and body.words(0)[0] == "N_unmapped":
        return interpret(body, list(_STAR), request, has_header=True)
    return interpret(body, names, request, has_header=has_header)


def _layout(heads: list[Head], kind: str | None) -> Layout:
    """That of the table with rows of one length."""
    if kind == "phases":
        return find_layout(series.heads_of_one_column(heads), NUMBERS)
    head = NUMBERS.head(heads)
    if kind == "series":
        return series.padded_layout(head) or find_layout([head], NUMBERS)
    return find_layout(_squared(head).heads() if _is_triangle(head) else [head], NUMBERS)


def _is_triangle(head: Head) -> bool:
    """Whether the rows stop at the diagonal, as in the distances of PHYLIP and Mash."""
    lengths = [len(record.unpadded) for record in head.records[1:]]
    is_padded = len({len(record.cells) for record in head.records[1:]}) == 1
    return len(lengths) > 3 and lengths[0] <= 2 and set(np.diff(lengths)) == {1} and not is_padded


def _squared(head: Head) -> Text:
    check_cells(head.text.most_lines, head.text.most_lines)
    first = head.records[1]
    ids = [record.cells[0] for record in head.all_records(first.start)]
    # The diagonal is left out only where it is known: among distances.
    diagonal = ["0"] if len(first.unpadded) == 1 else []
    rows = ([*record.unpadded, *diagonal] for record in head.all_records(first.start))
    return Text.from_rows(chain([["", *ids]], rows), width=1 + len(ids))


def _no_numbers(rows: Sequence[Sequence[str]]) -> InputError:
    """The advice goes by what the words look like."""
    longest = [max(row, key=len) for row in rows if row] or [""]
    if np.median([len(cell.split()) for cell in longest]) >= _SENTENCE:
        what, kind = "texts", "text"
    elif all(cell.isalpha() and len(cell) >= _SEQUENCE for cell in longest):
        what, kind = "sequences", "sequences"
    elif len(rows) and len(rows[0]) in (2, 3):
        what, kind = "a list of edges", "edges"
    else:
        what, kind = "a table of categories", "mixed"
    return InputError(
        f"no column holds numbers. {command('cluster')} takes {what} with {option('kind', kind)}."
    )


def interpret(body: Body, names: list[str], request: Request, *, has_header: bool) -> Dataset:
    """Find the ids and the way round, and keep the measurements apart from all else."""
    # A column with no name and just a few words holds remarks in the margin.
    used = [
        column
        for column, name in enumerate(names)
        if name or body.filled(column) > (len(body) / 2 if body.share_of_words[column] == 1 else 0)
    ]
    times = series.time_columns(body, names, used, request)
    id_columns, ids = _ids(body, names, used, times, request)
    if times and request.kind == "series":
        side = request.side("columns", "the first column holds the times")
    elif request.kind in KINDS_IN_ROWS:
        side = request.side("rows", f"as usual for the kind '{request.kind}'")
    elif id_columns == _BED_COLUMNS and not times:
        side = request.side("columns", "the rows are regions of a genome")
    elif id_columns:
        side = orientation(names[id_columns[0]], ids, names, request, body)
    else:
        side = request.side("rows", "the table has no column of ids")
    in_rows = side.samples_in == "rows"
    table = _Table(body, names, ids, request, in_rows, is_wide=len(used) > MAX_TABLE_FEATURES)

    others = [column for column in used if column not in id_columns]
    if used and used[0] not in id_columns and counts_rows(body.words(used[0])):
        is_wanted = names[used[0]] and (times or folded(names[used[0]]) in table.named)
        others = others if is_wanted else others[1:]
    aside = [column for column in others if column in times or table.is_aside(column)]
    if not (columns := sorted(set(others) - set(aside))):
        raise _no_numbers(list(zip(*map(body.words, used), strict=True)))
    if not has_header:
        for column, number in zip(columns, numbered(len(columns)), strict=True):
            names[column] = number
    totals, about, remarks = table.rows_aside(columns)
    rows = np.delete(np.arange(len(body)), totals + about + remarks).tolist()
    row_notes: list[str] = []
    if not in_rows:
        rows, row_notes = without_extra_rows(body, names, ids, rows, aside)
    if not rows:
        raise InputError("there are no numbers under the header.")

    glimpsed = Columns(body, names, rows)
    numeric_aside = [column for column in aside if body.share_of_words[column] < 0.5]
    has_blocks = not in_rows and not times and request.kind not in SUMMABLE_KINDS
    choice = (choose if has_blocks else choose_features)(glimpsed, columns, numeric_aside, request)
    values = measurements(glimpsed, choice, ids)
    columns = choice.block.columns
    headings = choice.block.samples
    aside = sorted(set(others) - set(columns) - choice.passed_over)

    notes = [] if has_header else ["The file has no header; its columns were numbered."]
    titles = {column: names[column] or f"column {column + 1}" for column in aside}
    notes += choice.notes
    notes += _set_aside("Columns that hold no measurements", list(titles.values()), 8)
    notes += _set_aside("Rows of totals", [ids[row] for row in totals])
    notes += row_notes
    if request.kind in SUMMABLE_KINDS:
        inner_rows, row_margins = _without_margin(values, [ids[row] for row in rows])
        inner_columns, margins = _without_margin(values.T, headings)
        notes += _set_aside("Totals of the other rows or columns", row_margins + margins)
        values = values[inner_rows, inner_columns]
        rows = rows[inner_rows]
        columns = columns[inner_columns]
        headings = headings[inner_columns]

    described = [] if in_rows else [c for c in aside if DESCRIPTION.search(names[c])]
    if in_rows:
        kept = [column for column in aside if not TOTAL.fullmatch(names[column])]
        cells = [_at(body.words(column), rows) for column in kept]
        annotations = pd.DataFrame(cells, [titles[column] for column in kept])
    else:
        cells = [_at(body.words_in_row(row), columns) for row in about]
        annotations = pd.DataFrame(cells, _at(ids, about))
    return oriented(
        values,
        _at(ids, rows),
        headings,
        side,
        notes,
        descriptions=_at(body.words(describing(described, names)), rows) if described else None,
        about=annotations.T,
        names_samples=bool(id_columns) if in_rows else has_header,
    )


@dataclass
class _Table:
    """A table whose ids and way round are known."""

    body: Body
    names: list[str]
    ids: list[str]
    request: Request
    in_rows: bool  # the samples
    is_wide: bool

    def __post_init__(self) -> None:
        self.named = self.request.named

    def is_annotation(self, name: str) -> bool:
        if self.in_rows and self.is_wide and words.is_clinical(name):
            return True
        return words.is_about_samples(name) or (bool(self.named) and folded(name) in self.named)

    def is_aside(self, column: int) -> bool:
        name = self.names[column]
        if self.body.share_of_words[column] > 0.9:
            return True
        if TOTAL.fullmatch(name):
            return True
        if self.in_rows:
            return self.is_annotation(name)
        body = self.body
        return (
            words.is_about_features(name) or body.holds_lists(column) or is_flag(body, name, column)
        )

    def rows_aside(self, columns: list[int]) -> tuple[list[int], list[int], list[int]]:
        """The rows of totals, those of annotations, and those of remarks."""
        ids = self.ids
        has_statistics = self.in_rows and self.request.kind not in SUMMABLE_KINDS  # SD, the state
        totals = [
            row
            for row, name in enumerate(ids)
            if not name.isdecimal()
            and (TOTAL.fullmatch(name) or (has_statistics and words.is_statistic(name)))
        ]
        about = []
        if not self.in_rows:
            about = list(range(self.body.count_top_rows_of_words(columns)))
            about += [r for r in range(len(about), min(len(ids), 50)) if self.is_annotation(ids[r])]
        # Units under the header have no id, and a footnote has a sentence or a rule for one.
        remarks = [
            row
            for row, name in enumerate(ids)
            if (not name or (row >= len(ids) - 5 and _FOOTNOTE.fullmatch(name)))
            and not self.body.has_numbers(row, columns)
        ]
        return totals, about, remarks


def _ids(
    body: Body, names: list[str], used: list[int], times: list[int], request: Request
) -> tuple[list[int], list[str]]:
    """The columns that name the rows, and the names. Rows without any are numbered."""
    if times:
        ids = [" ".join(parts).strip() for parts in zip(*map(body.words, times), strict=True)]
        if request.kind == "series" or len(set(ids)) == len(ids):
            return times, ids
    elif (column := ids_among_numbers(body, names, used, request)) is not None:
        column = _after_index(body, names, column)
        ids = body.words(column)
        if names[column] == "IID" and column and len(set(ids)) < len(ids):
            ids = [f"{family}_{name}" for family, name in zip(body.words(0), ids, strict=True)]
        return [column], ids
    elif places := regions(body, names):
        return _BED_COLUMNS, places
    return [], numbered(len(body))


def _after_index(body: Body, names: list[str], column: int) -> int:
    """The next column, if it holds ids and this one only numbers the rows, as in GenomeStudio."""
    following = column + 1
    if folded(names[column]) != "index" or following == len(names):
        return column
    holds_ids = ID_ENDING.search(names[following]) and body.share_of_words[following] > 0.5
    return following if holds_ids and counts_rows(body.words(column)) else column


def _without_margin(values: Floats, ids: list[str]) -> tuple[slice, list[str]]:
    """The rows without a last or first one that sums the others; and the id of that one."""
    values = np.nan_to_num(values)
    for edge, inner in [(-1, slice(0, -1)), (0, slice(1, None))]:
        if len(values) < 3 or not values[edge].any():
            continue
        rest = values[inner].sum(axis=0)
        if _names_margin(ids[edge]):
            is_sum = np.allclose(values[edge], rest, rtol=0.02)  # the cells may be rounded
        else:  # it takes more than a few small counts that agree by chance
            unlikely = len(values) > 3 and np.count_nonzero(rest >= 10) >= 3
            is_sum = bool(unlikely and np.allclose(values[edge], rest, rtol=1e-9))
        if is_sum:
            return inner, [ids[edge]]
    return slice(None), []


def _at(cells: list[str], places: list[int]) -> list[str]:
    return [cells[place] for place in places]


def _set_aside(what: str, names: list[str], most: int = 5) -> list[str]:
    return [SetAside(f"{what} were set aside: {listed(names, most)}.")] if names else []
