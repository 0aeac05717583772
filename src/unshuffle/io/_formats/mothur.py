"""mothur's shared and relabund files: a table of samples by OTUs for each distance cut-off."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import offer, option
from unshuffle._core.wording import folded, listed
from unshuffle.data.cells import is_number
from unshuffle.data.column_names import named_like
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import numbered
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout
from unshuffle.io._text import Text

_N_OTUS = r"num[ _]?(?:otus|asvs|phylos)"
# The number of OTUs beside the cut-off, the sample or an OTU, wherever a spreadsheet moved them.
_BESIDE = r"(?:label|group|(?:otu|asv|phylo)\d+)"
_HEADER = re.compile(rf"(?i)\b(?:{_BESIDE}\W{{1,4}}{_N_OTUS}|{_N_OTUS}\W{{1,4}}{_BESIDE})\b")
_HEADER_LINES = 12
_ENDS = 100  # characters, at either end of a line
_is_own_column = named_like(f"label|group|{_N_OTUS}|")  # or row numbers


def is_mothur(file: File, _: Request) -> bool:
    return _header_line(file) is not None


def _header_line(file: File) -> int | None:
    lines = enumerate(islice(file.text, _HEADER_LINES))
    ends = ((number, f"{line[:_ENDS]} {line[-_ENDS:]}") for number, line in lines)
    return next((number for number, text in ends if _HEADER.search(text)), None)


def read_shared(file: File, request: Request) -> Dataset:
    """The rows of the first cut-off, or of the one asked for."""
    start = _header_line(file) or 0
    whole = NUMBERS.head(file.text.heads(start))
    names = whole.records[0].unpadded
    headings = [folded(name) for name in names]

    def rows() -> Iterator[tuple[str, list[str]]]:
        """Those with numbers, each after its cut-off."""
        place = headings.index("label") if "label" in headings else len(names)
        for record in whole.all_records(whole.records[0].end):
            if len(cells := record.unpadded) > 1 and any(map(is_number, cells)):
                yield cells[place] if place < min(len(cells), len(names)) else "", cells

    sizes = Counter(label for label, _ in rows())
    if not sizes:
        raise InputError("there are no rows under the header.")
    labels = [label for label, _ in sizes.most_common()]  # in the file's order if none lacks a row
    wanted = labels[0] if request.values is None else request.values
    if (label := next((each for each in labels if each.lower() == wanted.lower()), None)) is None:
        raise InputError(f"this mothur file has no cut-off '{wanted}', only {listed(labels, 20)}.")

    # The header names the OTUs of the first cut-off; a later one has fewer.
    names = names[: max(len(cells) for each, cells in rows() if each == label)]
    chosen = (cells for each, cells in rows() if each == label)
    head = Text.from_rows(chain([names], chosen)).heads()[0]
    groups = [column for column in range(len(names)) if headings[column] == "group"]
    body = read_body(Layout(head, names, 1), groups, request)
    ids = body.words(groups[0]) if groups else numbered(len(body))
    others = [column for column, name in enumerate(names) if not _is_own_column(name)]
    otus = [column for column in others if body.share_of_words[column] < 0.5]
    if not otus:
        raise InputError("this mothur file lists no OTUs.")
    notes = []
    if passed_over := [each for each in labels if each != label]:
        offer("values", labels)
        notes.append(
            f"Took the rows of the cut-off '{label}'; {option('values')} picks another: "
            f"{listed(passed_over)}."
        )
    about = pd.DataFrame({names[c]: body.words(c) for c in sorted(set(others) - set(otus))})
    side = request.side("rows", "as mothur writes them")
    return oriented(
        body.numbers(range(len(ids)), otus, ids, names),
        ids,
        [names[column] for column in otus],
        side,
        notes,
        about=about if side.samples_in == "rows" else None,
        names_samples=bool(groups),
    )
