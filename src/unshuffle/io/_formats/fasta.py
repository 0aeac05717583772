"""FASTA: a line with `>` and an id, then the letters of one sequence."""

import re
from collections.abc import Iterator

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATIONS
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request, of_strings
from unshuffle.io._text import Text

_SEQUENCE_LINE = re.compile(r"(?:\d+\s+)?(?:[A-Za-z*.?~-]{10} )*[A-Za-z*.?~-]+(?:\s+\d+)?")
_SPACING = re.compile(r"^\d+\s|\s\d+$|\s")  # some programs count the letters in the margin
_NO_LETTER = re.compile(r"[^A-Za-z*.?~-]")
# As NCBI writes them, in quotation marks, as UniProt writes them, and as single words.
_PAIR = re.compile(
    r'\[(\w+)=([^\]]*)\]|(\w+)="([^"]*)"|\b(OS)=(.*?)(?=\s+\w+=|$)|(\w+)=([^\s;|]*)(?<!,)'
)


def is_fasta(file: File, request: Request) -> bool:
    lines = (line for _, line in _lines(file.text))
    if request.edges or not next(lines, "").startswith(">"):
        return False
    letters = next((line for line in lines if not line.startswith(">")), "")
    return request.kind == "sequences" or _SEQUENCE_LINE.fullmatch(letters) is not None


def read_fasta(file: File, _: Request) -> Dataset:
    headers: list[str] = []
    pieces: list[list[str]] = []
    for number, line in _lines(file.text):
        if line.startswith(">"):
            headers.append(line[1:].strip())
            pieces.append([])
            continue
        letters = line if line.isalpha() else _SPACING.sub("", line)
        if odd := _NO_LETTER.search(letters):
            raise InputError(f"line {number}: {odd[0]!r} cannot be part of a sequence.")
        pieces[-1].append(letters)
    sequences = ["".join(lines).upper().rstrip("*") for lines in pieces]
    ids = [next(iter(header.split()), "") for header in headers]
    if len(set(ids)) < len(ids):
        ids = headers
    if "" in sequences:
        raise InputError(f"there is no sequence under '>{ids[sequences.index('')]}'.")
    about = _annotations(headers)
    return of_strings("sequences", ids, sequences, "the records of a FASTA file", about=about)


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text, 1):
        if (line := line.strip().lstrip("\ufeff")) and not line.startswith((";", "#")):
            yield number, line


def _annotations(headers: list[str]) -> pd.DataFrame:
    pairs = [dict(map(_key_and_value, _PAIR.finditer(h))) if "=" in h else {} for h in headers]
    keys = list(dict.fromkeys(key for found in pairs for key in found))[:MAX_ANNOTATIONS]
    return pd.DataFrame({key: [found.get(key, "") for found in pairs] for key in keys})


def _key_and_value(match: re.Match[str]) -> tuple[str, str]:
    key, value = [group for group in match.groups() if group is not None]
    return key, value
