"""From bytes to lines, and from lines to cells. A text is never held whole."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LINE_BYTES
from unshuffle.io._encodings import codec_of
from unshuffle.io._stream import blocks

_SEPARATORS = "\t;,| "
HEAD_RECORDS = 200
_HEAD_CELLS = 50_000


class OpenQuoteError(InputError):
    def __init__(self, line: int) -> None:
        super().__init__(f"line {line} opens a quotation mark and does not close it.")


class Record(NamedTuple):
    """A row that holds anything."""

    cells: list[str]  # stripped
    start: int  # its first line, from 0
    end: int  # the line after its last

    @property
    def unpadded(self) -> list[str]:
        """The cells up to the last that holds anything."""
        n_empty = next(count for count, cell in enumerate(reversed(self.cells)) if cell)
        return self.cells[: len(self.cells) - n_empty]


class Head(NamedTuple):
    """The first records of a text, if it has this separator."""

    text: "Text"
    separator: str
    records: list[Record]

    def all_records(self, start: int = 0) -> Iterator[Record]:
        return self.text.records(self.separator, start)


@dataclass(frozen=True)
class Text:
    """Lines that can be gone through again and again, but only by one reader at a time."""

    stream: TextIOWrapper
    most_lines: int
    separator: str | None = None  # where the format fixes it

    @classmethod
    def from_stream(cls, stream: BinaryIO) -> Self:
        stream.seek(0)
        sample = b""  # the first block that is not ASCII: no other can show the encoding
        line_ends = 0
        is_blank = True
        for block in blocks(stream):
            if not sample or (sample.isascii() and not block.isascii()):
                sample = block + b"\n" * (len(block) % 2)  # UTF-16 comes in pairs of bytes
            line_ends += _line_ends(block)
            is_blank = is_blank and not block.strip(b"\xef\xbb\xbf \t\r\n")
        if is_blank:
            raise InputError("the file is empty.")
        # One stray byte, as in a remark of a GEO file, is no reason to refuse the whole.
        return cls(TextIOWrapper(stream, codec_of(sample), "replace"), line_ends + 1)

    @classmethod
    def from_rows(cls, rows: Iterable[list[str]], width: int = 0) -> Self:
        """Cells, padded to `width`, as a text. So a workbook takes the path of all other tables."""
        stream = TextIOWrapper(BytesIO(), "utf_8")
        count = 0
        for cells in rows:
            stream.write("\t".join(map(_quoted, cells + [""] * (width - len(cells)))) + "\n")
            count += 1
        return cls(stream, count, "\t")

    def __iter__(self) -> Iterator[str]:
        self.stream.seek(0)
        return iter(self.stream.readline, "")

    @cached_property
    def first_line(self) -> str:
        return next((line.strip() for line in self if line.strip(' \t\n,;"')), "")

    def records(self, separator: str, start: int = 0, **dialect: Any) -> Iterator[Record]:
        """The records from line `start` on."""
        lines = islice(self, start, None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
        first = start
        try:
            for cells in reader:
                if any(stripped := [*map(str.strip, cells)]):
                    yield Record(stripped, first, start + reader.line_num)
                first = start + reader.line_num
        except csv.Error:
            raise OpenQuoteError(first + 1) from None

    def heads(self, start: int = 0) -> list[Head]:
        """The first records from line `start` on, by each separator that the text could have."""
        separators = self.separator or _SEPARATORS
        return [Head(self, mark, list(self._first_records(mark, start))) for mark in separators]

    def _first_records(self, separator: str, start: int) -> Iterator[Record]:
        n_cells = 0
        # One enormous cell shows that this is not the separator, or that a quote was left open.
        with suppress(OpenQuoteError):
            for count, record in enumerate(islice(self.records(separator, start), HEAD_RECORDS)):
                yield record
                n_cells += len(record.cells)
                if n_cells > _HEAD_CELLS and count >= 10:
                    return


def _line_ends(block: bytes) -> int:
    ends = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    if b"\r" in block:
        ends += block.count(b"\r") - block.count(b"\r\n")
    if ends <= 1 and len(block) > MAX_LINE_BYTES:
        raise InputError(f"a line is longer than {MAX_LINE_BYTES // 2**20} MiB, the limit.")
    return ends


def _quoted(cell: str) -> str:
    plain = cell.isprintable() and '"' not in cell
    return cell if plain else '"' + " ".join(cell.replace('"', '""').split()) + '"'
