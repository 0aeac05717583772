"""Rows of codes with missing values, as sets of bits: one bit for each value of each column."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.options import setting

Words = NDArray[np.uint64]
MISSING = -1
_MOST_WORDS = 2**27


class Codes(NamedTuple):
    cells: Ints  # (rows, columns): the place of each value among its column's, or MISSING
    values: Floats  # those of each column, end to end
    starts: Ints  # of each column in `values`, then their number

    def decoded(self, cells: Ints) -> Floats:
        return np.append(self.values, np.nan)[
            np.where(cells == MISSING, -1, self.starts[:-1] + cells)
        ]

    @property
    def is_binary(self) -> bool:
        return bool(np.diff(self.starts).max() <= 2)


class Bits(NamedTuple):
    """Both of shape (words, rows). Two rows conflict where one has what the other excludes."""

    has: Words
    excludes: Words

    def at(self, rows: Any) -> "Bits":
        return Bits(self.has.take(rows, axis=1), self.excludes.take(rows, axis=1))


def as_codes(X: Floats) -> Codes:
    cells = np.empty(X.shape, np.int16)
    if _read_binary(X, cells):
        return Codes(cells, np.arange(2 * X.shape[1]) % 2.0, 2 * np.arange(X.shape[1] + 1))
    values = []
    for column, given in enumerate(X.T):
        known = ~np.isnan(given)
        fractions = known & (given != np.round(given))
        if fractions.any():
            row = int(fractions.argmax())
            raise InputError(
                f"Row {row}, column {column} holds {given[row]:g}, which is no code. Give whole "
                f"numbers and NaN, or a threshold such as {setting('binarize', 0.5)}."
            )
        distinct, places = np.unique(given[known], return_inverse=True)
        if len(distinct) >= 2**15:
            raise InputError(f"Column {column} has {len(distinct):,} values, too many for codes.")
        cells[:, column] = MISSING
        cells[known, column] = places
        values.append(distinct)
    return Codes(cells, np.concatenate(values).astype(float), np.cumsum([0, *map(len, values)]))


@kernel
def _read_binary(X: Floats, cells: Ints) -> bool:
    """Fill `cells` as if X held only 0, 1 and NaN; return whether it does."""
    others = 0
    given = X.reshape(-1)
    places = cells.reshape(-1)
    for cell in range(len(given)):
        zero = given[cell] == 0
        one = given[cell] == 1
        missing = np.isnan(given[cell])
        places[cell] = np.int16(one) - np.int16(missing)
        others += not (zero | one | missing)
    return others == 0


def as_bits(cells: Ints, starts: Ints) -> Bits:
    shape = max(math.ceil(starts[-1] / 64), 1), len(cells)
    if shape[0] * shape[1] > _MOST_WORDS:
        raise InputError(
            f"{len(cells):,} rows with {starts[-1]:,} alleles in all would take over 2 GB."
        )
    bits = Bits(np.zeros(shape, np.uint64), np.zeros(shape, np.uint64))
    _pack(cells, starts, *bits)
    return bits


@kernel
def _pack(cells: Ints, starts: Ints, has: Words, excludes: Words) -> None:
    for first in range(0, len(cells), 1024):  # rows that stay in the cache
        for column in range(cells.shape[1]):
            for bit in range(starts[column], starts[column + 1]):
                word = bit // 64
                shift = np.uint64(bit % 64)
                value = bit - starts[column]
                for row in range(np.uint64(first), np.uint64(min(first + 1024, len(cells)))):
                    cell = cells[row, column]
                    has[word, row] |= np.uint64(cell == value) << shift
                    excludes[word, row] |= np.uint64((cell != value) & (cell != MISSING)) << shift


def consensus_of(cells: Ints, labels: Ints, starts: Ints) -> Ints:
    """Each group's commonest known value in each column; MISSING if there is none, or a tie."""
    consensus = np.empty((labels.max() + 1, cells.shape[1]), np.int16)
    order = labels.argsort(kind="stable")
    firsts = np.append(0, np.bincount(labels).cumsum())
    _vote(cells, order, firsts, starts, consensus)
    return consensus


@kernel
def _vote(cells: Ints, order: Ints, firsts: Ints, starts: Ints, consensus: Ints) -> None:
    votes = np.zeros(starts[-1], np.int32)
    for group in range(len(consensus)):
        votes[:] = 0
        for row in order[firsts[group] : firsts[group + 1]]:
            for column in range(cells.shape[1]):
                if cells[row, column] != MISSING:
                    votes[starts[column] + cells[row, column]] += 1
        for column in range(cells.shape[1]):
            best = MISSING
            most = 0
            for bit in range(starts[column], starts[column + 1]):
                if votes[bit] >= most:
                    best = bit - starts[column] if votes[bit] > most else MISSING
                    most = votes[bit]
            consensus[group, column] = best
