"""The alphabet of a set of strings: protein, nucleotide or other."""

from collections import Counter
from collections.abc import Iterable
from os import PathLike
from statistics import median
from typing import NamedTuple

from unshuffle._core.errors import InputError

GAPS = "-.~"
_NO_GAPS = str.maketrans("", "", GAPS + "* \t\r\n")
_COMPLEMENT = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWYX"
_SHORT = 30  # letters: barcodes and peptides, too short for a match to be significant


class Sequences(NamedTuple):
    strings: list[str]  # in upper case; proteins and nucleotides without gaps, and with T for U
    alphabet: str  # "protein", "nucleotide" or "other"

    @property
    def are_short(self) -> bool:
        return median(map(len, self.strings)) <= _SHORT

    @property
    def have_two_strands(self) -> bool:
        """A barcode is read in one direction, and a gene in either."""
        return self.alphabet == "nucleotide" and not self.are_short


def as_strings(sequences: Iterable[str]) -> list[str]:
    if isinstance(sequences, str | bytes | PathLike) or hasattr(sequences, "columns"):  # a table
        raise InputError(
            "Give a list or a Series of sequences. unshuffle.io.read_sequences reads a file."
        )
    strings = list(sequences.values() if isinstance(sequences, dict) else sequences)
    if not strings:
        raise InputError("There are no sequences.")
    for number, string in enumerate(strings, 1):
        if not isinstance(string, str):
            raise InputError(f"Sequence {number} is not a string, but {string!r:.60}.")
    return [string.upper() for string in strings]


def as_sequences(sequences: Iterable[str]) -> Sequences:
    strings = as_strings(sequences)
    bare = [string.translate(_NO_GAPS) for string in strings]
    some = strings[:: 1 + len(strings) // 1000]
    counts = Counter("".join(string[:2000] for string in some))
    total = counts.total() - sum(counts[mark] for mark in GAPS + "*\r\n")

    def share(letters: str) -> float:
        return sum(counts[letter] for letter in letters) / max(total, 1)

    if share("ACGTUN") >= 0.9:
        return Sequences([string.replace("U", "T") for string in bare], "nucleotide")
    if share(_AMINO_ACIDS) >= 0.95:
        return Sequences(bare, "protein")
    return Sequences(strings, "other")


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENT)[::-1]
