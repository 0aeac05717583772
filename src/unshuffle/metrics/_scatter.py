"""How much of the data's scatter a partition explains, by cluster and by feature."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from unshuffle._core.arrays import Floats, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.labels import indicators
from unshuffle._core.limits import MAX_CELLS


class Scatter(NamedTuple):
    """Sums of squares about the origin. What is not `explained` is the k-means criterion."""

    total: float
    by_feature: Floats  # (features,)
    explained: Floats  # (groups, features): the group's weight times its squared centre
    centres: Floats  # (groups, features), from the origin


def explain_scatter(Y: Any, labels: ArrayLike, weights: ArrayLike | None = None) -> Scatter:
    """Split the scatter of Y among the groups and the features (Mirkin 2005).

    Parameters
    ----------
    Y : array or sparse matrix of shape (n_samples, n_features)
        Already scaled. The origin of a dense Y is 0, so centre it first; that of a sparse one is
        its (weighted) column means.
    labels : array of shape (n_samples,)
        From 0. Rows with -1 count as unexplained, and a group with no rows gets zeros.
    weights : array of shape (n_samples,), optional
        The weight of each sample; by default 1.

    Returns
    -------
    Scatter
        The `total` sum of squares; the same `by_feature`; what each group has `explained` of each
        feature; and the groups' `centres`.
    """
    from sklearn.utils import check_array  # slow to import

    Y = check_array(Y, accept_sparse="csr", dtype=np.float64)
    n = Y.shape[0]
    groups = np.asarray(labels)
    if groups.shape != (n,) or groups.dtype.kind not in "iu" or groups.min() < -1:
        raise InputError(f"Give a label for each of the {n:,} rows: a whole number from -1 up.")
    cells = (int(groups.max()) + 1) * Y.shape[1]
    if cells > MAX_CELLS:
        raise InputError(
            f"Groups × features is {cells:,}; the limit is {MAX_CELLS:,}. Number the groups from 0."
        )
    masses = np.ones(n) if weights is None else np.asarray(weights, dtype=np.float64)
    if masses.shape != (n,) or not (masses.min() >= 0 and 0 < masses.sum() < np.inf):
        raise InputError(f"Give a weight for each of the {n:,} rows: finite, from 0 up, not all 0.")

    members = indicators(groups).T.multiply(masses).tocsr()
    sizes = members.sum(axis=1)[:, None]
    if sparse.issparse(Y):
        origin, by_feature = _about_means(sparse.csr_array(Y, copy=True), masses)
        sums = (members @ Y).toarray() - sizes * origin
    else:
        by_feature = np.einsum("i,iv,iv->v", masses, Y, Y)
        sums = members @ Y
    centres = sums / np.where(sizes > 0, sizes, 1)
    return Scatter(float(by_feature.sum()), by_feature, sizes * centres**2, centres)


def _about_means(Y: Sparse, masses: Floats) -> tuple[Floats, Floats]:
    """The column means, and the scatter about them: of the stored cells, then of the zeros."""
    Y.sum_duplicates()
    means = masses @ Y / masses.sum()
    by_cell = masses.repeat(np.diff(Y.indptr))
    stored = np.bincount(Y.indices, by_cell * (Y.data - means[Y.indices]) ** 2, len(means))
    absent = masses.sum() - np.bincount(Y.indices, by_cell, len(means))
    return means, stored + absent.clip(min=0) * means**2
