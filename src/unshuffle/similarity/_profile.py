"""What the sequences of one cluster have in common."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle.similarity._alignment import Scoring, scoring
from unshuffle.similarity._alphabets import (
    GAPS,
    Sequences,
    as_sequences,
    as_strings,
    reverse_complement,
)
from unshuffle.similarity._sequences import MAX_ALIGNED_LENGTH, sequence_similarity

_MAX_VOTERS = 50
_MIN_VOTERS = 7
_WORK = 5e7  # pairs of letters, which sets the number of voters
_LONG = 3000  # letters, past which a scored alignment takes too long

# The corners of an alignment's path: places in the centre, and in the member.
Path = list[tuple[int, int]]


def sequence_profile(aligned: Iterable[str]) -> pd.DataFrame:
    """Return the frequency of each letter in the columns of an alignment that have no gap.

    Parameters
    ----------
    aligned : iterable of str
        The rows of a multiple alignment, all of one length.

    Returns
    -------
    DataFrame
        A column for each letter, and a row for each position, numbered from 1 as in the
        alignment. Each row sums to 1.
    """
    strings = as_strings(aligned)
    lengths = set(map(len, strings))
    if len(lengths) > 1:
        raise InputError(
            f"Aligned sequences have one length, but these run from {min(lengths):,} to "
            f"{max(lengths):,}. Align them first, or use consensus_sequence."
        )
    letters = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
    letters = letters.reshape(len(strings), len(strings[0]))
    full = np.flatnonzero(~np.isin(letters, list(map(ord, GAPS))).any(axis=0))
    letters = letters[:, full]
    shares = {chr(code): (letters == code).mean(axis=0) for code in np.unique(letters)}
    return pd.DataFrame(shares, pd.Index(full + 1, name="position"))


def consensus_sequence(sequences: Iterable[str]) -> str:
    """Return the consensus of related sequences, which need not be aligned.

    Up to 50 of them, evenly spread, are aligned to the most central. They then vote on each of its
    letters, and on what lies between two. Past 100,000 letters that one stands for them all.

    Parameters
    ----------
    sequences : iterable of str
        Proteins, nucleotides or other strings.

    Returns
    -------
    str
        The consensus, in upper case.
    """
    given = as_strings(sequences)
    members = _voters(as_sequences(given))
    if not members.strings:
        return ""
    longest = max(map(len, members.strings))
    closeness = sequence_similarity(members.strings, "ngrams" if longest > _LONG else "edit")
    centre = members.strings[closeness.sum(axis=1).argmax()]
    consensus = centre if longest > MAX_ALIGNED_LENGTH else _vote(centre, members)
    is_rna = members.alphabet == "nucleotide" and not any("T" in string for string in given)
    return consensus.replace("T", "U") if is_rna else consensus


def _voters(sequences: Sequences) -> Sequences:
    strings = sorted(filter(None, sequences.strings))
    median_length = np.median([1, *map(len, strings)])
    count = min(len(strings), int(np.clip(_WORK / median_length**2, _MIN_VOTERS, _MAX_VOTERS)))
    places = np.linspace(0, len(strings) - 1, count).round().astype(int)
    return sequences._replace(strings=[strings[place] for place in places])


def _vote(centre: str, members: Sequences) -> str:
    align = _aligner(members)
    # Even slots lie between the centre's letters, and odd ones on them.
    slots: list[Counter[str]] = [Counter() for _ in range(2 * len(centre) + 1)]
    for member in members.strings:
        if members.have_two_strands:
            member = _same_strand_as(centre, member)
        for slot, letters in _votes(member, align(centre, member)):
            slots[slot][letters] += 1
    return "".join(map(_winner, slots))


def _winner(votes: Counter[str]) -> str:
    """The commonest letters, or a gap unless most of the members have letters there."""
    gaps = votes.pop("", 0)
    return votes.most_common(1)[0][0] if votes.total() > gaps else ""


def _votes(member: str, path: Path) -> Iterator[tuple[int, str]]:
    """Yield slots with the member's letters. A partial sequence has no vote past its ends."""
    steps = list(pairwise(path))
    matched = [i for i, ((a, b), (c, d)) in enumerate(steps) if c > a and d > b]
    if not matched:
        return
    inserted = ""
    for (start, first), (stop, last) in steps[matched[0] : matched[-1] + 1]:
        if start == stop:
            inserted += member[first:last]
        for offset in range(stop - start):
            yield 2 * (start + offset), inserted
            yield 2 * (start + offset) + 1, member[first + offset] if last > first else ""
            inserted = ""


def _same_strand_as(centre: str, member: str) -> str:
    """The strand that shares more 11-mers with the centre."""

    def kmers(string: str) -> set[str]:
        return {string[start : start + 11] for start in range(len(string) - 10)}

    own = kmers(centre)
    return max(member, reverse_complement(member), key=lambda strand: len(own & kmers(strand)))


def _aligner(members: Sequences) -> Callable[[str, str], Path]:
    if members.alphabet == "other" or members.are_short or max(map(len, members.strings)) > _LONG:
        return _fewest_edits
    align = import_extra("Bio.Align", "sequences")
    rules = scoring(members.alphabet)
    aligner = align.PairwiseAligner(
        substitution_matrix=align.substitution_matrices.Array(rules.letters, 2, rules.matrix),
        open_gap_score=-rules.gap_open,
        extend_gap_score=-rules.gap_extend,
        end_gap_score=0,
    )
    return partial(_best_scored, aligner, rules)


def _best_scored(aligner: Any, rules: Scoring, centre: str, member: str) -> Path:
    def in_alphabet(sequence: str) -> str:
        return "".join(rules.letters[code] for code in rules.codes(sequence))

    alignment = next(aligner.align(in_alphabet(centre), in_alphabet(member)))
    return [(a, b) for a, b in alignment.coordinates.T.tolist()]


def _fewest_edits(centre: str, member: str) -> Path:
    edits = import_extra("rapidfuzz.distance", "sequences").Levenshtein.opcodes(centre, member)
    return [(0, 0), *((edit.src_end, edit.dest_end) for edit in edits)]
