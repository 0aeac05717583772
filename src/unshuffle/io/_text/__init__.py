"""Delimited text: bytes to lines, lines to cells, cells to numbers."""

from unshuffle.data.cell_words import is_missing, is_number, parse_cells
from unshuffle.io._text._body import Body
from unshuffle.io._text._head import SEPARATORS, Head, Record, as_grid, read_head, records
from unshuffle.io._text._header import find_header
from unshuffle.io._text._lines import Text
from unshuffle.io._text._rows import read_body

__all__ = [
    "SEPARATORS",
    "Body",
    "Head",
    "Record",
    "Text",
    "as_grid",
    "find_header",
    "is_missing",
    "is_number",
    "parse_cells",
    "read_body",
    "read_head",
    "records",
]
