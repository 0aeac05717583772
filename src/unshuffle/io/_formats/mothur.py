"""mothur's shared and relabund files: a table of samples by OTUs for each distance cut-off."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout
from unshuffle.io._text import Text

_HEADER = re.compile(r"(?i)\W*label\W+Group\W+num\W?(?:Otus|ASVs|Phylos)\b")
_HEADER_LINES = 12
_FIRST_OTU = 3  # after the cut-off, the sample and the number of OTUs


def is_mothur(file: File, _: Request) -> bool:
    return _header_line(file) is not None


def _header_line(file: File) -> int | None:
    lines = enumerate(islice(file.text, _HEADER_LINES))
    return next((number for number, line in lines if _HEADER.match(line[:100])), None)


def read_shared(file: File, request: Request) -> Dataset:
    """The rows of the first cut-off, or of the one asked for."""
    start = _header_line(file) or 0
    whole = NUMBERS.head(file.text.heads(start))

    def rows() -> Iterator[list[str]]:
        """From the header on, without remarks."""
        cells = (record.unpadded for record in whole.all_records(start))
        return (row for row in cells if len(row) > 1)

    labels = list(dict.fromkeys(row[0] for row in rows()))[1:]
    if not labels:
        raise InputError("there are no rows under the header.")
    wanted = labels[0] if request.values is None else request.values
    if (label := next((each for each in labels if each.lower() == wanted.lower()), None)) is None:
        raise InputError(f"this mothur file has no cut-off '{wanted}', only {listed(labels, 20)}.")

    # The header names the OTUs of the first cut-off; a later one has fewer.
    width = next(len(row) for row in rows() if row[0] == label)
    names = next(rows())[:width]
    chosen = (row for row in rows() if row[0] == label)
    head = Text.from_rows(chain([names], chosen)).heads()[0]
    if len(names) <= _FIRST_OTU:
        raise InputError("this mothur file lists no OTUs.")
    body = read_body(Layout(head, names, 1), [0, 1], request)
    ids = body.words(1)
    values = body.numbers(range(len(ids)), range(_FIRST_OTU, len(names)), ids, names)
    notes = []
    if others := [each for each in labels if each != label]:
        notes.append(
            f"Took the rows of the cut-off '{label}'; {option('values')} picks another: "
            f"{listed(others)}."
        )
    side = request.side("rows", "as mothur writes them")
    return oriented(values, ids, names[_FIRST_OTU:], side, notes)
