"""Boxes of rows and columns whose levels add up to the table."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_points
from unshuffle._core.limits import MAX_EDGES, MAX_K
from unshuffle._core.parameters import check_count
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.additive._base import ROUNDING, largest, most_intense
from unshuffle.additive._box_search import Box, Weighted, best_box
from unshuffle.preprocessing import chi2_profiles

_MIN_SHARE = 0.01
_MIN_FOR_NOISE = 50  # cells; in fewer, a box leaves too little to tell the noise by


def peel_boxes(table: Weighted, k: int | None, positive: bool) -> list[Box]:
    """Find the best box, subtract it from `table`, and repeat. `explained` comes as a share."""
    cells, row_weights, column_weights = table
    scatter = np.einsum("ij,ij,j->i", cells, cells, 1 / column_weights) @ (1 / row_weights)
    boxes: list[Box] = []
    while len(boxes) < (k or MAX_K):
        box = best_box(table, positive)
        least = _MIN_SHARE if k is None and boxes else ROUNDING
        if box is None or box.explained < least * scatter:
            break
        boxes.append(box._replace(explained=box.explained / scatter))
        levels = box.level * row_weights[box.rows]
        cells[np.ix_(box.rows, box.columns)] -= np.outer(levels, column_weights[box.columns])
    return boxes[: k or _count_by_description_length(boxes, cells.size)]


def _count_by_description_length(boxes: list[Box], n_cells: int) -> int:
    """How many give the shortest description: a box must save more than its code length."""
    if not boxes or n_cells < _MIN_FOR_NOISE:
        return len(boxes)
    code_lengths = [_code_length(box.rows) + _code_length(box.columns) for box in boxes]
    unexplained = np.maximum(1 - np.cumsum([box.explained for box in boxes]), ROUNDING)
    return 1 + int(np.argmin(n_cells / 2 * np.log(unexplained) + np.cumsum(code_lengths)))


def _code_length(members: Mask) -> float:
    """The log of (n + 1) × C(n, size): first their number, then which they are."""
    return -float(betaln(members.sum() + 1, np.sum(~members) + 1))


@dataclass(eq=False, repr=False)
class BoxBiclusters(BiclusterMixin, BaseEstimator):
    """Finds biclusters ("boxes") of rows and columns that lie above or below the rest of a table.

    The best box is found by local search and subtracted, and the search is repeated. Boxes may
    overlap, and their levels add up. Nothing is drawn at random. It takes up to 100 million cells.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The most boxes, up to 50; fewer come back if nothing is left to explain. None takes the
        best box, and further ones while each explains 1% and they stand out from noise.
    table : {"one-unit", "counts"}, default="one-unit"
        Fit the cells minus their grand mean; or, for a contingency table, their Quetelet indices
        weighted by the margins.
    positive : bool, default=False
        Seek only boxes that lie above the rest.

    Attributes
    ----------
    rows_ : ndarray of bool, of shape (n_clusters_, n_samples)
        Which rows each bicluster holds.
    columns_ : ndarray of bool, of shape (n_clusters_, n_features)
        Which columns each bicluster holds.
    biclusters_ : tuple
        `rows_` and `columns_` together.
    labels_ : ndarray of shape (n_samples,)
        Each row's box of the highest intensity; -1 outside every box. A box may label no row.
    n_clusters_ : int
        The number of boxes, which come in the order found.
    intensities_ : ndarray of shape (n_clusters_,)
        The level of each box, in the table's unit or as a Quetelet index. Negative for a deficit.
    explained_ : ndarray of shape (n_clusters_,)
        The share of the sum of squares that each explains. They add up even where boxes overlap.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    Notes
    -----
    Without `n_clusters`, a box must gain more log likelihood than it costs to encode its rows and
    columns. A table of under 50 cells is too small for that check, so its boxes may describe noise.

    References
    ----------
    Mirkin, Arabie and Hubert (1995).

    Examples
    --------
    >>> import numpy as np
    >>> from unshuffle.additive import BoxBiclusters
    >>> X = np.zeros((6, 5))
    >>> X[:2, 2:] = 10
    >>> model = BoxBiclusters(n_clusters=1).fit(X)
    >>> rows, columns = model.get_indices(0)
    >>> rows.tolist(), columns.tolist()
    ([0, 1], [2, 3, 4])
    """

    n_clusters: int | None = None
    _: KW_ONLY
    table: str = "one-unit"
    positive: bool = False

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the boxes of X."""
        check_choice("table", self.table, ("one-unit", "counts"))
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters, 1, MAX_K)
        matrix = validate_data(self, X, accept_sparse="csr")
        n, p = matrix.shape
        if n * p > MAX_EDGES:
            raise InputError(
                f"The table has {n * p:,} cells; boxes are sought in up to {MAX_EDGES:,}. Keep "
                "fewer columns, or use 'coclustering'."
            )
        values = np.asarray(as_points(matrix), dtype=np.float64, order="C")
        unit = 1.0 if self.table == "counts" else largest(values)
        with one_blas_thread():
            if self.table == "counts":
                table, rows, columns = _from_counts(values)
            else:
                table, rows, columns = _from_one_unit(values / unit)
            boxes = peel_boxes(table, self.n_clusters, self.positive)
        self.n_clusters_ = len(boxes)
        self.rows_ = _among_all([box.rows for box in boxes], rows)
        self.columns_ = _among_all([box.columns for box in boxes], columns)
        self.intensities_ = np.array([box.level for box in boxes]) * unit
        self.explained_ = np.array([box.explained for box in boxes])
        self.labels_ = most_intense(self.rows_, self.intensities_)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Find the boxes of X and return the labels of its rows."""
        return self.fit(X).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self.table == "counts"
        return tags


def _from_one_unit(values: Floats) -> tuple[Weighted, Mask, Mask]:
    values -= values.mean()
    values[np.abs(values) < ROUNDING] = 0
    rows = np.ones(values.shape[0])
    columns = np.ones(values.shape[1])
    return Weighted(values, rows, columns), rows > 0, columns > 0


def _from_counts(counts: Floats) -> tuple[Weighted, Mask, Mask]:
    """Without the empty rows and columns; the masks say which are kept."""
    points, masses = chi2_profiles(counts)
    shares = counts.sum(axis=0) / counts.sum()
    rows = masses > 0
    columns = shares > 0
    cells = points[np.ix_(rows, columns)]
    cells[np.abs(cells) < ROUNDING] = 0
    cells *= masses[rows, None]
    cells *= np.sqrt(shares[columns])
    return Weighted(cells, masses[rows], shares[columns]), rows, columns


def _among_all(members: list[Mask], kept: Mask) -> Mask:
    spread = np.zeros((len(members), len(kept)), dtype=np.bool_)
    spread[:, kept] = np.reshape(members, (len(members), kept.sum()))
    return spread
