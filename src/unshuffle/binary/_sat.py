"""Whether a 0/1 matrix can be divided into k all-ones blocks, by a SAT solver."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from time import perf_counter

import numpy as np

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.errors import InputError

_MOST_CLAUSES = 10_000_000
_CONFLICTS = 2000  # between two looks at the clock


def satisfy(ones: Mask, k: int, deadline: float) -> tuple[bool | None, Ints]:
    """The answer, or None if it was not reached; and the labels of the rows, then the columns."""
    try:
        from pysat.solvers import Solver  # slow to import
    except ImportError:
        raise InputError(
            "This method needs the library python-sat, which has no ready-made build for Windows "
            "on Arm. With a C++ compiler, or in a Python for x64, run: pip install python-sat"
        ) from None

    # Copies beyond k of a row or a column change nothing, and follow the first.
    kept_rows, row_places = _few_copies(ones, k)
    kept_columns, column_places = _few_copies(ones.T, k)
    ones = ones[np.ix_(kept_rows, kept_columns)]
    labels = np.zeros(0, int)
    n = len(ones)
    size = sum(ones.shape)
    n_clauses = (ones.size - ones.sum()) * k + size * k * k // 2
    if n_clauses > _MOST_CLAUSES or perf_counter() > deadline:
        return None, labels
    inside = np.arange(1, size * k + 1).reshape(size, k)  # variables: this line is in this block
    # On the main thread, PySAT takes Ctrl-C for itself and then leaves the signal blocked.
    with Solver("cadical195") as solver, ThreadPoolExecutor(1) as thread:
        # Every row and column is in some block, and every block has a row and a column.
        clauses = [*inside.tolist(), *inside[:n].T.tolist(), *inside[n:].T.tolist()]
        # None is in two.
        clauses += [[-a, -b] for each in inside.tolist() for a, b in combinations(each, 2)]
        sparsest_first = np.argsort(ones.sum(axis=1), kind="stable")
        clauses += _symmetry_breaking(inside[sparsest_first], size * k)
        solver.append_formula(clauses)
        # No block holds a 0.
        rows, columns = np.nonzero(~ones)
        for block in range(k):
            if perf_counter() > deadline:
                return None, labels
            solver.append_formula(
                np.column_stack([-inside[rows, block], -inside[n + columns, block]]).tolist()
            )
        answer = None
        while answer is None and perf_counter() < deadline:
            solver.conf_budget(_CONFLICTS)
            answer = thread.submit(solver.solve_limited).result()
        if answer:
            found = np.reshape(solver.get_model()[: size * k], (size, k)).argmax(axis=1)
            labels = np.append(found[:n][row_places], found[n:][column_places])
    return answer, labels


def _symmetry_breaking(inside: Ints, used: int) -> list[list[int]]:
    """A row may be in a block only if an earlier row is in the one before."""
    n, k = inside.shape
    own = inside.tolist()
    opened = (used + 1 + np.arange(n * k)).reshape(n, k).tolist()
    clauses = []
    for row, block in np.ndindex(n, k):
        if row == 0:
            clauses.append([-opened[row][block], own[row][block]])
            if block:
                clauses.append([-own[row][block]])
        else:
            clauses.append([-opened[row][block], own[row][block], opened[row - 1][block]])
            if block:
                clauses.append([-own[row][block], opened[row - 1][block - 1]])
    return clauses


def _few_copies(rows: Mask, most: int) -> tuple[Ints, Ints]:
    """The rows to keep, and for each row the place of itself or a copy among them."""
    _, firsts, kinds = np.unique(rows, return_index=True, return_inverse=True, axis=0)
    order = kinds.argsort(kind="stable")
    nth = (np.arange(len(rows)) - np.searchsorted(kinds[order], kinds[order]))[order.argsort()]
    kept = np.flatnonzero(nth < most)
    return kept, np.searchsorted(kept, np.where(nth < most, np.arange(len(rows)), firsts[kinds]))
