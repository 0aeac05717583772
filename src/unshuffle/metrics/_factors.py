"""Measures of a factorisation."""

import numpy as np

from unshuffle._core.arrays import Floats


def sparseness(rows: Floats) -> Floats:
    """Hoyer's (2004) measure for each row: 1 if one entry holds all, 0 if all are equal."""
    root = np.sqrt(rows.shape[1])
    lengths = np.linalg.norm(rows, axis=1)
    ratios = np.divide(np.abs(rows).sum(axis=1), lengths, out=np.ones(len(rows)), where=lengths > 0)
    return (root - ratios) / max(root - 1, 1e-12)
