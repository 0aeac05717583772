"""mothur's shared and relabund files: a table of samples by OTUs for each distance cut-off."""

from itertools import chain

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout
from unshuffle.io._text import Text

HEADER = r"(?i)\W*label\W+Group\W+num(?:Otus|ASVs|Phylos)\b"
_FIRST_OTU = 3  # after the cut-off, the sample and the number of OTUs


def read_shared(file: File, request: Request) -> Dataset:
    """The rows of the first cut-off, or of the one asked for."""
    records = NUMBERS.head(file.text.heads()).all_records
    labels = list(dict.fromkeys(record.cells[0] for record in records()))[1:]
    if not labels:
        raise InputError("there are no rows under the header.")
    wanted = labels[0] if request.values is None else request.values
    if (label := next((each for each in labels if each.lower() == wanted.lower()), None)) is None:
        raise InputError(f"this mothur file has no cut-off '{wanted}', only {listed(labels, 20)}.")

    # The header names the OTUs of the first cut-off; a later one has fewer.
    width = next(len(record.unpadded) for record in records() if record.cells[0] == label)
    names = next(records()).unpadded[:width]
    chosen = (record.unpadded for record in records() if record.cells[0] == label)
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
