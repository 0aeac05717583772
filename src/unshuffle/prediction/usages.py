"""How much each sample uses fixed programmes."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.nmf._nnls import nnls
from unshuffle.preprocessing import Amounts


def weights_on(amounts: Amounts, columns: Ints, model: pd.DataFrame, *, signed: bool) -> Floats:
    """By least squares, each sample on its own.

    `model` has a row for each of the `columns`: the feature's `unit`, in which its error counts,
    and then its loadings.
    """
    units = model["unit"].to_numpy()[:, None]
    loadings = model.drop(columns=["unit", "baseline"]).to_numpy() / units
    gram = loadings.T @ loadings
    products = np.vstack([block @ (loadings / units) for _, block in amounts.blocks(columns)])
    return products @ np.linalg.pinv(gram, hermitian=True) if signed else nnls(gram, products)


def as_shares(weights: Any) -> Floats:
    """A sample that uses nothing has 0 throughout."""
    return weights / weights.sum(axis=1, keepdims=True).clip(1e-300)
