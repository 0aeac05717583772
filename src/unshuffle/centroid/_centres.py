"""What the methods do with centres: find the nearest, average, and add more."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators
from unshuffle._core.matrices import dense
from unshuffle._runtime.parallel import runs_of

_CACHED_CELLS = 2**16


def row_blocks(n: int, width: int) -> list[slice]:
    """Blocks of rows whose `width` results each stay in the processor's cache."""
    return runs_of(n, max(_CACHED_CELLS // width, 64))


def nearest(Y: Any, centres: Floats) -> Ints:
    halves = row_norms(centres, squared=True) / 2
    columns = np.ascontiguousarray(centres.T)
    labels = np.empty(Y.shape[0], np.intp)
    for block in row_blocks(len(labels), len(centres)):
        scores = Y[block] @ columns
        scores -= halves
        labels[block] = scores.argmax(axis=1)
    return labels


@kernel
def totals_of(Y: Floats, labels: Ints, count: int) -> Floats:
    """Each label's sum of rows and, in the last column, their number."""
    totals = np.zeros((count, Y.shape[1] + 1))
    for i in range(len(Y)):
        if labels[i] < 0:
            continue
        total = totals[labels[i]]
        total[-1] += 1
        for v in range(Y.shape[1]):
            total[v] += Y[i, v]
    return totals


def means_of(Y: Any, labels: Ints) -> Floats:
    """The mean of each label that occurs, from the lowest; -1 is left out."""
    sizes = np.bincount(labels[labels >= 0])
    if sparse.issparse(Y):
        sums = dense(indicators(labels).T @ Y)
    else:
        sums = totals_of(Y, labels.astype(np.intp), len(sizes))[:, :-1]
    return sums[sizes > 0] / sizes[sizes > 0, None]


def with_farthest_rows(Y: Any, centres: Floats, k: int) -> Floats:
    """Add the row that is farthest from all centres until there are k."""
    if len(centres) >= k:
        return centres
    norms = row_norms(Y, squared=True)
    gaps = np.full(len(norms), np.inf)
    chosen = list(centres)
    for j in range(k):
        if j == len(chosen):
            chosen.append(dense(Y[[gaps.argmax()]])[0])
        gaps = np.minimum(gaps, norms - 2 * (Y @ chosen[j]) + chosen[j] @ chosen[j])
    return np.array(chosen)
