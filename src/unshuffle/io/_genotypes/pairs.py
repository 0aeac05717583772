"""Plain tables whose columns are pairs of alleles, such as `L1a` and `L1b`: samples are in rows."""

import numpy as np

from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import are_fragment_sizes, declared_loci, named_pairs
from unshuffle.io._genotypes.lines import MOST_TITLES, top_of, usual_width
from unshuffle.io._reader import File, Request, Side
from unshuffle.io._tables.plain import read_plain
from unshuffle.io._text import Record, Text

_LOOKED_AT = 200  # columns


class _InRows(Request):
    """A request whose way round is settled, though not by the user."""

    def side(self, usual: str, reason: str) -> Side:
        return Side("rows", "the columns hold alleles")


def holds_pairs(file: File, request: Request) -> bool:
    if request.samples_in:
        return False
    rows = top_of(file.text).rows[:MOST_TITLES]
    is_declared = any(declared_loci(row.cells[:_LOOKED_AT]) for row in rows)
    return is_declared or fragment_header(file.text) is not None


def read_pairs(file: File, request: Request) -> Dataset:
    return read_plain(file, _InRows(*request._replace(samples_in="rows")))


def fragment_header(text: Text) -> Record | None:
    """The header, if it names pairs of columns that hold fragment sizes."""
    rows = top_of(text).rows
    width = usual_width(rows)
    for at, header in enumerate(rows[:MOST_TITLES]):
        if not width - 1 <= len(header.cells) <= width:
            continue
        # A header that is one cell short lacks the last allele's name, or R's corner.
        short = [""] * (width - len(header.cells))
        names = header.cells + short if "" in header.cells[1:] else short + header.cells
        if firsts := named_pairs(names[:_LOOKED_AT]):
            body = [row.cells[:_LOOKED_AT] for row in rows[at + 1 :] if len(row.cells) == width]
            sizes = np.array([[_size(cell) for cell in row] for row in body])
            if body and are_fragment_sizes(sizes[:, first : first + 2] for first in firsts):
                return header
    return None


def _size(cell: str) -> float:
    digits = cell.removesuffix(".0")
    return float(digits) if digits.isdecimal() and len(digits) < 5 else np.nan
