"""Distance tables whose rows stop at the diagonal, as PHYLIP and Mash write them."""

from itertools import chain

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle.io._text import Head, Text, records


def squared(text: Text, head: Head) -> Text | None:
    """The same table with a header and rows of one length, or None if it is no triangle."""
    lengths = [len(record.unpadded) for record in head.records[1:]]
    if (
        len(lengths) < 4
        or lengths[0] > 2
        or lengths != list(range(lengths[0], lengths[0] + len(lengths)))
    ):
        return None
    if len({len(record.cells) for record in head.records[1:]}) == 1:
        return None  # its rows are padded already
    if text.most_lines**2 > MAX_CELLS:
        raise InputError(
            f"{text.most_lines:,} rows squared is over the limit of {MAX_CELLS:,} cells."
        )
    ids = [record.cells[0] for record in records(text, head.separator, head.records[1].start)]
    diagonal = ["0"] * (lengths[0] == 1)  # left out only where it is known: among distances

    def padded(cells: list[str]) -> list[str]:
        return [*cells, *diagonal, *[""] * (len(ids) + 1 - len(cells) - len(diagonal))]

    rows = records(text, head.separator, head.records[1].start)
    return Text.from_rows(chain([["", *ids]], (padded(row.unpadded) for row in rows)))
