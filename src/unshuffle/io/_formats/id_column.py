"""Which column of a plain table, if any, holds the ids of its rows."""

import re

from unshuffle._core.wording import folded
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._names import ID_NAME
from unshuffle.io._table import Request
from unshuffle.io._text import Body


def find_id_column(body: Body, names: list[str], used: list[int], request: Request) -> int | None:
    """Choose among the columns that are `used`, that is not empty."""
    if len(used) < 2:
        return None
    has_header = any(names)

    def named_as_ids(column: int) -> bool:
        return has_header and ID_NAME.fullmatch(folded(names[column])) is not None

    def distinct_words(column: int) -> bool:
        return body.share_of_words[column] > 0.5 and len(set(body.words(column))) > len(body) / 2

    first, second = used[:2]
    if [name.lstrip("#") for name in names[:2]] == ["FID", "IID"]:
        return 1
    cells = body.words(first)
    row_numbers_first = not any(cells) or (counts_rows(cells) and not folded(names[first]))
    if (
        row_numbers_first
        and len(used) > 2
        and ((names[second] and named_as_ids(second)) or distinct_words(second))
    ):
        return second
    if named_as_ids(first) or distinct_words(first):
        return first
    if request.kind == "flows" and len(set(cells) & set(names[second:])) > max(1, len(cells) / 2):
        return first  # places that go by numbers
    for column in used[1:]:
        if names[column] and distinct_words(column) and named_as_ids(column):
            return column
    padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
    numbered = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    by_name = re.search(r"(?:\b|_)(?i:id)$|[a-z]I[Dd]$|^(?:X|V1|Row\.names|NCBI)$", names[first])
    # Hundreds of whole numbers, none twice, beside many columns: those are no measurements.
    by_size = len(cells) >= 200 and len(used) > 6 and not body.are_whole(second)
    known = max(len(set(cells).intersection(ids)) for ids in (request.features, request.samples))
    by_others = known > max(5, 0.8 * len(cells))
    return first if padded or (numbered and (by_name or by_size or by_others)) else None
