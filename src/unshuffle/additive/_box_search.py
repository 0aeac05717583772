"""Local search for one box: some rows by some columns, at one level."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel

_ALL_STARTS_UP_TO = 2500  # cells
_STARTS = 100
_FLIP_BUDGET = 100_000  # each flip reads every row and column; past this, many move at once
_GAIN = 1 + 1e-12


class Weighted(NamedTuple):
    """A cell's weight is its row's times its column's, and `cells` are already multiplied by it."""

    cells: Floats
    row_weights: Floats
    column_weights: Floats


class Box(NamedTuple):
    rows: Mask
    columns: Mask
    level: float
    explained: float  # a weighted sum of squares


class _Side(NamedTuple):
    """The rows, or the columns."""

    inside: Mask
    weights: Floats
    sums: Floats  # over the other side's members, times the box's sign


def best_box(table: Weighted, positive: bool) -> Box | None:
    """Search from every cell of a small table, and from the largest cells of a large one."""
    small = table.cells.size <= _ALL_STARTS_UP_TO
    starts = _largest_cells(table, table.cells.size if small else _STARTS, positive)
    rows, columns = np.unravel_index(starts, table.cells.shape)
    signs = np.sign(table.cells[rows, columns])
    covered = np.zeros(len(starts), dtype=np.intp)
    best = None
    for start in range(len(starts)):
        if small or covered[start] < 3:  # searches from inside one box mostly find it again
            box = _search(table, rows[start], columns[start], signs[start])
            covered += box.rows[rows] & box.columns[columns] & (signs == signs[start])
            if best is None or box.explained > best.explained * _GAIN:
                best = box
    return best


def _largest_cells(table: Weighted, count: int, positive: bool) -> Ints:
    sizes = table.cells.clip(min=0) if positive else np.abs(table.cells)
    sizes /= np.sqrt(table.row_weights)[:, None]
    sizes /= np.sqrt(table.column_weights)
    sizes = sizes.ravel()
    threshold = np.partition(sizes, -count)[-count]
    above = np.flatnonzero(sizes > threshold)
    # In a table of 0s and 1s many cells tie; take them from all over it.
    ties = np.flatnonzero(sizes == threshold) if threshold > 0 else above[:0]
    spread = np.linspace(0, len(ties) - 1, min(count - len(above), len(ties))).astype(np.intp)
    return np.concatenate([above[np.argsort(-sizes[above], kind="stable")], ties[spread]])


def _search(table: Weighted, row: int, column: int, sign: float) -> Box:
    cells = table.cells
    rows = _Side(np.arange(cells.shape[0]) == row, table.row_weights, sign * cells[:, column])
    columns = _Side(np.arange(cells.shape[1]) == column, table.column_weights, sign * cells[row])
    if not _flip(cells, sign, rows, columns):
        while True:
            rows_changed = _reassign_side(cells, sign, rows, columns)
            columns_changed = _reassign_side(cells.T, sign, columns, rows)
            if not (rows_changed or columns_changed):
                break
    total = sign * float(rows.sums @ rows.inside)
    level = total / float((rows.weights @ rows.inside) * (columns.weights @ columns.inside))
    return Box(rows.inside, columns.inside, level, total * level)


def _reassign_side(cells: Floats, sign: float, own: _Side, other: _Side) -> bool:
    """Take the best rows for these columns: those with the highest means, down to some point."""
    candidates = np.flatnonzero(own.sums > 0)
    order = candidates[np.argsort(-own.sums[candidates] / own.weights[candidates])]
    scores = own.sums[order].cumsum() ** 2 / own.weights[order].cumsum()
    if scores.max() <= (own.sums @ own.inside) ** 2 / (own.weights @ own.inside) * (1 + 1e-9):
        return False
    chosen = np.zeros(len(own.inside), dtype=np.bool_)
    chosen[order[: scores.argmax() + 1]] = True
    changed = np.flatnonzero(chosen != own.inside)
    other.sums[:] += np.where(chosen[changed], sign, -sign) @ cells[changed]
    own.inside[:] = chosen
    return True


@kernel
def _flip(cells: Floats, sign: float, rows: _Side, columns: _Side) -> bool:
    """Add or remove the row or column that gains most; return whether none is left that does."""
    for _ in range(_FLIP_BUDGET // (cells.shape[0] + cells.shape[1])):
        row, by_row = _best_flip(rows)
        column, by_column = _best_flip(columns)
        if max(by_row, by_column) <= _GAIN:
            return True
        if by_row >= by_column:
            step = -sign if rows.inside[row] else sign
            rows.inside[row] = not rows.inside[row]
            for j in range(cells.shape[1]):
                columns.sums[j] += step * cells[row, j]
        else:
            step = -sign if columns.inside[column] else sign
            columns.inside[column] = not columns.inside[column]
            for i in range(cells.shape[0]):
                rows.sums[i] += step * cells[i, column]
    return False


@kernel
def _best_flip(side: _Side) -> tuple[int, float]:
    """Which one, and the factor by which it multiplies the scatter explained."""
    total = weight = 0.0
    size = 0
    for i in range(len(side.inside)):
        total += side.inside[i] * side.sums[i]
        weight += side.inside[i] * side.weights[i]
        size += side.inside[i]
    chosen = -1
    best = 0.0
    for i in range(len(side.inside)):
        step = 1 - 2 * side.inside[i]
        square = max(total + step * side.sums[i], 0.0) ** 2
        after = weight + step * side.weights[i]
        if square > best * after and after > 0 and size + step > 0:
            chosen = i
            best = square / after
    return chosen, best * weight / total**2
