"""Blocks of ones: an exact partition, and a minimum cover."""

from dataclasses import KW_ONLY, dataclass
from time import perf_counter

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
        It is proven that fewer blocks are impossible.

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
        k = self.n_clusters
        if k is not None:
            check_count("n_clusters", k)
        deadline = perf_counter() + check_number("time_limit", self.time_limit)
        self.lower_bound_ = 1
        self.optimal_ = True
        labels = _finest_partition(ones)
        most = int(labels.max()) + 1
        self.feasible_: bool | None = (k or 1) <= most
        if self.feasible_ and k is None:
            labels = self._fewest_blocks(ones, labels, deadline)
        elif self.feasible_ and k is not None and k < most:
            self.feasible_, labels = self._try(ones, int(k), deadline)
        if not self.feasible_:
            labels = np.full(sum(ones.shape), -1)
        return as_blocks(labels, len(ones))

    def _fewest_blocks(self, ones: Mask, finest: Ints, deadline: float) -> Ints:
        """The labels at the smallest k that works; `finest` if none does, or time runs out."""
        for k in range(1, finest.max() + 1):
            feasible, labels = self._try(ones, k, deadline)
            if feasible:
                return labels
            if feasible is None:
                break
        return finest

    def _try(self, ones: Mask, k: int, deadline: float) -> tuple[bool | None, Ints]:
        """Call the SAT solver, and record what it proved."""
        feasible, labels = satisfy(ones, k, deadline)
        self.optimal_ = feasible is not None
        if feasible is False:
            self.lower_bound_ = k + 1
        return feasible, labels


def _finest_partition(ones: Mask) -> Ints:
    """The partition with the most blocks: a maximum matching, which the rest join.

    All -1 if a row or a column has no 1, so that there is no partition.
    """
    partners = maximum_bipartite_matching(sparse.csr_array(ones), "column")
    rows = np.flatnonzero(partners >= 0)
    columns = partners[partners >= 0]
    if not ones.any(axis=0).all() or not ones.any(axis=1).all():
        return np.full(sum(ones.shape), -1)
    of_rows = ones[:, columns].argmax(axis=1)
    of_columns = ones[rows].argmax(axis=0)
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
            found = Resolve(time_limit=self.time_limit).fit(cells)
            self.lower_bound_ = found.lower_bound_
            self.optimal_ = found.optimal_
            blocks = (found.consensus_ != 0)[:, places]
        zeros_inside = blocks.astype(np.float32) @ ~ones.T
        return zeros_inside == 0, blocks
