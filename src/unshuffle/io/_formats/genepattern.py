"""GenePattern's formats: GCT 1.2 and 1.3, RES, and CLS."""

import re
from itertools import islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.column_names import DESCRIPTION, describing
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import BY_POSITION
from unshuffle.io._reader import File, Request, SetAside, oriented, without_matrix
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout

RES_HEADER = r'(?i)"?description"?([\t,;])"?accession"?\1[^\t,;]+\1\1'


def read_gct(file: File, request: Request) -> Dataset:
    text = file.text
    first = list(islice((n for n, line in enumerate(text) if line.strip(' \t\n,;"')), 3))
    if len(first) < 3:
        raise InputError("the GCT file ends before its first row of values.")
    counts = re.findall(r'[^\s,;"]+', next(islice(text, first[1], None)))
    wanted = 2 if "1.2" in text.first_line else 4
    if len(counts) < wanted or not all(count.isdecimal() and len(count) < 10 for count in counts):
        raise InputError(f"line {first[1] + 1} of this GCT file must hold {wanted} counts.")
    row_notes, column_notes = map(int, counts[2:4]) if wanted == 4 else (1, 0)

    head = NUMBERS.head(text.heads(first[2] + column_notes))
    header, *about = islice(head.all_records(first[2]), 1 + column_notes)
    names = header.unpadded
    columns = range(1 + row_notes, len(names))
    if not columns or len(about) < column_notes:
        raise InputError(f"the counts on line {first[1] + 1} leave no room for values.")
    body = read_body(Layout(head, names, [header, *about][-1].end), range(columns[0]), request)
    ids = body.words(0)
    values = body.numbers(range(len(ids)), columns, ids, names)

    notes = _stale_counts((int(counts[0]), int(counts[1])), values.shape)
    if wanted == 4 and row_notes:
        aside = listed(names[1 : columns[0]])
        notes.append(SetAside(f"Columns about the features were set aside: {aside}."))
    side = request.side("columns", "as in every GCT file")
    if side.samples_in == "rows":
        return oriented(values, ids, names[columns[0] :], side, notes)
    described = [c for c in range(1, columns[0]) if wanted == 2 or DESCRIPTION.search(names[c])]
    descriptions = body.words(describing(described, names)) if described else None
    cells = pd.DataFrame([row.cells for row in about], [row.cells[0] for row in about])
    cells = cells.reindex(columns=columns, fill_value="").fillna("").replace(["-666", "-666.0"], "")
    return oriented(
        values, ids, names[columns[0] :], side, notes, descriptions=descriptions, about=cells.T
    )


def read_res(file: File, request: Request) -> Dataset:
    head = NUMBERS.head(file.text.heads())
    names = head.records[0].unpadded
    declared = next((r for r in head.records[1:3] if len(r.unpadded) == 1), None)
    if declared is None or not declared.cells[0].isdecimal():
        raise InputError("line 3 of this RES file must hold the number of rows.")
    body = read_body(Layout(head, [*names, ""], declared.end), (0, 1), request)
    ids = body.words(1)
    values = body.numbers(range(len(ids)), range(2, len(names), 2), ids, names)
    notes = _stale_counts((int(declared.cells[0]), values.shape[1]), values.shape)
    notes.append(SetAside("The A/M/P calls were set aside."))
    side = request.side("columns", "as in every RES file")
    descriptions = body.words(0) if side.samples_in == "columns" else None
    return oriented(values, ids, names[2::2], side, notes, descriptions=descriptions)


def is_cls(file: File, _: Request) -> bool:
    lines = list(islice(filter(None, (line.strip(" \t\n,;") for line in file.text)), 2))
    if len(lines) < 2 or not lines[1].startswith("#"):
        return False
    return re.fullmatch(r"(?i)\d+[\s,;]+\d+[\s,;]+1|#numeric", lines[0]) is not None


def read_cls(file: File, _: Request) -> Dataset:
    """The labels, numbered from 1: the format has no ids."""
    first, *lines = filter(None, (line.strip(" \t\n,;") for line in file.text))
    notes: list[str] = []
    if first.startswith("#"):
        traits = [part.partition("\n") for part in "\n".join(["", *lines]).split("\n#")[1:]]
        columns = {name.strip(): _fields(values) for name, _newline, values in traits}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError("the traits of this CLS file differ in their number of values.")
    else:
        labels = [label for line in lines[1:] for label in _fields(line)]
        if len(labels) != (declared := int(_fields(first)[0])):
            raise InputError(f"this CLS file declares {declared} labels but holds {len(labels)}.")
        labels, notes = _class_names(labels, _fields(lines[0].removeprefix("#")))
        columns = {"class": labels}
    frame = pd.DataFrame(columns)
    samples = pd.RangeIndex(1, len(frame) + 1, name=BY_POSITION)
    notes.insert(0, f"This is a CLS file: labels for {counted(len(frame), 'sample')}, without ids.")
    obstacle = f"a CLS file holds labels, not a matrix. Give it with {option('annotations')}."
    return without_matrix(samples, obstacle, notes, frame, names_samples=False)


def _class_names(labels: list[str], classes: list[str]) -> tuple[list[str], list[str]]:
    seen = list(dict.fromkeys(labels))
    if set(seen) <= set(classes) or len(seen) > len(classes) or not all(map(str.isdecimal, seen)):
        return labels, []
    order = sorted(seen, key=int)
    if int(order[-1]) < len(classes):
        named = {code: classes[int(code)] for code in seen}
    else:
        named = dict(zip(order, classes, strict=False))
    doubt = (
        f"Its codes first appear out of order. They were read as "
        f"{listed([f'{code} = {named[code]}' for code in order])}; GSEA would name them by first "
        "appearance."
    )
    return [named[label] for label in labels], [] if seen == order else [doubt]


def _fields(line: str) -> list[str]:
    """Names may hold spaces where tabs part them."""
    parts = line.strip().split("\t") if "\t" in line.strip() else re.split(r"[\s,;]+", line)
    return [part.strip() for part in parts if part.strip()]


def _stale_counts(declared: tuple[int, int], held: tuple[int, ...]) -> list[str]:
    note = (
        f"The file declares {declared[0]:,} rows and {declared[1]:,} columns but holds "
        f"{held[0]:,} and {held[1]:,}; what it holds was used."
    )
    return [] if held == declared else [note]
