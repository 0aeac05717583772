"""The false discovery rate. SciPy has it too, in a package that is slow to import."""

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats


def benjamini_hochberg(p_values: ArrayLike) -> Floats:
    """The q-values of Benjamini and Hochberg (1995)."""
    p = np.asarray(p_values, float)
    order = p.argsort()
    scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
    q_values = np.empty(len(p))
    q_values[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q_values
