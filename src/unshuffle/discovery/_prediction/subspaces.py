"""Placing new samples after a subspace method, whose groups have no centres."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.data.matrix import Matrix
from unshuffle.discovery._prediction.features import overlap


def by_subspaces(
    dictionary: Any, ids: pd.Index, matrix: Matrix
) -> tuple[list[tuple[Any, ...]], list[str]]:
    """The rows of the table of predictions, and notes."""
    shared = overlap(ids, np.arange(len(ids)), matrix.features)
    if len(lacking := ids[shared.columns < 0]):
        raise InputError(
            f"A subspace model takes every feature, but {listed(list(lacking), 3)} are missing."
        )
    values = shared.take(matrix.values)
    values[np.isnan(values).any(axis=1)] = 0
    rows: list[tuple[Any, ...]] = [
        (shares.argmax() + 1, shares.max(), shares.argmax() + 1, np.nan, "")
        if shares.any() and sample.any()
        else (None, 0, None, np.nan, "empty")
        for shares, sample in zip(dictionary.memberships(values), values, strict=True)
    ]
    return rows, shared.notes[1:]
