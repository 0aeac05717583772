"""Texts or sequences: a column of a table, one on each line, or one text in each file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_LINE_BYTES
from unshuffle._core.paths import name_text
from unshuffle._core.wording import counted, folded, listed
from unshuffle.io._formats.strings_table import NOUNS, strings_table
from unshuffle.io._formats.word_columns import (
    ends_in_id,
    find_ids,
    find_word_header,
    names_ids,
    titles,
)
from unshuffle.io._names import ABOUT_SAMPLES, TOTAL
from unshuffle.io._stream import blocks, check_size, opened
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Head, Record, Text, is_missing, is_number

_HEADINGS = {
    "text": re.compile(
        r"(?:\w*text|title|abstract|body|content|comment|message|review|description|question|"
        r"answer|response|sentence|document|tweet|post|headline|summary|note|feedback|name)s?"
    ),
    "sequences": re.compile(
        r"(?:\w*sequence|(?:aa|nt|dna|rna)?seq|cdr3\w*|peptide|barcode|dna|rna|string|word)s?|names?"
    ),
}
# Chinese, Japanese and Thai put no spaces between words, which are about two characters long.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|(?<!\S)[^\s\w]*[^\W\d]")
_LETTERS = re.compile(r"[A-Za-z*.-]+")
_LOOKED_AT = 200


def read_strings(text: Text, request: Request, kind: str) -> Table:
    with _long_cells():
        separator = _separator(text, kind)
        if separator is None:
            return _from_lines(text, kind)
        return _from_table(Head(separator, _all_records(text, separator)), request, kind)


def read_text_files(folder: Path) -> Table:
    """Each .txt file, at any depth, is a sample. Subfolders become an annotation."""
    visible = sorted(path.relative_to(folder) for path in data_files(folder) if path.is_file())
    files = [path for path in visible if path.name.lower().endswith((".txt", ".txt.gz"))]
    if not files:
        raise InputError("a folder of texts must hold .txt files.")
    check_size(sum((folder / path).stat().st_size for path in files))
    notes = []
    if others := [path.as_posix() for path in sorted(set(visible) - set(files))]:
        notes.append(f"Left out {counted(len(others), 'file')} of another kind: {listed(others)}.")
    folders = [name_text(path.parent.as_posix()) for path in files]
    return strings_table(
        "text",
        [name_text(path.as_posix()) for path in files],
        [_whole_file(folder, path) for path in files],
        "in one file each",
        notes,
        pd.DataFrame({"folder": folders}) if len(set(folders)) > 1 else None,
    )


def _whole_file(folder: Path, path: Path) -> str:
    try:
        with opened(folder / path) as stream:
            if not any(block.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n") for block in blocks(stream)):
                return ""
            stream.seek(0)
            return "".join(Text.from_stream(stream)).strip()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _separator(text: Text, kind: str) -> str | None:
    """The mark between the cells, or None if the marks in the lines are only punctuation."""
    merits = {}
    for mark in text.separator or "\t;,|":
        rows = [row for row in islice(csv.reader(text, delimiter=mark), _LOOKED_AT) if any(row)]
        headed = any(_heads_columns(row, kind) for row in rows[:1])
        # In prose a space follows the mark.
        split = Counter(
            len(row) for row in rows if row[1:] and (mark == "\t" or not row[1].startswith(" "))
        )
        regular = max(split.values(), default=0) / max(len(rows), 1)
        if headed or regular >= (0.8 if len(rows) > 20 else 0.6):
            merits[mark] = headed, round(regular, 1)
    return max(merits, key=merits.__getitem__, default=None)


def _heads_columns(cells: list[str], kind: str) -> bool:
    names = [cell for cell in cells if cell.strip()]
    known = sum(names_ids(name) or bool(_HEADINGS[kind].fullmatch(folded(name))) for name in names)
    return len(cells) > 1 and known > 0 and all(len(name.split()) == 1 for name in names)


def _all_records(text: Text, separator: str) -> list[Record]:
    with suppress(csv.Error):
        return [record for record in _records(text, separator) if any(record.cells)]
    if separator != "\t":
        line = 0
        with suppress(csv.Error):
            for record in _records(text, separator):
                line = record.end
        raise InputError(f"line {line + 1} opens a quotation mark and does not close its cell.")
    # Between tabs, quotation marks are often just part of the text.
    lines = enumerate(text)
    return [
        Record([cell.strip() for cell in line.split("\t")], number, number + 1)
        for number, line in lines
        if line.strip()
    ]


def _records(text: Text, separator: str) -> Iterator[Record]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    start = 0
    for cells in reader:
        yield Record([cell.strip() for cell in cells], start, reader.line_num)
        start = reader.line_num


def _from_lines(text: Text, kind: str) -> Table:
    lines = [line.strip() for line in text]
    first = next(line for line in [*lines, "-"] if line)
    headed = _is_heading(first.strip('"'), lines, kind)
    if headed or text.separator:  # one column of a table, whose cells may be in quotation marks
        with suppress(csv.Error):
            lines = ["".join(record.cells) for record in _records(text, "\x1f")]
    filled = [number for number, line in enumerate(lines) if line][headed:]
    if not filled:
        raise InputError(f"it holds no {NOUNS[kind]}s.")
    # Blank lines are empty texts, unless they only keep the others apart.
    spaced = len(filled) > 2 and not set(filled).intersection(number + 1 for number in filled)
    if kind == "sequences" or spaced:
        strings = [lines[number] for number in filled]
    else:
        strings = lines[filled[0] : filled[-1] + 1]
    notes = [f"The first line, {first}, was taken for a heading."] * headed
    return strings_table(kind, None, strings, "in one line each", notes)


def _is_heading(first: str, lines: list[str], kind: str) -> bool:
    if len(first.split()) <= 2 and _HEADINGS[kind].fullmatch(folded(first)):
        return True
    usual = median(len(line.split()) for line in [first, *filter(None, lines[:_LOOKED_AT])])
    return first.isidentifier() and first.isascii() and usual >= 5 and kind == "text"


def _from_table(head: Head, request: Request, kind: str) -> Table:
    names, start, has_header = find_word_header(head._replace(records=head.records[:_LOOKED_AT]))
    columns = _columns([record for record in head.records if record.start >= start], len(names))
    named = titles(names)
    asked = {folded(name) for name in request.about_samples}
    used = [column for column, cells in enumerate(columns) if names[column] or any(cells)]
    free = [column for column in used if folded(named[column]) not in asked]
    chosen = _choose({named[column]: columns[column] for column in free}, kind)
    place = named.index(chosen)
    ids = find_ids(names, columns, [column for column in free if column != place], has_header)
    return strings_table(
        kind,
        None if ids is None else columns[ids],
        ["" if is_missing(cell) else cell for cell in columns[place]],
        f"in {request.samples_in or 'rows'}",
        [f"The {NOUNS[kind]}s are those of '{chosen}'."],
        pd.DataFrame({named[c]: columns[c] for c in used if c not in (place, ids)}),
    )


def _columns(rows: list[Record], width: int) -> list[list[str]]:
    if len(rows) * width > MAX_ANNOTATION_CELLS:
        raise InputError(f"a table of words is limited to {MAX_ANNOTATION_CELLS:,} cells.")
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(
                f"line {row.start + 1} has {len(row.cells)} cells, but the header calls for "
                f"{width}. Put text that holds the separator in quotation marks."
            )
    # A sentence alone in its row, under a first column of single words, is a footnote.
    if median(len(row.cells[0].split()) for row in rows) <= 1:
        while " " in rows[-1].cells[0] and not any(rows[-1].cells[1:]):
            rows = rows[:-1]
    while len(rows) > 1 and _closes_table(rows[-1].cells):
        rows = rows[:-1]
    return [[row.cells[c] if c < len(row.cells) else "" for row in rows] for c in range(width)]


def _closes_table(cells: list[str]) -> bool:
    """A row of totals, or a rule or a fence of marks."""
    first, *rest = cells
    if TOTAL.fullmatch(first):
        return any(rest) and all(is_number(cell) for cell in rest if cell)
    return not rest and len(first) > 2 and not any(map(str.isalnum, first))


def _choose(columns: dict[str, list[str]], kind: str) -> str:
    """The column with the most words, or for sequences the most letters."""
    merits = {name: _merit(name, cells, kind) for name, cells in columns.items()}
    most = max(merits.values(), default=0)
    if not most:
        raise InputError(f"no column holds {NOUNS[kind]}s.")
    rivals = [name for name, merit in merits.items() if merit > most / 2]
    if len(rivals) > 1:
        raise InputError(
            f"the {NOUNS[kind]}s could be those of {listed([repr(name) for name in rivals], 8)}. "
            "Leave one, and set the rest aside with --ignore."
        )
    return rivals[0]


def _merit(name: str, cells: list[str], kind: str) -> float:
    distinct = {cell for cell in cells[:: 1 + len(cells) // 2000] if not is_missing(cell)}
    if kind == "text":
        size: float = sum(len(_WORD.findall(cell)) for cell in distinct)
    else:
        worded = [cell for cell in distinct if _WORD.search(cell)]
        size = sum(len(cell) / (1 if _LETTERS.fullmatch(cell) else 10) for cell in worded)
    if ends_in_id(name) or ABOUT_SAMPLES.fullmatch(folded(name)):
        return 0
    if names_ids(name):
        return size / 4
    return size * (4 if kind == "sequences" and _HEADINGS[kind].fullmatch(folded(name)) else 1)
