"""One row of the table of file formats, and the usual ways to recognise a file."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from unshuffle._core.errors import InputError
from unshuffle._core.options import command
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request
from unshuffle.io._tables import sample_sheet

_ZIP = re.compile(rb"(?s)PK\x03\x04.{22}(..)..(.*)")  # the length of the first name, and the rest

Test = Callable[[File, Request], object]  # true if the file is of the format


class Format(NamedTuple):
    name: str
    recognises: Test
    read: Callable[[File, Request], Dataset]
    options: tuple[str, ...] = ()  # the fields of a Request that only some formats take
    # How it is read as a file of annotations. By default, `read` gives them.
    annotations: Callable[[File, Request], Sequence[sample_sheet.Sheet]] | None = None


def starts_with(pattern: bytes) -> Test:
    return lambda file, _: re.match(pattern, file.start)


def first_line(pattern: str) -> Test:
    return lambda file, _: re.match(pattern, file.text.first_line)


def first_in_zip(pattern: bytes) -> Test:
    """Goes by the name of the first file in a zip archive."""

    def test(file: File, _: Request) -> object:
        entry = _ZIP.match(file.start)
        return entry and re.fullmatch(pattern, entry[2][: int.from_bytes(entry[1], "little")])

    return test


def unread(name: str, signature: bytes, advice: str) -> Format:
    """A format that users bring but that is not read, and what to do with it."""

    def refuse(*_: object) -> NoReturn:
        raise InputError(f"this is {name}. {advice.format(segment=command('segment'))}.")

    return Format(name, starts_with(signature), refuse)
