"""Finding the header of a plain table, under any titles and remarks."""

import re
from collections import Counter

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded
from unshuffle.data.cell_words import is_missing, is_number
from unshuffle.io._names import ID_NAME
from unshuffle.io._text._head import Head, Record


def find_header(head: Head) -> tuple[list[str], int, bool]:
    """Return a name for each column, the line on which the rows start, and if names were given."""
    if len(head.records) < 2:
        raise InputError("there is no table here: it takes a header and rows of numbers.")
    rows = head.records[len(head.records) // 2 :]
    width = Counter(len(record.cells) for record in rows).most_common(1)[0][0]
    filled = {column for record in rows for column, cell in enumerate(record.cells) if cell}
    needed = max(min(2, len(filled) - 1), 0.6 * min(len(filled), width))
    full = (
        record
        for record in head.records
        if 1 + sum(map(bool, record.cells[1:])) >= needed and not _is_remark(record, max(filled))
    )
    first = next(full, head.records[0])
    if (second := next(full, None)) and _stands_above(first.cells, second.cells):
        first = second
    names = first.cells
    if len(names) == width - 1 and width - 1 in filled:
        return ["", *names], first.end, True  # R leaves out the corner cell
    if _is_data(names):
        return [""] * len(names), first.start, False
    while len(names) > max(filled) + 1 and not names[-1]:
        names = names[:-1]
    return names, first.end, True


def _is_remark(record: Record, last_column: int) -> bool:
    corner = record.cells[0]
    return corner.startswith("!") or len(record.cells) < last_column + corner.startswith("#")


def _stands_above(upper: list[str], lower: list[str]) -> bool:
    """Whether `upper` gives conditions or the like, and `lower` the ids of the same columns."""
    names = [cell for cell in lower[1:] if cell]
    are_ids = len(set(names)) == len(names) and sum(map(is_number, names)) < len(names) / 2
    return len(names) > 2 and are_ids and len(set(upper[1:]) - {""}) < len(names)


def _is_data(cells: list[str]) -> bool:
    """Tell a first row of values from a header, which may name samples by numbers."""
    corner, *rest = cells
    values = [cell for cell in rest if not is_missing(cell)]
    words = [cell for cell in values if not is_number(cell)]
    names_ids = any(ID_NAME.fullmatch(folded(cell)) for cell in [corner, *words])
    if len(words) > 1 or len(words) == len(values) or names_ids:
        return not rest and is_number(corner)
    if is_number(corner):
        return cells not in ([str(i + first) for i in range(len(cells))] for first in (0, 1))
    # Numbers that name samples are whole and distinct, and rise or are of one length.
    whole = len(set(values)) == len(values) and all(value.isdecimal() for value in values)
    if not whole or not corner:
        return not whole
    rising, even = values == sorted(values, key=int), len(set(map(len, values))) == 1
    has_digit = re.search(r"\d", corner) is not None
    return not (len(values) > 3 and (rising or (even and not has_digit)))
