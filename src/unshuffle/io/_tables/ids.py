"""Which column of a plain table holds the ids of its rows, and whether those are the samples."""

import re
from collections.abc import Collection, Mapping, Sequence

from unshuffle._core.wording import folded
from unshuffle.data.cells import is_number
from unshuffle.data.column_names import (
    FEATURE_WORDS,
    ID_ENDING,
    SAMPLE_WORDS,
    names_records,
    names_rows,
)
from unshuffle.data.id_columns import counts_rows
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, Spelling, match_ids
from unshuffle.io._reader import Request, Side
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Layout

SUMMABLE_KINDS = ("counts", "flows")
KINDS_IN_ROWS = (*SUMMABLE_KINDS, "series", "phases", "spatial", "stream", "one-unit", "points")


def ids_among_numbers(
    body: Body, names: list[str], used: list[int], request: Request
) -> int | None:
    """Choose among the columns that are `used`. These ids may repeat, as those of genes do."""
    if len(used) < 2:
        return None

    def is_headed(column: int) -> bool:
        return bool(names[column]) and names_rows(names[column])

    def is_worded(column: int) -> bool:
        return body.share_of_words[column] > 0.5 and len(set(body.words(column))) > len(body) / 2

    first, second = used[:2]
    if [name.lstrip("#") for name in names[:2]] == ["FID", "IID"]:
        return 1
    cells = body.words(first)
    row_numbers_first = not any(cells) or (counts_rows(cells) and not folded(names[first]))
    if row_numbers_first and len(used) > 2 and (is_headed(second) or is_worded(second)):
        return second
    if (any(names) and names_rows(names[first])) or is_worded(first):
        return first
    if request.kind == "flows" and len(set(cells) & set(names[second:])) > max(1, len(cells) / 2):
        return first  # places that go by numbers
    for column in used[1:]:
        if is_worded(column) and is_headed(column):
            return column
    padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
    numbered = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    by_name = ID_ENDING.search(names[first]) or names[first] in ("X", "V1", "Row.names", "NCBI")
    # Hundreds of whole numbers, none twice, beside many columns: those are no measurements.
    by_size = len(cells) >= 200 and len(used) > 6 and not body.are_whole(second)
    known = max(len(set(cells).intersection(ids)) for ids in (request.features, request.samples))
    by_others = known > max(5, 0.8 * len(cells))
    return first if padded or (numbered and (by_name or by_size or by_others)) else None


def ids_among_words(layout: Layout, columns: Mapping[int, list[str]]) -> int | None:
    """A column that is headed as ids, or else a first one of words. No cell of it may repeat."""
    distinct = {
        column: cells
        for column, cells in columns.items()
        if all(cell.isdecimal() or (cell and not is_number(cell)) for cell in cells)
        and len(set(cells)) == len(cells)
    }
    for column in distinct:
        if layout.names[column] and names_records(layout.names[column]):
            return column
    under_empty_corner = layout.has_header and not layout.names[0]
    if 0 in distinct and (under_empty_corner or not any(map(is_number, distinct[0]))):
        return 0
    return None


def orientation(
    corner: str, ids: list[str], names: list[str], request: Request, body: Body | None = None
) -> Side:
    """Where the samples are, in a table whose rows have `ids`. Shape never decides."""
    corner_says = _side_named_by(corner)
    square = len(names) == len(ids) + 1 and _share(ids, names, SAMPLE_SPELLINGS) == 1
    if square and not corner_says and not all(map(str.isdecimal, ids)):
        return request.side("rows", "the rows and the columns have the same ids")
    for known, spellings, sides, reason in [
        (request.samples, SAMPLE_SPELLINGS, ("rows", "columns"), "the annotations name them"),
        (request.features, FEATURE_SPELLINGS, ("columns", "rows"), "the model names the features"),
    ]:
        down = _share(ids, known, spellings)
        across = _share(names, known, spellings)
        if max(down, across) > 0.25 and min(down, across) < 0.2 * max(down, across):
            matched = ids if down > across else names
            # Ids that are bare numbers turn up in any table by chance.
            if not all(label.isdecimal() for label in matched if label) or not corner_says:
                return request.side(sides[across > down], reason)
    if corner_says:
        return request.side(corner_says, f"the ids are headed '{corner}'")
    headings = {folded(name) for name in names} - {folded(corner)}
    if headings - request.named in ({"x", "y"}, {"x", "y", "z"}):
        return request.side("rows", "the columns are named like coordinates")
    if request.named & headings and request.named.isdisjoint(map(folded, ids)):
        return request.side("rows", "a column was named as being about them")
    return request.side("columns", "the usual way; the file does not say")


def _side_named_by(corner: str) -> str | None:
    if re.search(FEATURE_WORDS, folded(corner)):
        return "columns"
    return "rows" if re.search(SAMPLE_WORDS, folded(corner)) else None


def _share(labels: Sequence[str], known: Collection[str], spellings: Sequence[Spelling]) -> float:
    """How many of `labels` are `known`, as a share of the most that could be."""
    if not known:
        return 0
    return match_ids(set(labels), set(known), spellings).found / min(len(labels), len(known))
