"""Blocks that are mostly ones."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_above, check_count, check_number
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle.binary._blocks import Blocks, as_blocks

_MOST_ENUMERATED = 20  # rows and columns together
_SLACK = 1e-9


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class QuasiBiclique(Blocks):
    """The largest dense block of a 0/1 matrix: the one with the most ones.

    Every row and every column of the block must have the given density. The answer is exact up to
    20 rows and columns in all, and otherwise the best of several local searches.

    Parameters
    ----------
    density : float, default=0.8
        The least fraction of ones in each row and each column of the block; above 0, at most 1.
    n_init : int, default=100
        The number of local searches.
    random_state : int, RandomState, Generator or None, default=0
        Seeds their starts.

    Attributes
    ----------
    n_ones_ : int
        The number of ones in the block.

    References
    ----------
    The definition is ours. At `density=1` it is the maximum-edge biclique of Peeters (2003).

    Examples
    --------
    >>> from unshuffle.binary import QuasiBiclique
    >>> X = [[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]
    >>> model = QuasiBiclique(density=0.6).fit(X)
    >>> model.row_labels_.tolist(), model.n_ones_
    ([0, 0, 0, -1], 8)
    """

    density: float = 0.8
    n_init: int = 100
    random_state: RandomState = 0

    def _blocks(self, ones: Mask) -> tuple[Mask, Mask]:
        check_above("density", self.density, 0, 1)
        check_count("n_init", self.n_init)
        matrix = ones.astype(np.float32)
        rng = stream(as_seed(self.random_state), "starts")
        self.optimal_ = sum(ones.shape) <= _MOST_ENUMERATED or not ones.any()
        if not ones.any():
            self.n_ones_ = 0
            return as_blocks(np.full(sum(ones.shape), -1), len(ones))
        if self.optimal_:
            found = [_enumerated(matrix, self.density)]
        else:
            transposed = np.ascontiguousarray(matrix.T)
            found = []
            for start in range(self.n_init):  # from a row and from a column in turn
                if start % 2:
                    columns, rows = _searched(transposed, matrix, self.density, rng)
                else:
                    rows, columns = _searched(matrix, transposed, self.density, rng)
                found.append((rows, columns))
        rows, columns = max(found, key=lambda block: block[0] @ matrix @ block[1])
        self.n_ones_ = int(ones[np.ix_(rows, columns)].sum())
        return rows[None], columns[None]


def _subsets(n: int) -> Floats:
    """Every subset of n items, as a row of 0 and 1."""
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.float32)


def _enumerated(matrix: Floats, density: float) -> tuple[Mask, Mask]:
    """The best block, out of all subsets of the rows and of the columns."""
    rows = _subsets(matrix.shape[0])
    columns = _subsets(matrix.shape[1])
    down = rows @ matrix
    across = columns @ matrix.T
    thin_columns = down < density * rows.sum(axis=1, keepdims=True, dtype=float) - _SLACK
    thin_rows = across < density * columns.sum(axis=1, keepdims=True, dtype=float) - _SLACK
    is_dense = thin_columns @ columns.T + rows @ thin_rows.T == 0
    counts = np.where(is_dense, down @ columns.T, 0)
    row, column = np.unravel_index(counts.argmax(), counts.shape)
    return rows[row] > 0, columns[column] > 0


def _random_block(
    matrix: Floats, transposed: Floats, density: float, rng: np.random.Generator
) -> tuple[Mask, Mask]:
    """A fairly dense block around the ones of a random row."""
    columns = matrix[rng.choice(np.flatnonzero(matrix.any(axis=1)))] > 0
    for _ in range(rng.integers(5)):
        shares = matrix @ columns / columns.sum()
        fewest_rows = min(int(rng.integers(2, 12)), len(shares))
        threshold = min(density, np.sort(shares)[-fewest_rows])
        rows = (shares >= threshold) & (shares > 0)
        shares = transposed @ rows / rows.sum()
        columns = shares >= min(density, shares.max())
    shares = matrix @ columns / columns.sum()
    rows = shares >= min(density - rng.uniform(0, 0.3), shares.max())
    return rows, columns


def _searched(
    matrix: Floats, transposed: Floats, density: float, rng: np.random.Generator
) -> tuple[Mask, Mask]:
    """Shrink a random block until it is dense, then grow it while it stays so.

    Side 0 is the rows and side 1 the columns; a line is either.
    """
    rows, columns = _random_block(matrix, transposed, density, rng)
    inside = [rows, columns]
    sides = [matrix, transposed]
    counts = [(matrix @ columns).astype(float), (transposed @ rows).astype(float)]
    sizes = [int(members.sum()) for members in inside]

    def move(side: int, line: int, sign: int) -> None:
        inside[side][line] = sign > 0
        sizes[side] += sign
        counts[1 - side] += sign * sides[side][line]

    while True:
        shares = [np.where(inside[side], counts[side] / sizes[1 - side], np.inf) for side in (0, 1)]
        if min(shares[0].min(), shares[1].min()) >= density - _SLACK:
            break
        drop_column = sizes[1] > 1 and (shares[1].min() < shares[0].min() or sizes[0] == 1)
        side = 1 if drop_column else 0
        move(side, int(shares[side].argmin()), -1)
    grown = True
    while grown:
        grown = False
        for side in (0, 1):
            # The lines across that could not afford another 0.
            tight = inside[1 - side] & (counts[1 - side] < density * (sizes[side] + 1) - _SLACK)
            is_dense = counts[side] >= density * sizes[1 - side] - _SLACK
            lines = np.flatnonzero(~inside[side] & is_dense)
            lines = lines[sides[side][np.ix_(lines, tight)].all(axis=1)]
            if len(lines):
                move(side, int(lines[counts[side][lines].argmax()]), 1)
                grown = True
    return inside[0], inside[1]


@documented
@dataclass(eq=False, repr=False)
class QuasiBicliquePartition(Blocks):
    """Puts every row and every column of a 0/1 matrix in one of k blocks that are mostly ones.

    It minimises the zeros inside the blocks plus the ones outside them, by a local search that
    reassigns the rows and the columns in turn.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of blocks; at most the number of rows, and of columns.
    outside : float, default=1.0
        The cost of a 1 outside the blocks, where a 0 inside costs 1. At 0, thin blocks win.
    n_init : int, default=50
        The number of starts. The one with the lowest cost is kept.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the starts.

    Attributes
    ----------
    optimal_ : bool
        Whether the cost is 0. The search proves nothing else.
    objective_ : float
        The cost of the partition.

    References
    ----------
    The definition is ours. It relaxes the biclique partition of Bein et al. (2008).

    Examples
    --------
    >>> from unshuffle.binary import QuasiBicliquePartition
    >>> X = [[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]
    >>> model = QuasiBicliquePartition(n_clusters=2).fit(X)
    >>> model.row_labels_.tolist(), model.objective_
    ([0, 0, 0, 1], 1.0)
    """

    n_clusters: int = 2
    _: KW_ONLY
    outside: float = 1.0
    n_init: int = 50
    random_state: RandomState = 0

    def _blocks(self, ones: Mask) -> tuple[Mask, Mask]:
        k = check_count("n_clusters", self.n_clusters)
        n, p = ones.shape
        check_number("outside", self.outside, 0, 1e6)
        check_count("n_init", self.n_init)
        if k > min(n, p):
            raise InputError(
                f"{k} blocks need as many rows and columns, but n_samples={n} and n_features={p}."
            )
        costs = np.where(ones, -self.outside, 1.0)
        all_outside = self.outside * ones.sum()
        rng = stream(as_seed(self.random_state), "starts")
        best = np.zeros(0, int)
        self.objective_ = np.inf
        for start in range(self.n_init):
            # The columns go by k random rows in every second start, and otherwise by chance.
            seeds = rng.permutation(n)[:k]
            noise = rng.random((p, k)) * (1e-3 if start % 2 else 1e3)
            columns = _cheapest(costs[seeds].T + noise)
            cost = before = np.inf
            while cost < before or cost == np.inf:
                rows = _cheapest(costs @ np.eye(k)[columns])
                by_column = costs.T @ np.eye(k)[rows]
                columns = _cheapest(by_column)
                before = cost
                cost = by_column[np.arange(p), columns].sum() + all_outside
            if cost < self.objective_:
                best = np.append(rows, columns)
                self.objective_ = float(cost)
        self.optimal_ = self.objective_ < _SLACK
        return as_blocks(best, n)


def _cheapest(costs: Floats) -> Ints:
    """Each line's block, at the least cost that leaves no block empty."""
    labels = costs.argmin(axis=1)
    lines, blocks = linear_sum_assignment(costs - costs.min(axis=1, keepdims=True))
    labels[lines] = blocks
    return labels
