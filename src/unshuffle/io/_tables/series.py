"""Tables with an axis of time: series of unequal length, and columns of dates."""

import re

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import folded
from unshuffle.data.cells import holds_times, is_number
from unshuffle.data.column_names import named_like
from unshuffle.io._reader import Request
from unshuffle.io._stream import check_cells
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import NUMBERS, Layout, find_layout
from unshuffle.io._text import Head, Text

_names_time = named_like(
    r"(?:date|time|datetime|timestamp|timepoint|timestep|elapsed(?:time)?)"
    r"(?:s|ms|secs?|seconds|min|minutes|h|hrs?|hours|d|days|utc|gmt)?|"
    r"t|ds|step|frame|year|quarter|month|week|day|hour|minute|second|period|datum|zeit|fecha"
)


def time_columns(body: Body, names: list[str], used: list[int], request: Request) -> list[int]:
    """The columns that say when each row was measured. At least one other is left."""
    if request.kind not in ("series", "phases") or len(used) < 2:
        return []
    free = [column for column in used if folded(names[column]) not in request.named]

    def tells_time(column: int) -> bool:
        is_worded = column == used[0] or body.share_of_words[column] > 0.8
        return _names_time(names[column]) or (is_worded and holds_times(body.words(column)))

    def dates_the_rows(column: int) -> bool:
        """Further along, "day" or "t" may be a measurement, or other words may be the ids."""
        if column == used[0] or folded(names[column]) not in ("date", "time"):
            return column == used[0]
        return not np.delete(body.share_of_words, column).any() and holds_times(body.words(column))

    found = list(filter(tells_time, free))
    if request.kind == "phases":
        if not found and not names[used[0]] and _rises_evenly(body.words(used[0])):
            return used[:1]
        return found[: len(free) - 1]
    first = list(filter(dates_the_rows, found))[:1]
    if first and len(set(body.words(first[0]))) <= len(body) / 2 and not request.samples_in:
        raise InputError(
            f"the times under '{names[first[0]]}' repeat, as in a long table. Give each series a "
            f"row or a column of its own. If each row is one, give {option('samples_in', 'rows')}."
        )
    return [] if request.samples_in == "rows" and first != used[:1] else first


def _rises_evenly(cells: list[str]) -> bool:
    if len(cells) < 4 or not all(map(is_number, cells)):
        return False
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells if not cell.isalpha()])
    return bool(len(steps) and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.01))


def starts_with_classes(body: Body, width: int) -> bool:
    """Whether series without a header follow a class code, as in the UCR archive."""
    if width < 4 or body.share_of_words[:3].any() or not body.are_whole(0):
        return False
    codes = body.words(0)
    if not 1 < len(set(codes)) < len(codes):
        return False
    if not (body.are_whole(1) and body.are_whole(2)):
        return True
    # Among whole numbers, only a jump after the first sets it apart.
    values = body.numbers(range(len(body)), range(3), codes, [""] * 3)
    first, second = np.abs(np.diff(values)).mean(axis=0)
    return bool(first > 2.5 * second and len(set(codes)) <= len(codes) / 2)


def heads_of_one_column(heads: list[Head]) -> list[Head]:
    """Under a lone heading, 1,5 is one number and not two."""
    whole = next((head for head in heads if head.separator == ";"), heads[0])
    rows = [record.cells for record in whole.records[1:]]
    has_commas = any("," in row[0] for row in rows)
    has_heading = has_commas and not re.search(r"[,\t|]|^[-+\d.]", whole.records[0].cells[0])
    return [whole] if has_heading and all(len(r) == 1 and is_number(r[0]) for r in rows) else heads


def padded_layout(head: Head) -> Layout | None:
    """That of series of unequal length, padded to the longest. None if all are even."""
    text, separator, records = head
    series = [r.unpadded for r in records if sum(map(is_number, r.cells)) >= len(r.unpadded) / 2]
    lengths = set(map(len, series))
    if len(lengths) < 2:
        marks = {line.count(separator) for line in text if is_number(line.strip()[-1:])}
        if len(marks) < 2 or separator == " " or text.most_lines <= records[-1].end + 1:
            return None
    # Cut to one length, a short first series cannot be taken for a title.
    shortest = max(2, min(lengths, default=2))
    cut = [record._replace(cells=record.cells[:shortest]) for record in records]
    _, _, start, has_header = find_layout([head._replace(records=cut)], NUMBERS)
    rows = {record.start: record.unpadded for record in head.all_records(start)}
    if not rows:
        return None
    if len(last := rows[max(rows)]) == 1 and not any(map(str.isalnum, last[0])):
        rows.popitem()  # a rule under the table
    names = next(record.unpadded for record in records if record.end == start) if has_header else []
    width = max(map(len, [names, *rows.values()]))
    check_cells(len(rows), width)
    names += [str(column) if has_header else "" for column in range(len(names), width)]
    lines = (rows.get(line, []) for line in range(max(rows, default=0) + 1))
    return Layout(Text.from_rows(lines, width).heads()[0], names, start, has_header)
