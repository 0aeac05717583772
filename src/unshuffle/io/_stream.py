"""Opening a file as bytes, gzipped or not, within the limit on size."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_LINE_BYTES


@contextmanager
def naming(name: str | PathLike[str]) -> Iterator[None]:
    """Put the name of a file or a sheet before any message about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that can be rewound. Whatever fails in reading it becomes an InputError."""
    try:
        check_size(path.stat().st_size)
        if path.match("~$*.xls*"):
            raise InputError(f"this only marks a workbook as open in Excel. Give {path.name[2:]}.")
        with path.open("rb") as file:
            stream = file if file.seekable() else in_memory(file)
            zipped = starts_with(stream, b"\x1f\x8b")
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if zipped else stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the file is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}.") from None
    except UnicodeError:
        raise InputError("the text is not all in one encoding. Save it as UTF-8.") from None
    except csv.Error:
        raise InputError("a quotation mark is opened and not closed.") from None


def starts_with(stream: BinaryIO, signature: bytes | tuple[bytes, ...]) -> bool:
    start = stream.read(16)
    stream.seek(0)
    return start.startswith(signature)


def blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The whole stream, in pieces that end where a line does."""
    size = 0
    while block := stream.read(2**18):
        block += stream.readline(MAX_LINE_BYTES)
        size += len(block)
        check_size(size)
        yield block


def in_memory(stream: BinaryIO) -> BinaryIO:
    copy = BytesIO()
    copy.writelines(blocks(stream))
    copy.seek(0)
    return copy


def random_access(stream: BinaryIO) -> BinaryIO:
    """For formats that jump about, which in a gzip file would mean unpacking it many times."""
    if not isinstance(stream, gzip.GzipFile):
        return stream
    for _ in blocks(stream):  # refuses a file past the limit before any of it is held
        pass
    stream.seek(0)
    return in_memory(stream)


def check_cells(rows: int, columns: int, most: int = MAX_CELLS) -> None:
    if rows * columns > most:
        raise InputError(f"{rows:,} × {columns:,} cells is over the limit of {most:,}.")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file holds more than {MAX_FILE_BYTES // 2**30} GiB, the limit.")
