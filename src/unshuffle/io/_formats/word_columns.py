"""The header and the ids of a table that is mostly words, where numbers cannot show them."""

import re
from collections.abc import Collection, Sequence

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded
from unshuffle.data.id_columns import SAMPLE_WORDS
from unshuffle.io._formats.sample_sheet import read_rows
from unshuffle.io._text import Head, Text, as_grid, find_header, is_missing, is_number

_ID_ENDING = re.compile(r"(?:\b|_)(?i:id)$|[a-z]I[Dd]$")
_ID_NAME = re.compile(
    rf"(?:{SAMPLE_WORDS}|row|record|respondent|customer|doc|document|seq)s?"
    r"(?:id|name|no|nr|number|code)?"
    r"|id|no|nr|index|key|name|accession|file(?:name)?|unnamed0|rownames|"
)
_UNIT = re.compile(r"(?!NA$)[^\d\s+−-]\D{0,14}\d?[)\]]?|-")
_YEAR = re.compile(r"(?:19|20)\d\d")
_RESIDUES = re.compile(r"[A-Z*.-]{16,}|[ACGTUN]{4,}|[acgtun]{6,}")


def find_word_header(head: Head) -> tuple[list[str], int, bool]:
    """Like `find_header`, but a first row that resembles the others is one of them."""
    if len(head.records) < 2:
        raise InputError("there is no table here: it takes a header and rows.")
    names, start, has_header = find_header(head)
    if not has_header:
        first = next(record for record in head.records if record.start == start)
        names = first.cells
    else:
        first = next(record for record in head.records if record.end == start)
    later = [record for record in head.records if record.start >= first.end]
    if not later:
        raise InputError("there are no rows under the header.")
    second, *rest = later
    below = [record.cells for record in rest]
    if _is_fuller_header(second.cells, names, below):
        return second.cells, second.end, True
    if len(names) == len(first.cells) and _resembles(names, [second.cells, *below]):
        return [""] * len(names), first.start, False
    return names, (second if _gives_units(second.cells, below) else first).end, True


def _filled(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and not is_missing(row[column])]


def _are_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > 0.8 * len(cells)


def _is_fuller_header(cells: list[str], above: list[str], rows: list[list[str]]) -> bool:
    """Whether `above` is only a band of headings over groups of columns."""
    if "" not in above[1:-1] or not all(cells) or any(map(is_number, cells)):
        return False
    numeric = (
        _are_numbers(_filled(rows, c)) and not is_missing(cell) for c, cell in enumerate(cells)
    )
    return any(map(names_ids, cells)) or any(numeric)


def _gives_units(cells: list[str], rows: list[list[str]]) -> bool:
    said = {column: cell for column, cell in enumerate(cells) if cell}
    return len(said) < len(cells) and all(
        _are_numbers(_filled(rows, column)) and _UNIT.fullmatch(cell)
        for column, cell in said.items()
    )


def _resembles(first: list[str], rows: list[list[str]]) -> bool:
    alike = False
    for column, cell in enumerate(first):
        if is_missing(cell) or not (cells := _filled(rows, column)):
            continue
        if _are_numbers(cells):
            if not is_number(cell):
                return False
            alike |= not _YEAR.fullmatch(cell)
        else:
            alike |= _shape(cell) in map(_shape, cells) and not _ID_NAME.fullmatch(folded(cell))
    return alike


def _shape(cell: str) -> str:
    """The same for doc1 and doc22, and for any two sequences."""
    return "" if _RESIDUES.fullmatch(cell) else re.sub(r"\d+", "0", cell)


def names_ids(name: str) -> bool:
    return bool(ends_in_id(name) or _ID_NAME.fullmatch(folded(name)))


def ends_in_id(name: str) -> bool:
    return _ID_ENDING.search(name) is not None


def find_ids(
    names: list[str], columns: Sequence[list[str]], among: Collection[int], has_header: bool
) -> int | None:
    """A column that is headed as ids, or else a first one of words. No cell of it may repeat."""
    distinct = [c for c in among if all(columns[c]) and len(set(columns[c])) == len(columns[c])]
    worded = [c for c in distinct if not any(map(is_number, columns[c]))]
    named = [
        column
        for column in distinct
        if has_header
        and names_ids(names[column])
        and (names[column] or column == 0)
        and not any(is_number(cell) and not cell.isdecimal() for cell in columns[column])
    ]
    # Row numbers under an empty corner give way to real ids.
    return next(iter(sorted(named, key=lambda c: not names[c]) or {0}.intersection(worded)), None)


def titles(names: list[str]) -> list[str]:
    """A name of its own for every column."""
    return [
        f"{name} (column {column + 1})"
        if name and name in names[:column]
        else name or f"column {column + 1}"
        for column, name in enumerate(names)
    ]


def turned(text: Text) -> Text:
    """The table with its columns as rows."""
    return Text.from_rows(as_grid(read_rows(text)).T.to_numpy().tolist())
