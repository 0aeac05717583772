"""NanoString's RCC files, which hold the counts of one lane among other sections."""

from itertools import dropwhile, takewhile

from unshuffle._core.errors import InputError
from unshuffle.io._reader import File
from unshuffle.io._text import Text


def is_rcc(file: File) -> bool:
    return b"<Header>" in file.start[:20] and b"FileVersion" in file.start


def counts_of(file: File) -> File:
    """The section of counts as a plain table."""
    rows = (record.cells for record in file.text.records(","))
    section = dropwhile(lambda row: row[0] != "<Code_Summary>", rows)
    table = list(takewhile(lambda row: row[0] != "</Code_Summary>", section))[1:]
    if not table or table[0][:4] != ["CodeClass", "Name", "Accession", "Count"]:
        raise InputError("this RCC file has no counts under <Code_Summary>.")
    counts = ([*row[1:2], *row[3:4]] for row in table[1:])
    return File(file.path, text=Text.from_rows([["gene", "Count"], *counts]))
