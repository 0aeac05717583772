"""Opening a file as bytes, compressed or not, within the limits on size."""

import bz2
import csv
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, BinaryIO, cast

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_LINE_BYTES

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


@contextmanager
def naming(name: str | PathLike[str]) -> Iterator[None]:
    """Whatever fails in reading a file or a sheet becomes an InputError that starts with `name`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"{name}: the file is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError:
        raise InputError(f"{name}: the text is not in one encoding. Save it as UTF-8.") from None
    except csv.Error:
        raise InputError(f"{name}: a quotation mark is opened and not closed.") from None


@contextmanager
def reporting_damage(what: str, *errors: type[Exception]) -> Iterator[None]:
    """Take these `errors` of a library to mean that `what` it reads is damaged."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except errors as error:
        raise InputError(f"{what} is damaged or cut short ({error}).") from None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that can be rewound."""
    check_size(path.stat().st_size)
    if path.match("~$*.xls*"):
        raise InputError(f"this only marks a workbook as open in Excel. Give {path.name[2:]}.")
    with path.open("rb") as file:
        stream = file if file.seekable() else in_memory(file)
        with _unpacked(stream) as content:
            yield content


@contextmanager
def _unpacked(stream: BinaryIO) -> Iterator[BinaryIO]:
    start = stream.read(10)
    stream.seek(0)
    if start.startswith(b"\x1f\x8b"):
        yield cast(BinaryIO, gzip.GzipFile(fileobj=stream))
    elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", start):
        yield cast(BinaryIO, bz2.BZ2File(stream))
    elif start.startswith(b"\xfd7zXZ\0"):
        with lzma.LZMAFile(stream) as content:
            yield cast(BinaryIO, content)
    elif start.startswith(b"(\xb5/\xfd"):
        zstd = import_extra(_ZSTD, "zstd")
        with reporting_damage("the file", zstd.ZstdError):
            yield zstd.ZstdFile(stream)
    else:
        yield stream


def is_compressed(stream: BinaryIO) -> bool:
    """Whether a stream from `opened` is unpacked as it is read."""
    return not isinstance(stream, BufferedReader | BytesIO)


def blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The rest of the stream, in pieces that end where a line does."""
    size = 0
    while block := stream.read(2**18):
        block += stream.readline(MAX_LINE_BYTES)
        size += len(block)
        check_size(size)
        yield block


def in_memory(stream: IO[bytes]) -> BinaryIO:
    copy = BytesIO()
    copy.writelines(blocks(stream))
    copy.seek(0)
    return copy


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file holds more than {MAX_FILE_BYTES // 2**30} GiB, the limit.")


def check_cells(rows: int, columns: int, most: int = MAX_CELLS) -> None:
    check_count(rows * columns, f"cells ({rows:,} × {columns:,})", most)


def check_count(count: int, what: str, most: int) -> None:
    if count > most:
        raise InputError(f"{count:,} {what} are over the limit of {most:,}.")
