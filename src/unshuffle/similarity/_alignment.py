"""Scores of local alignments (Smith and Waterman 1981; Gotoh 1982), 32 pairs at a time."""

from functools import cache
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.extras import import_extra
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import WIDTH, at_least, load, store, zeros
from unshuffle._runtime.parallel import parallel_map
from unshuffle.similarity._alphabets import reverse_complement

_ROWS = 2
_SHAPE = (0,) * _ROWS
_BLOCK = _ROWS * WIDTH
_QUERIES = 64  # in one task


class Scoring(NamedTuple):
    letters: str  # the last stands for all others
    matrix: Floats
    gap_open: float  # the cost of a gap's first letter
    gap_extend: float
    # Chance gives K m n exp(-lambda s) alignments that score s (Karlin and Altschul 1990).
    lambda_: float
    K: float

    def codes(self, sequence: str) -> Ints:
        table = np.full(256, len(self.letters) - 1, np.uint8)
        table[list(self.letters.encode())] = range(len(self.letters))
        return table[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]


@cache
def scoring(alphabet: str) -> Scoring:
    """BLOSUM62 for proteins, and for nucleotides the scores of blastn."""
    if alphabet == "nucleotide":
        matrix = np.pad(5 * np.eye(4) - 3, (0, 1), constant_values=-1)
        return Scoring("ACGTN", matrix, 7, 2, 0.625, 0.41)
    blosum = import_extra("Bio.Align.substitution_matrices", "sequences").load("BLOSUM62")
    letters = "ARNDCQEGHILKMFPSTWYVBZX"
    matrix = np.array([[blosum[a][b] for b in letters] for a in letters])
    return Scoring(letters, matrix, 11, 1, 0.243, 0.024)


def local_scores(
    sequences: list[str], rules: Scoring, both_strands: bool = False, n_jobs: int | None = None
) -> Floats:
    """The score of the best local alignment of each pair."""
    n = len(sequences)
    order = np.argsort([len(sequence) for sequence in sequences], kind="stable")
    strands = [[sequences[i] for i in order]]
    if both_strands:
        strands.append([reverse_complement(sequence) for sequence in strands[0]])
    coded = [np.concatenate([rules.codes(sequence) for sequence in strand]) for strand in strands]
    starts = np.cumsum([0, *map(len, strands[0])])
    # Past its end, a sequence has a letter that matches nothing.
    matrix = np.pad(rules.matrix, ((0, 0), (0, 1)), constant_values=-1e6).astype(np.float32)
    gaps = float(rules.gap_open), float(rules.gap_extend)
    scores = np.zeros((n, n))

    def align(task: tuple[int, int, int]) -> None:
        first, last, query = task
        stop = min(query + _QUERIES, last)
        profile = _profile(coded[0], starts[first : last + 1], matrix)
        best = [_best(profile, codes, starts[query : stop + 1], *gaps) for codes in coded]
        found = np.max(best, axis=0)[:, : last - first]
        scores[np.ix_(order[query:stop], order[first:last])] = found

    # Each block of sequences of similar length meets itself and all shorter ones.
    blocks = [(max(last - _BLOCK, 0), last) for last in range(n, 0, -_BLOCK)]
    tasks = [(*block, query) for block in blocks for query in range(0, block[1], _QUERIES)]
    list(parallel_map(align, tasks, n_jobs))
    return np.maximum(scores, scores.T)


@kernel
def _profile(codes: Ints, starts: Ints, matrix: Floats) -> Floats:
    """What each letter scores at each position of each sequence in a block."""
    lengths = starts[1:] - starts[:-1]
    profile = np.empty((lengths.max(), len(matrix), _BLOCK), np.float32)
    column = np.empty(_BLOCK, np.int64)
    for position in range(len(profile)):
        column[:] = len(matrix)
        for lane in range(len(lengths)):
            if position < lengths[lane]:
                column[lane] = codes[starts[lane] + position]
        for letter in range(len(matrix)):
            for lane in range(_BLOCK):
                profile[position, letter, lane] = matrix[letter, column[lane]]
    return profile


@kernel
def _best(profile: Floats, codes: Ints, starts: Ints, gap_open: float, gap_extend: float) -> Floats:
    """The best score of each query against each sequence of a block."""
    positions, letters, _ = profile.shape
    found = np.empty((len(starts) - 1, _BLOCK), np.float32)
    for query in range(len(found)):
        own = codes[starts[query] : starts[query + 1]]
        # By letter of the query: the best score that ends there, and the best that ends in a gap.
        ending = np.zeros((len(own), _BLOCK), np.float32)
        gapped = np.zeros((len(own), _BLOCK), np.float32)
        best = zeros(_SHAPE)
        for position in range(positions):
            diagonal = zeros(_SHAPE)
            down = zeros(_SHAPE)
            for i in range(len(own)):
                across = load(gapped, i * _ROWS, _SHAPE)
                matched = diagonal + load(profile, (position * letters + own[i]) * _ROWS, _SHAPE)
                here = at_least(at_least(at_least(matched, 0), across), down)
                best = at_least(best, here)
                diagonal = load(ending, i * _ROWS, _SHAPE)
                store(ending, i * _ROWS, here)
                opened = here - gap_open
                store(gapped, i * _ROWS, at_least(across - gap_extend, opened))
                down = at_least(down - gap_extend, opened)
        store(found, query * _ROWS, best)
    return found
