"""Blocks of ones: an exact partition, and the least cover."""

from dataclasses import KW_ONLY, dataclass
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.parameters import check_count, check_number
from unshuffle.binary._blocks import Blocks, as_blocks
from unshuffle.binary._resolve import Resolve
from unshuffle.binary._sat import satisfy


@documented
@dataclass(eq=False, repr=False)
class BicliquePartition(Blocks):
    """Puts every row and every column of a 0/1 matrix in exactly one of k all-ones blocks.

    Cells outside the blocks may be anything. A SAT solver finds the partition, or proves that there
    is none.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of blocks. None finds the smallest that is possible.
    time_limit : float, default=60.0
        In seconds.

    Attributes
    ----------
    feasible_ : bool or None
        False if it is proven that there is no such partition, and None if the time ran out before
        one was found. There are then no blocks.
    lower_bound_ : int
        With `n_clusters=None`, it is proven that fewer blocks are impossible.

    References
    ----------
    After Bein et al. (2008).

    Examples
    --------
    >>> from unshuffle.binary import BicliquePartition
    >>> X = [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    >>> model = BicliquePartition().fit(X)
    >>> model.row_labels_.tolist(), model.column_labels_.tolist()
    ([0, 0, 1], [0, 0, 1])
    >>> model.optimal_
    True
    """

    n_clusters: int | None = None
    _: KW_ONLY
    time_limit: float = 60.0

    def _blocks(self, ones: Mask) -> tuple[Mask, Mask]:
        if (k := self.n_clusters) is not None:
            check_count("n_clusters", k)
        deadline = perf_counter() + check_number("time_limit", self.time_limit)
        self.lower_bound_ = 1
        self.optimal_ = True
        labels = _stars(ones)
        self.feasible_: bool | None = labels.min() >= 0 and (k or 0) <= labels.max() + 1
        most = int(labels.max()) + 1
        for tried in ([k] if k else range(1, most)) if self.feasible_ and k != most else ():
            answer, found = satisfy(ones, int(tried), deadline)
            self.optimal_ = answer is not None
            self.feasible_ = answer if k else True
            if answer is not False:
                labels = found if answer else labels
                break
            self.lower_bound_ = int(tried) + 1
        return as_blocks(labels if self.feasible_ else np.full(len(labels), -1), len(ones))


def _stars(ones: Mask) -> Ints:
    """The partition with the most blocks: a maximum matching, which the rest join. -1 if empty."""
    partners = maximum_bipartite_matching(sparse.csr_array(ones), "column")
    rows = np.flatnonzero(partners >= 0)
    columns = partners[partners >= 0]
    if not ones.any(axis=0).all() or not ones.any(axis=1).all():
        return np.full(sum(ones.shape), -1)
    of_rows, of_columns = ones[:, columns].argmax(axis=1), ones[rows].argmax(axis=0)
    of_rows[rows] = of_columns[columns] = np.arange(len(rows))
    return np.append(of_rows, of_columns)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class BicliqueCover(Blocks):
    """The fewest all-ones blocks, which may overlap, that cover every 1 of a 0/1 matrix.

    Each 1 becomes a row with missing values, and each group that `Resolve` finds is a block.

    Parameters
    ----------
    time_limit : float, default=30.0
        In seconds. A cover that it ends is valid, but may not be the smallest.

    Attributes
    ----------
    lower_bound_ : int
        It is proven that fewer blocks are impossible.

    References
    ----------
    After Ene et al. (2008).

    Examples
    --------
    >>> from unshuffle.binary import BicliqueCover
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    >>> model = BicliqueCover().fit(X)
    >>> model.n_clusters_, model.optimal_
    (2, True)
    """

    time_limit: float = 30.0

    def _blocks(self, ones: Mask) -> tuple[Mask, Mask]:
        distinct, places = np.unique(np.unique(ones, axis=0), return_inverse=True, axis=1)
        rows, columns = np.nonzero(distinct)
        if len(rows) * distinct.shape[1] > MAX_CELLS:
            raise InputError(f"{len(rows):,} distinct ones are too many to cover.")
        self.lower_bound_ = 0
        self.optimal_ = True
        blocks = np.zeros((0, ones.shape[1]), bool)
        if len(rows):
            cells = np.where(distinct, np.nan, 0).astype(np.float32)[rows]
            cells[np.arange(len(rows)), columns] = 1
            found: Any = Resolve(time_limit=self.time_limit).fit(cells)
            self.lower_bound_ = found.lower_bound_
            self.optimal_ = found.optimal_
            blocks = (found.consensus_ != 0)[:, places]
        return blocks.astype(np.float32) @ ~ones.T == 0, blocks
