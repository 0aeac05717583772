"""Tables about samples. They are mostly words, so the ids, not the numbers, show their layout."""

import csv
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATION_CELLS
from unshuffle.data.id_columns import counts_rows, id_column, match_samples, names_samples
from unshuffle.io._text import SEPARATORS, Text, as_grid, records

Rows = list[list[str]]


def best_separator(text: Text) -> str:
    return max(text.separator or SEPARATORS, key=lambda mark: _regularity(text, mark))


def read_rows(text: Text) -> Rows:
    separator = best_separator(text)
    rows, width = [], 0
    for record in records(text, separator):
        if any(
            "\n" in cell and cell.count(separator) >= max(2, width - 1) for cell in record.cells
        ):
            raise csv.Error  # a whole row inside one cell
        rows.append(record.cells)
        width = max(width, len(record.cells))
        if len(rows) * width > MAX_ANNOTATION_CELLS:
            raise InputError(f"annotations are limited to {MAX_ANNOTATION_CELLS:,} cells.")
    return rows


def _regularity(text: Text, separator: str) -> tuple[float, bool]:
    """Whether most lines split into one number of cells; then whether nearly all split."""
    try:
        widths = [len(record.cells) for record in islice(records(text, separator), 200)]
    except csv.Error:
        return 0, False
    split = Counter(width for width in widths if width > 1)
    lines = max(len(widths), 1)
    return min(0.6, max(split.values(), default=0) / lines), split.total() > 0.7 * lines


def laid_out(rows: Rows, samples: list[str]) -> pd.DataFrame:
    """Find the header under any titles, and the ids in whichever column or row has them."""
    if len(rows) < 2:
        return pd.DataFrame()
    header, *body = _without_titles(rows, samples)
    if not body:
        return pd.DataFrame()
    usual = Counter(map(len, body)).most_common(1)[0][0]
    if usual == len(header) + 1 and any(row[-1] for row in body if len(row) == usual):
        header = ["", *header]  # R leaves out the corner cell
    grid = as_grid([header, *body])

    columns = [(grid.iat[0, column], list(grid[column][1:])) for column in grid]
    ids = id_column(columns, samples)
    found = 0 if ids is None else count_known(columns[ids][1], samples)
    if count_known(header, samples) > max(1, found, len(header) / 4):
        return laid_out(grid.T.to_numpy().tolist(), samples)
    if ids is None:
        ids = max(grid, key=lambda column: names_samples(columns[column][0]))
    _check_lengths(header, body, max(usual, len(header)), ids)
    has_header = count_known(grid[ids], samples) <= count_known(columns[ids][1], samples)
    names = list(grid.iloc[0].str.lstrip("#")) if has_header else [""] * grid.shape[1]
    cells = grid[int(has_header) :]
    cells = cells[cells[ids] != ""]
    idle = [c for c in cells if not names[c] and (not any(cells[c]) or counts_rows(cells[c]))]
    kept = [column for column in cells if column not in (ids, *idle)]
    titles = [names[column] or f"column {column + 1}" for column in kept]
    return pd.DataFrame(
        cells[kept].to_numpy(),
        pd.Index(list(cells[ids]), dtype=str, name=names[ids] or None),
        titles,
    )


def _without_titles(rows: Rows, samples: list[str]) -> Rows:
    filled = pd.Series([1 + sum(map(bool, row[1:])) for row in rows])  # the corner may be empty
    full = filled >= max(min(2, filled.median() - 1), 0.6 * filled[len(rows) // 2 :].median())
    remark = pd.Series([row[0].startswith(("#", "!")) for row in rows])
    first = int((full & ~remark).idxmax())
    # A title or a band of headings can fill a row too. The header is the one that heads the ids.
    known, above_samples = set(samples), range(first, min(len(rows), first + 50))
    if start := next((row for row in above_samples if known.intersection(rows[row])), None):
        place = next(place for place, cell in enumerate(rows[start]) if cell in known)
        heading = (row for row in range(first, start) if full[row] and place < len(rows[row]))
        first = next((row for row in heading if names_samples(rows[row][place])), first)
    # A remark right above the samples is their header, as PLINK and QIIME write it.
    if first and remark[first - 1] and full[first - 1]:
        above, below = (names_samples(rows[row][0]) for row in (first - 1, first))
        first -= count_known(rows[first], samples) == 1 or (above and not below)
    return [rows[row] for row in range(first, len(rows)) if full[row] or not remark[row]]


def _check_lengths(header: list[str], body: Rows, width: int, ids: int) -> None:
    """A separator inside a cell that is not quoted would shift the rest of its row."""
    named = 1 + max((place for place, name in enumerate(header) if name), default=width)
    longer = [row for row in body if any(row[named:]) or len(row) == width + 1]
    if 0 < len(longer) < len(body) / 2:
        raise InputError(
            f"the row of '{longer[0][ids]}' has more cells than the header. Put text that holds "
            "the separator in quotation marks."
        )


def count_known(cells: Iterable[str], samples: list[str]) -> int:
    """How many of the samples are among the cells."""
    return match_samples(samples, list(dict.fromkeys(cells))).found if samples else 0
