"""GenePattern's formats: GCT 1.2 and 1.3, RES, and CLS."""

import re
from itertools import islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.frames import BY_POSITION
from unshuffle.io._names import DESCRIPTION
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Text, as_grid, read_body, read_head, records


def is_gct(text: Text) -> bool:
    return re.fullmatch(r'"?#1\.[23]"?[\s,;"]*', text.first_line) is not None


def read_gct(text: Text, request: Request) -> Table:
    first = list(islice((n for n, line in enumerate(text) if line.strip(' \t\n,;"')), 3))
    if len(first) < 3:
        raise InputError("the GCT file ends before its first row of values.")
    counts = re.findall(r'[^\s,;"]+', next(islice(text, first[1], None)))
    wanted = 2 if "1.2" in text.first_line else 4
    if len(counts) < wanted or not all(count.isdecimal() and len(count) < 10 for count in counts):
        raise InputError(f"line {first[1] + 1} of this GCT file must hold {wanted} counts.")
    n_rows, n_samples, row_notes, column_notes = [*map(int, counts[:wanted]), 1, 0][:4]

    separator = read_head(text, first[2] + column_notes).separator
    header, *about = islice(records(text, separator, first[2]), 1 + column_notes)
    names = header.unpadded
    if 1 + row_notes >= len(names) or len(about) < column_notes:
        raise InputError(f"the counts on line {first[1] + 1} leave no room for values.")
    start, columns = [header, *about][-1].end, range(1 + row_notes, len(names))
    body = read_body(
        text, read_head(text, start), start, len(names), range(1 + row_notes), request.n_jobs
    )
    numbers = body.numbers(columns, names, body.words(0))

    notes = _stale_counts((n_rows, n_samples), numbers)
    if wanted == 4 and row_notes:
        notes.append(
            f"Columns about the features were set aside: {listed(names[1 : 1 + row_notes])}."
        )
    described = [
        c for c in range(1, 1 + row_notes) if wanted == 2 or DESCRIPTION.search(names[c].lower())
    ]
    annotations = as_grid([row.cells for row in about]).set_axis([row.cells[0] for row in about])
    return Table.oriented(
        numbers,
        request.side("columns", "as in every GCT file"),
        notes,
        descriptions=body.words(described[0]) if described else None,
        about_columns=annotations.reindex(columns=columns, fill_value="")
        .replace(["-666", "-666.0"], "")
        .T,
    )


def is_res(text: Text) -> bool:
    pattern = r'(?i)"?description"?([\t,;])"?accession"?\1[^\t,;]+\1\1'
    return re.match(pattern, text.first_line) is not None


def read_res(text: Text, request: Request) -> Table:
    head = read_head(text)
    names = head.records[0].unpadded
    declared = next((r for r in head.records[1:3] if len(r.unpadded) == 1), None)
    if declared is None or not declared.cells[0].isdecimal():
        raise InputError("line 3 of this RES file must hold the number of rows.")
    body = read_body(text, head, declared.end, len(names) + 1, (0, 1), request.n_jobs)
    numbers = body.numbers(range(2, len(names), 2), names, body.words(1))
    return Table.oriented(
        numbers,
        request.side("columns", "as in every RES file"),
        [
            *_stale_counts((int(declared.cells[0]), numbers.shape[1]), numbers),
            "The A/M/P calls were set aside.",
        ],
        descriptions=body.words(0),
    )


def is_cls(text: Text) -> bool:
    lines = list(islice(filter(None, (line.strip(" \t\n,;") for line in text)), 2))
    if len(lines) < 2 or not lines[1].startswith("#"):
        return False
    return re.fullmatch(r"(?i)\d+[\s,;]+\d+[\s,;]+1|#numeric", lines[0]) is not None


def read_cls(text: Text, _: Request) -> Table:
    """The labels, numbered from 1: the format has no ids."""
    first, *lines = filter(None, (line.strip(" \t\n,;") for line in text))
    notes: list[str] = []
    if first.startswith("#"):
        traits = [part.partition("\n") for part in "\n".join(["", *lines]).split("\n#")[1:]]
        columns = {name.strip(): _fields(values) for name, _, values in traits}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError("the traits of this CLS file differ in their number of values.")
    else:
        labels = [label for line in lines[1:] for label in _fields(line)]
        if len(labels) != (declared := int(_fields(first)[0])):
            raise InputError(f"this CLS file declares {declared} labels but holds {len(labels)}.")
        labels, notes = _class_names(labels, _fields(lines[0].removeprefix("#")))
        columns = {"class": labels}
    frame = pd.DataFrame(columns)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name=BY_POSITION)
    return Table(
        frame,
        [f"This is a CLS file: labels for {counted(len(frame), 'sample')}, without ids.", *notes],
        annotations=frame,
        names_samples=False,
        obstacle="a CLS file holds labels, not a matrix. Give it with --annotations.",
    )


def _class_names(labels: list[str], classes: list[str]) -> tuple[list[str], list[str]]:
    seen = list(dict.fromkeys(labels))
    if set(seen) <= set(classes) or len(seen) > len(classes):
        return labels, []
    if not all(label.isdecimal() for label in seen):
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
    return [named[label] for label in labels], [doubt] * (seen != order)


def _fields(line: str) -> list[str]:
    """Names may hold spaces where tabs part them."""
    parts = line.strip().split("\t") if "\t" in line.strip() else re.split(r"[\s,;]+", line)
    return [part.strip() for part in parts if part.strip()]


def _stale_counts(declared: tuple[int, int], numbers: pd.DataFrame) -> list[str]:
    if numbers.shape == declared:
        return []
    return [
        f"The file declares {declared[0]:,} rows and {declared[1]:,} columns but holds "
        f"{numbers.shape[0]:,} and {numbers.shape[1]:,}; what it holds was used."
    ]
