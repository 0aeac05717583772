"""Texts or sequences: a column of a table, one on each line, or one text in each file."""

import csv
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import median

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files, in_order
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_LINE_BYTES
from unshuffle._core.options import option
from unshuffle._core.paths import name_text
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.cells import is_missing, is_number
from unshuffle.data.column_names import (
    ID_ENDING,
    TOTAL,
    is_about_samples,
    named_like,
    names_records,
)
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import STRING_KINDS, File, Request, of_strings
from unshuffle.io._stream import blocks, check_cells, check_size, naming, opened
from unshuffle.io._tables.ids import ids_among_words
from unshuffle.io._tables.layout import WORDS, Rows, find_layout, separator_in_prose, titles
from unshuffle.io._text import HEAD_RECORDS, Head, OpenQuoteError, Record, Text

_IS_HEADING = {
    "text": named_like(
        r"(?:\w*text|title|abstract|body|content|comment|message|review|description|question|"
        r"answer|response|sentence|document|tweet|post|headline|summary|note|feedback|name)s?"
    ),
    "sequences": named_like(
        r"(?:\w*sequence|(?:aa|nt|dna|rna)?seq|cdr3\w*|peptide|barcode|dna|rna|string|word)s?|names?"
    ),
}
# Their lines would pass for one sequence each.
_OTHER_FORMATS = {
    "Clustal": r"CLUSTAL ",
    "Stockholm": r"# STOCKHOLM ",
    "GenBank": r"LOCUS {2}",
}
# Chinese, Japanese and Thai put no spaces between words, which are about two characters long.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|(?<!\S)[^\s\w]*[^\W\d]")
_LETTERS = re.compile(r"[A-Za-z*.-]+")


def is_text_folder(file: File, request: Request) -> bool:
    return request.kind in STRING_KINDS and file.path.is_dir()


def read_text_folder(file: File, request: Request) -> Dataset:
    """Each .txt file, at any depth, is a sample. Subfolders become an annotation."""
    if request.kind == "sequences":
        raise InputError("sequences are read from one file. Join those of this folder first.")
    paths = in_order(path for path in data_files(file.path) if path.is_file())
    names = {path: name_text(path.relative_to(file.path).as_posix()) for path in paths}
    ids = {p: name for p, name in names.items() if name.lower().endswith((".txt", ".txt.gz"))}
    if not ids:
        raise InputError("a folder of texts must hold .txt files.")
    check_size(sum(path.stat().st_size for path in ids))
    notes = []
    if others := [name for path, name in names.items() if path not in ids]:
        notes.append(f"Left out {counted(len(others), 'file')} of another kind: {listed(others)}.")
    texts = [_whole_file(path, name) for path, name in ids.items()]
    folders = [name.rpartition("/")[0] or "." for name in ids.values()]
    about = pd.DataFrame({"folder": folders}) if len(set(folders)) > 1 else None
    return of_strings("text", list(ids.values()), texts, "in one file each", notes, about)


def _whole_file(path: Path, name: str) -> str:
    with naming(name), opened(path) as stream:
        if not any(block.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n") for block in blocks(stream)):
            return ""
        return "".join(Text.from_stream(stream)).strip()


def read_strings(text: Text, request: Request) -> Dataset:
    kind = str(request.kind)
    for name, pattern in _OTHER_FORMATS.items():
        if kind == "sequences" and re.match(pattern, "".join(islice(text, 3))):
            raise InputError(f"this is a {name} file. Convert it to FASTA.")
    usual_limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        separator = separator_in_prose(text, _IS_HEADING[kind])
        return _from_table(text, separator, kind, request) if separator else _from_lines(text, kind)
    finally:
        csv.field_size_limit(usual_limit)


def _from_lines(text: Text, kind: str) -> Dataset:
    lines = [line.strip() for line in text]
    first = next(filter(None, lines), "-")
    headed = _is_heading(first.strip('"'), lines, kind)
    if headed or text.separator:  # one column of a table, whose cells may be in quotation marks
        with suppress(csv.Error):
            rows = csv.reader(text, delimiter="\x1f", skipinitialspace=True, strict=True)
            lines = ["".join(row).strip() for row in rows]
    filled = [number for number, line in enumerate(lines) if line][headed:]
    # Blank lines are empty texts, unless they only keep the others apart.
    spaced = len(filled) > 2 and not set(filled).intersection(number + 1 for number in filled)
    if kind == "sequences" or spaced or not filled:
        strings = [lines[number] for number in filled]
    else:
        strings = lines[filled[0] : filled[-1] + 1]
    notes = [f"The first line, {first}, was taken for a heading."] if headed else []
    return of_strings(kind, None, strings, "in one line each", notes)


def _is_heading(first: str, lines: list[str], kind: str) -> bool:
    if len(first.split()) <= 2 and _IS_HEADING[kind](first):
        return True
    usual = median(len(line.split()) for line in [first, *filter(None, lines[:HEAD_RECORDS])])
    return first.isidentifier() and first.isascii() and usual >= 5 and kind == "text"


def _from_table(text: Text, separator: str, kind: str, request: Request) -> Dataset:
    try:
        records = list(text.records(separator, strict=True))
    except OpenQuoteError:
        if separator != "\t":
            raise
        # Between tabs, quotation marks are often just part of the text.
        records = list(text.records(separator, quoting=csv.QUOTE_NONE))
    layout = find_layout([Head(text, separator, records[:HEAD_RECORDS])], WORDS)
    names = titles(layout.names)
    columns = _columns([record for record in records if record.start >= layout.start], len(names))
    used = [column for column, cells in enumerate(columns) if layout.names[column] or any(cells)]
    free = {c: columns[c] for c in used if folded(names[c]) not in request.named}
    chosen = names.index(_choose({names[c]: cells for c, cells in free.items()}, kind))
    strings = ["" if is_missing(cell) else cell for cell in free.pop(chosen)]
    id_column = ids_among_words(layout, free)
    ids = None if id_column is None else columns[id_column]
    notes = [f"The {STRING_KINDS[kind]}s are those of '{names[chosen]}'."]
    about = pd.DataFrame({names[c]: columns[c] for c in used if c not in (chosen, id_column)})
    return of_strings(kind, ids, strings, f"in {request.samples_in or 'rows'}", notes, about)


def _columns(records: list[Record], width: int) -> Rows:
    if not records:
        raise InputError("there are no rows under the header.")
    check_cells(len(records), width, MAX_ANNOTATION_CELLS)
    for cells, line, _ in records:
        if any(cells[width:]):
            raise InputError(
                f"line {line + 1} has {len(cells)} cells, but the header calls for {width}. Put "
                "text that holds the separator in quotation marks."
            )
    rows = [record.cells for record in records]
    # A sentence alone in its row, under a first column of single words, is a footnote.
    if median(len(row[0].split()) for row in rows) <= 1:
        while " " in rows[-1][0] and not any(rows[-1][1:]):
            rows.pop()
    while len(rows) > 1 and _closes_table(rows[-1]):
        rows.pop()
    return [[row[column] if column < len(row) else "" for row in rows] for column in range(width)]


def _closes_table(cells: list[str]) -> bool:
    """A row of totals, or a rule or a fence of marks."""
    first, *rest = cells
    if TOTAL.fullmatch(first):
        return any(rest) and all(is_number(cell) for cell in rest if cell)
    return not rest and len(first) > 2 and not any(map(str.isalnum, first))


def _choose(columns: dict[str, list[str]], kind: str) -> str:
    """The column with the most words, or for sequences the most letters."""
    merits = {name: _merit(name, cells, kind) for name, cells in columns.items()}
    if not (most := max(merits.values(), default=0)):
        raise InputError(f"no column holds {STRING_KINDS[kind]}s.")
    candidates = [name for name, merit in merits.items() if merit > most / 2]
    if len(candidates) > 1:
        raise InputError(
            f"the {STRING_KINDS[kind]}s could be those of {listed([*map(repr, candidates)], 8)}. "
            f"Leave one, and set the rest aside with {option('ignore')}."
        )
    return candidates[0]


def _merit(name: str, cells: list[str], kind: str) -> float:
    if ID_ENDING.search(name) or is_about_samples(name):
        return 0
    distinct = {cell for cell in cells[:: 1 + len(cells) // 2000] if not is_missing(cell)}
    if kind == "text":
        size: float = sum(len(_WORD.findall(cell)) for cell in distinct)
    else:
        worded = filter(_WORD.search, distinct)
        size = sum(len(cell) / (1 if _LETTERS.fullmatch(cell) else 10) for cell in worded)
    if names_records(name):
        return size / 4
    return 4 * size if kind == "sequences" and _IS_HEADING[kind](name) else size
