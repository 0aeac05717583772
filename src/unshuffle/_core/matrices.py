"""Treating dense and sparse matrices alike."""

from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats

_NEARLY_ALL = 0.99  # a sample that is the least in every feature must not become empty


def dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def high_baseline(X: Any) -> Floats:
    """The features' least values if they hold over half of a usual sample, as in logs; else 0."""
    totals = X.sum(axis=1)
    filled = totals > 0
    if filled.sum() < 2:
        return np.zeros(X.shape[1], X.dtype)
    least = dense((X if filled.all() else X[filled]).min(axis=0)).ravel()
    is_high = least.sum() > np.median(totals[filled]) / 2
    return (least * is_high * _NEARLY_ALL).astype(X.dtype)


def stored(X: Any) -> Floats:
    """The values that X holds in memory; not a copy."""
    return X.data if sparse.issparse(X) else X


def as_dense(raw: Any) -> Floats:
    return np.asarray(raw.toarray() if sparse.issparse(raw) else raw, np.float64)
