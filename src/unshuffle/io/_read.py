"""From a path to a matrix with samples in rows."""

import gzip
import hashlib
import zlib
from dataclasses import replace
from io import BytesIO
from os import PathLike
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_FILE_BYTES
from unshuffle.io._gct import is_gct, read_gct
from unshuffle.io._plain import read_plain
from unshuffle.io._table import Table

_NOT_TEXT = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x89HDF": "an HDF5 file",
    b"PAR1": "a Parquet file",
    b"\x93NUMPY": "a NumPy file",
}


def read(path: str | PathLike[str], *, samples_in: str | None = None) -> pd.DataFrame:
    """Read a CSV, TSV or GCT file, gzipped or not, as samples × features with ids as text.

    `samples_in`, "rows" or "columns", overrides what the file's layout suggests.
    """
    return read_table(path, samples_in=samples_in).data


def read_table(path: str | PathLike[str], *, samples_in: str | None = None) -> Table:
    """Like `read`, with what else was learnt about the file."""
    if samples_in not in (None, "rows", "columns"):
        raise InputError(f"Samples are in 'rows' or in 'columns', not in '{samples_in}'.")
    path = Path(path).expanduser()
    try:
        lines, sha256 = _lines(path)
        table = (read_gct if is_gct(lines) else read_plain)(lines, samples_in)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(table, name=path.name, sha256=sha256)


def _lines(path: Path) -> tuple[list[bytes], str]:
    """Return the file's lines in UTF-8, and the hash of the file as it is stored."""
    try:
        _check_size(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    sha256 = hashlib.sha256(content).hexdigest()
    if content.startswith(b"\x1f\x8b"):
        content = _unzipped(content)
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise InputError(f"this is {kind}. Save the matrix as CSV, TSV or GCT.")

    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252.")
    if not str(decoded) or str(decoded).isspace():
        raise InputError("the file is empty.")
    return str(decoded).encode().splitlines(), sha256


def _unzipped(zipped: bytes) -> bytes:
    content = bytearray()
    try:
        with gzip.open(BytesIO(zipped)) as stream:
            while part := stream.read(2**24):
                content += part
                _check_size(len(content))
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip file is damaged or cut short.") from None
    return bytes(content)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file holds more than {MAX_FILE_BYTES // 2**30} GiB, the limit.")
