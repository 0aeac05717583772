"""The base of the variants whose penalty a high common level would defeat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle._core.matrices import dense, high_baseline
from unshuffle.nmf._base import Factoriser


@dataclass(eq=False, repr=False, kw_only=True)
class AboveBaseline(Factoriser):
    """A `Factoriser` that finds X ≈ baseline_ + weights @ components_.

    Parameters
    ----------
    baseline : bool, default=True
        If the features' least values hold over half of X, as in logs, factorise what lies above
        them. The penalty would otherwise leave one component for those, to lead in every sample.

    Attributes
    ----------
    baseline_ : ndarray of shape (n_features,)
        All 0 if nothing was taken off.
    """

    baseline: bool = True

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples that the weights X stand for."""
        return super().inverse_transform(X) + self.baseline_

    def _validated(self, X: ArrayLike, *, reset: bool) -> Any:
        matrix = super()._validated(X, reset=reset)
        if reset:
            self.baseline_ = high_baseline(matrix) * bool(self.baseline)
        return np.maximum(dense(matrix) - self.baseline_, 0) if self.baseline_.any() else matrix
