"""One set of components for several matrices."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle.nmf._plain import FrobeniusNMF


@documented
@dataclass(eq=False, repr=False)
class JointNMF(FrobeniusNMF):
    """Simultaneous NMF: one set of components for several matrices with the same features.

    Each matrix's squared error is divided by its sum of squares, so that all count equally,
    whatever their size and units. Call `fit([X1, X2])`, or `fit(X, sets=)` with a label for each
    sample. `weights_` and `labels_` run through the matrices in order.

    Attributes
    ----------
    objective_ : float
        The sum of the matrices' relative squared errors. It has no unit.
    sets_ : ndarray of shape (n_samples,)
        The matrix that each sample is from.

    References
    ----------
    After Badea (2008).

    Examples
    --------
    >>> from unshuffle.nmf import JointNMF
    >>> first = [[5, 4, 0], [4, 5, 1], [0, 1, 5]]
    >>> second = [[600, 500, 0], [100, 0, 600]]
    >>> model = JointNMF(2, random_state=0).fit([first, second])
    >>> model.labels_.tolist()
    [0, 0, 1, 0, 1]
    >>> model.sets_.tolist()
    [0, 0, 0, 1, 1]
    """

    def fit(self, X: Any, y: object = None, sets: ArrayLike | None = None) -> Self:
        """X is a list of matrices, or one matrix with a label per sample in `sets`.

        Of DataFrames, the features that all of them have are used.
        """
        if _is_several(X):
            sets = np.repeat(range(len(X)), [np.shape(part)[0] for part in X])
        matrix = self._validated(X, reset=True)
        self.sets_ = np.zeros(matrix.shape[0], int) if sets is None else np.asarray(sets)
        if self.sets_.shape != matrix.shape[:1]:
            raise InputError(f"sets must have one label for each of the {matrix.shape[0]} samples.")
        codes = pd.factorize(self.sets_, use_na_sentinel=False)[0]
        largest = matrix.max() or 1
        squares = np.bincount(codes, (matrix / largest) ** 2 @ np.ones(matrix.shape[1]))
        norms = (np.where(squares > 0, np.sqrt(squares), 1) * largest)[codes, None]
        scaled = matrix * (1 / norms)
        if sparse.issparse(scaled):
            scaled = scaled.tocsr()
        self._fit(scaled.astype(matrix.dtype), self._starter)
        self.weights_ *= norms
        return self

    def _validated(self, X: Any, *, reset: bool) -> Any:
        return super()._validated(_stacked(X) if _is_several(X) else X, reset=reset)


def _is_several(X: Any) -> bool:
    return isinstance(X, list | tuple) and bool(X) and all(np.ndim(part) == 2 for part in X)


def _stacked(parts: Any) -> Any:
    if all(isinstance(part, pd.DataFrame) for part in parts):
        if all(part.columns.equals(parts[0].columns) for part in parts):
            return pd.concat(parts)
        unique = [part.columns[~part.columns.duplicated(keep=False)] for part in parts]
        shared = reduce(lambda a, b: a.intersection(b, sort=False), unique)
        if shared.empty:
            raise InputError("The matrices have no feature in common.")
        return pd.concat([part[shared] for part in parts])
    if len({np.shape(part)[1] for part in parts}) > 1:
        raise InputError("Matrices without ids must have the same features, in the same order.")
    return sparse.vstack(parts) if any(map(sparse.issparse, parts)) else np.vstack(parts)
