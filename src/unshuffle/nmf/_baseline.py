"""The base of the variants that subtract a high baseline, which would defeat their penalty."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle._core.matrices import dense, high_baseline
from unshuffle.nmf._base import Factoriser


@dataclass(eq=False, repr=False, kw_only=True)
class AboveBaseline(Factoriser):
    """A `Factoriser` that finds X ≈ baseline_ + weights_ @ components_.

    Parameters
    ----------
    baseline : bool, default=True
        If the features' minima make up over half of X, as on a log scale, subtract them first.
        Otherwise the penalty leaves one component to model them, which dominates every sample.

    Attributes
    ----------
    baseline_ : ndarray of shape (n_features,)
        What was subtracted from each feature; all 0 if nothing was.
    """

    baseline: bool = True

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples as reconstructed from their weights X."""
        return super().inverse_transform(X) + self.baseline_

    def _prepared(self, X: ArrayLike, *, reset: bool) -> Any:
        matrix = self._validated(X, reset=reset)
        if reset and self.baseline:
            self.baseline_ = high_baseline(matrix)
        elif reset:
            self.baseline_ = np.zeros(matrix.shape[1], matrix.dtype)
        if not self.baseline_.any():
            return matrix
        return np.maximum(dense(matrix) - self.baseline_, 0)
