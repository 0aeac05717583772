"""Long tables in delimited text, and so in workbooks."""

from collections.abc import Iterator

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle.data.cells import decimal_mark
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import Request
from unshuffle.io._tables.layout import WORDS, Layout, find_layout, used_width
from unshuffle.io._tables.long.columns import MOST_COLUMNS
from unshuffle.io._tables.long.read import read_long
from unshuffle.io._tables.long.rows import Block, Source, block_of
from unshuffle.io._tables.long.text_blocks import text_blocks
from unshuffle.io._text import Head


def read_long_text(heads: list[Head], request: Request) -> Dataset | None:
    """The pivoted table, or None if it is not long."""
    layouts = filter(None, map(_layout, heads))
    layout = max(layouts, key=_fit, default=None)
    return layout and read_long(_source(layout, request), request)


def _layout(head: Head) -> Layout | None:
    if not 2 <= used_width(head.records) <= MOST_COLUMNS:
        return None
    try:
        return find_layout([head], WORDS)
    except InputError:
        return None  # the reader of matrices says what is wrong


def _fit(layout: Layout) -> tuple[float, bool]:
    """Labels can hold other separators, such as those of a taxonomy. The header does not."""
    records = layout.head.records
    even = [len(record.cells) >= len(layout.names) >= len(record.unpadded) for record in records]
    return round(float(np.mean(even)) - 0.3), layout.has_header


def _source(layout: Layout, request: Request) -> Source:
    head, names, start, _ = layout
    rows = [record.cells for record in head.records if record.start >= start]

    def blocks(wanted: list[int], value: int | None) -> Iterator[Block]:
        shown = [] if value is None else [row[value] for row in rows if value < len(row)]
        decimal = decimal_mark(shown, head.separator)
        for n_rows, columns, numbers in text_blocks(layout, value, decimal, request):
            labels = {column: columns[column] for column in wanted}
            if value is None or numbers is None:
                yield Block(labels, np.ones(n_rows))
            else:
                yield block_of(labels, numbers, columns[min(columns)], names[value])

    return Source(names, rows, head.text.most_lines - start - 1, blocks)
