"""An order of the samples that follows from their values, so that a file's order has no say."""

from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle.preprocessing._rows import map_blocks


def content_order(X: Any, n_jobs: int | None) -> Ints:
    """The rows of an array or CSR matrix, shuffled. Any first few are a random sample of them.

    The shuffle starts from the rows sorted by their sums, with each feature in units of its total.
    """
    everything = np.arange(X.shape[0]), np.arange(X.shape[1])

    def totals_of(raw: Any, _: slice) -> Floats:
        return np.ones(raw.shape[0]) @ abs(_without_gaps(raw))

    def keys_of(raw: Any, _: slice) -> Floats:
        return _without_gaps(raw) @ weights

    totals = sum(map_blocks(totals_of, X, *everything, n_jobs), np.zeros(X.shape[1]))
    weights = 1 / np.where(totals > 0, totals, 1)
    keys = np.concatenate(list(map_blocks(keys_of, X, *everything, n_jobs)))
    return stream(0, "order").permutation(np.argsort(keys, kind="stable"))


def among(order: Ints, kept: Ints) -> Ints:
    """The places in the sorted `kept` of those rows, as `order` lists them."""
    return np.searchsorted(kept, order[np.isin(order, kept)])


def _without_gaps(raw: Any) -> Any:
    values = raw.astype(np.float64, copy=False)  # a block is a copy already
    cells = values.data if sparse.issparse(values) else values
    cells[np.isnan(cells)] = 0
    return values
