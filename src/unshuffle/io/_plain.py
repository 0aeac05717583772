"""CSV and TSV: which columns are ids and measurements, and which way round. Shape never decides."""

import re

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.io._cells import Body, Head, is_missing, is_number, read_head
from unshuffle.io._header import find_header
from unshuffle.io._names import ANNOTATION, FEATURE, ID_NAME, SAMPLE, TOTAL, folded
from unshuffle.io._table import Table


def read_plain(lines: list[bytes], samples_in: str | None) -> Table:
    head = read_head(lines)
    names, start, has_header = find_header(head)
    body = Body(lines, head, start, len(names), text=2 if _starts_with_text(head, start) else 1)
    id_column = _id_column(body, names, has_header)

    if samples_in:
        reason = "as you said"
    elif id_column is None:
        samples_in, reason = "rows", "the table has no column of ids"
    else:
        samples_in, reason = _orientation(names[id_column])

    others = [c for c in range(len(names)) if c != id_column and (c > 0 or not _counts_rows(body))]
    used = [c for c in others if names[c] or not all(map(is_missing, body.words(c)))]
    aside = [
        column
        for column in used
        if body.share_of_words(column) > 0.9
        or TOTAL.fullmatch(folded(names[column]))
        or (names[:2] == ["FID", "IID"] and column < 6)  # PLINK's pedigree
        or (samples_in == "columns" and ANNOTATION.fullmatch(folded(names[column])))
    ]
    columns = sorted(set(used) - set(aside))
    if not columns:
        raise InputError("no column holds numbers.")
    if not has_header:
        for number, column in enumerate(columns, 1):
            names[column] = str(number)
    counting = [str(number + 1) for number in range(len(body.cells))]
    ids = counting if id_column is None else body.words(id_column)
    numbers = body.numbers(columns, names, ids)

    summary = numbers.index.str.fullmatch(
        rf"(?i)__\w+|N_(?:unmapped|multimapping|noFeature|ambiguous)|{TOTAL.pattern}"
    )
    notes = [] if has_header else ["The file has no header; its columns were numbered."]
    if aside:
        named = [names[column] or f"column {column + 1}" for column in aside]
        notes.append(f"Columns that hold no measurements were set aside: {listed(named)}.")
    if summary.any():
        notes.append(f"Rows of totals were set aside: {listed(list(numbers.index[summary]))}.")
        numbers = numbers[~summary]
    described = [c for c in aside if re.search("desc|name|symbol|title", names[c].lower())]
    descriptions = None
    if described:
        descriptions = [
            w for w, skip in zip(body.words(described[0]), summary, strict=True) if not skip
        ]
    return Table.oriented(numbers, samples_in, reason, notes, descriptions)


def _starts_with_text(head: Head, start: int) -> bool:
    """Whether the second column may hold the ids, which must then stay as written."""
    seconds = [r.cells[1] for r in head.records if r.start >= start and len(r.cells) > 1]
    return any(not is_number(cell) or re.match(r"0\d", cell) for cell in seconds)


def _id_column(body: Body, names: list[str], has_header: bool) -> int | None:
    def named_as_ids(column: int) -> bool:
        return has_header and ID_NAME.fullmatch(folded(names[column])) is not None

    def distinct_words(column: int) -> bool:
        return (
            body.share_of_words(column) > 0.5 and len(set(body.words(column))) > len(body.cells) / 2
        )

    first = body.words(0)
    row_numbers_first = not any(first) or (_counts_rows(body) and not folded(names[0]))
    if (
        row_numbers_first
        and len(names) > 2
        and ((names[1] and named_as_ids(1)) or distinct_words(1))
    ):
        return 1
    if named_as_ids(0) or distinct_words(0):
        return 0
    for column in range(1, len(names)):
        if names[column] and named_as_ids(column) and distinct_words(column):
            return column
    padded = any(re.fullmatch(r"0\d+", cell) for cell in first)
    numbered = all(cell.isdecimal() for cell in first) and len(set(first)) == len(first)
    by_name = re.search(r"(?:\b|_)(?i:id)$|[a-z]I[Dd]$|^(?:X|V1|Row\.names|NCBI)$", names[0])
    # Hundreds of whole numbers, none twice, beside many columns: those are no measurements.
    by_size = len(first) >= 200 and len(names) > 6 and body.cells[1].dtype.kind == "f"
    return 0 if padded or (numbered and (by_name or by_size)) else None


def _counts_rows(body: Body) -> bool:
    """Whether the first column runs 1, 2, 3 and so on, which is never a measurement."""
    first = body.words(0)
    return any(first == [str(row + base) for row in range(len(first))] for base in (0, 1))


def _orientation(corner: str) -> tuple[str, str]:
    name = folded(corner)
    if re.search(FEATURE, name):
        return "columns", f"the ids are headed '{corner}'"
    if re.search(SAMPLE, name):
        return "rows", f"the ids are headed '{corner}'"
    return "columns", "the usual way; the file does not say"
