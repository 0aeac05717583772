"""Sums over some rows of a matrix, column by column, without a copy of those rows."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel


class Columns(NamedTuple):
    """The `rows` of `values`, with each column kept between its `lowest` and `highest`."""

    values: Floats
    rows: Ints
    lowest: Floats
    highest: Floats

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """The means, and the variances if each row's deviation is multiplied by its weight."""
        # About the first row, so that a constant column has a variance of exactly 0.
        origin = self.values[self.rows[0]].clip(self.lowest, self.highest)
        sums = np.zeros(len(origin))
        squares = np.zeros(len(origin))
        shares = np.square(weights, dtype=np.float64)
        _add_rows(*self, origin, shares, sums, squares)
        offsets = sums / shares.sum()
        return origin + offsets, np.maximum(squares - sums * offsets, 0) / len(self.rows)

    def taken(self, columns: Ints) -> Floats:
        values = np.empty((len(self.rows), len(columns)), self.values.dtype)
        _take(self.values, self.rows, columns.astype(np.uint32), values)
        return values.clip(self.lowest[columns], self.highest[columns], out=values)


def columns_of(values: Floats, rows: Ints | None = None) -> Columns:
    """With all rows by default, and no limits."""
    values = np.require(values, np.result_type(values, np.float32), ["C", "W"])
    rows = np.arange(len(values)) if rows is None else np.require(rows, np.int64, ["C", "W"])
    unlimited = np.full(values.shape[1], np.inf, values.dtype)
    return Columns(values, rows, -unlimited, unlimited)


def winsorised(columns: Columns) -> Columns:
    """With each column's highest and lowest value pulled in to the next, if any then vary."""
    lowest, next_lowest = np.tile(columns.highest, (2, 1))
    highest, next_highest = np.tile(columns.lowest, (2, 1))
    _find_ends(columns.values, columns.rows, lowest, next_lowest, next_highest, highest)
    if not (next_lowest < next_highest).any():
        return columns
    return columns._replace(lowest=next_lowest, highest=next_highest)


@kernel
def _add_rows(
    values: Floats,
    rows: Ints,
    lowest: Floats,
    highest: Floats,
    origin: Floats,
    shares: Floats,
    sums: Floats,
    squares: Floats,
) -> None:
    for place in range(len(rows)):
        row = rows[place]
        share = shares[place]
        for column in range(len(sums)):
            value = values[row, column]
            value = lowest[column] if value < lowest[column] else value
            value = highest[column] if value > highest[column] else value
            deviation = value - origin[column]
            sums[column] += share * deviation
            squares[column] += share * deviation * deviation


@kernel
def _take(values: Floats, rows: Ints, columns: Ints, taken: Floats) -> None:
    for place in range(len(rows)):
        row = rows[place]
        for at in range(len(columns)):
            taken[place, at] = values[row, columns[at]]


@kernel
def _find_ends(
    values: Floats,
    rows: Ints,
    lowest: Floats,
    next_lowest: Floats,
    next_highest: Floats,
    highest: Floats,
) -> None:
    for place in range(len(rows)):
        row = rows[place]
        for column in range(len(lowest)):
            value = values[row, column]
            low = lowest[column]
            high = highest[column]
            above_low = value if value > low else low
            below_high = value if value < high else high
            lowest[column] = value if value < low else low
            highest[column] = value if value > high else high
            low = next_lowest[column]
            high = next_highest[column]
            next_lowest[column] = above_low if above_low < low else low
            next_highest[column] = below_high if below_high > high else high
