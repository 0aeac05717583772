"""GenePattern's GCT, versions 1.2 and 1.3."""

import re

from unshuffle._core.errors import InputError
from unshuffle.io._cells import Body, read_head
from unshuffle.io._table import Table


def is_gct(lines: list[bytes]) -> bool:
    first = next((line for line in lines if line.strip(b" \t,;")), b"")
    return re.fullmatch(rb'\s*"?#1\.[23]"?[\s,;"]*', first) is not None


def read_gct(lines: list[bytes], samples_in: str | None) -> Table:
    head = read_head(lines)
    if len(head.records) < 4:
        raise InputError("the GCT file ends before its first row of values.")
    version, sizes, header, *_ = head.records
    counts = " ".join(sizes.cells).split()
    wanted = 2 if version.cells[0] == "#1.2" else 4
    if len(counts) < wanted or not all(count.isdecimal() for count in counts):
        raise InputError(f"line {sizes.start + 1} of this GCT file must hold {wanted} counts.")
    n_rows, n_samples, row_notes, column_notes = [*map(int, counts[:wanted]), 1, 0][:4]

    names = header.cells
    while not names[-1]:
        names = names[:-1]
    if 1 + row_notes >= len(names) or 2 + column_notes >= len(head.records):
        raise InputError(f"the counts on line {sizes.start + 1} leave no room for values.")
    body = Body(lines, head, head.records[2 + column_notes].end, len(names), text=1 + row_notes)
    numbers = body.numbers(list(range(1 + row_notes, len(names))), names, body.words(0))

    notes = []
    if numbers.shape != (n_rows, n_samples):
        notes.append(
            f"The file declares {n_rows:,} rows and {n_samples:,} columns but holds "
            f"{numbers.shape[0]:,} and {numbers.shape[1]:,}; what it holds was used."
        )
    described = [c for c in range(1, 1 + row_notes) if wanted == 2 or "desc" in names[c].lower()]
    descriptions = body.words(described[0]) if described else None
    reason = "as you said" if samples_in else "as in every GCT file"
    return Table.oriented(numbers, samples_in or "columns", reason, notes, descriptions)
