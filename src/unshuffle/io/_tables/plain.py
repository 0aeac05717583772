"""Which reader a plain table goes to: that of the kind asked for, or the one its content shows."""

from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._tables import codes, edges, layout, matrix, mixed, strings
from unshuffle.io._tables.long.text import read_long_text
from unshuffle.io._text import Text


def read_plain(file: File, request: Request) -> Dataset:
    text = file.text
    if request.kind in WORDED_KINDS:
        if request.samples_in == "columns":
            text = Text.from_rows(layout.transposed(layout.all_rows(text)))
        reader = mixed.read_mixed if request.kind == "mixed" else strings.read_strings
        return reader(text, request)
    heads = text.heads()
    if request.kind == "codes":
        return codes.read_codes(heads, request)
    if request.edges or (request.edges is None and edges.is_edge_list(heads)):
        return edges.read_edges(heads)
    if request.kind is None and codes.holds_bit_strings(text):
        return codes.read_bit_strings(heads, request)
    return read_long_text(heads, request) or matrix.read_matrix(heads, request)
