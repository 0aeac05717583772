"""A matrix too large to be prepared whole. Its rows are prepared in blocks, when they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._runtime.parallel import parallel_map
from unshuffle.preprocessing._blocks import Block, prepared_block
from unshuffle.preprocessing._preparation import Preparation

Result = TypeVar("Result")

_BLOCK_CELLS = 16_000_000  # of a sparse matrix, zeros included
_DENSE_BLOCK_CELLS = 1_000_000  # few enough for the processor's cache
_MOST_BLOCK_ROWS = 1024
_BLOCKS_AT_ONCE = 32


def map_blocks(
    function: Callable[[Any, slice], Result],
    X: Any,
    samples: Ints,
    features: Ints,
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield `function(values, rows)` of each block in order, holding few results at once."""
    all_features = np.array_equal(features, np.arange(X.shape[1]))

    def apply(rows: slice) -> Result:
        raw = X[samples[rows]]
        if not all_features:
            raw = raw[:, features] if sparse.issparse(raw) else raw.take(features, axis=1)
        return function(raw, rows)

    cells = _BLOCK_CELLS if sparse.issparse(X) else _DENSE_BLOCK_CELLS
    size = int(np.clip(cells // X.shape[1], 16, _MOST_BLOCK_ROWS))
    blocks = [slice(first, first + size) for first in range(0, len(samples), size)]
    for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
        yield from parallel_map(apply, blocks[first : first + _BLOCKS_AT_ONCE], n_jobs)


@dataclass(frozen=True)
class Rows:
    """The kept samples and features of `X`, an array or a CSR matrix, as prepared values."""

    X: Any
    samples: Ints
    features: Ints
    preparation: Preparation
    n_jobs: int | None
    whole: "Rows | None" = None  # if these are only some of its features, prepared with all

    def __len__(self) -> int:
        return len(self.samples)

    def some(self, rows: Ints) -> "Rows":
        return replace(self, samples=self.samples[rows])

    def of_chosen(self, chosen: Mask) -> "Rows":
        preparation = self.preparation.of_chosen(chosen)
        return replace(self, features=self.features[chosen], preparation=preparation, whole=self)

    def map(self, function: Callable[[Block, slice], Result]) -> Iterator[Result]:
        if self.whole is not None:
            kept = self.whole.features.searchsorted(self.features)
            whole = replace(self.whole, samples=self.samples)
            return whole.map(lambda block, rows: function(block.only(kept), rows))

        def apply(raw: Any, rows: slice) -> Result:
            return function(prepared_block(raw, self.preparation), rows)

        return map_blocks(apply, self.X, self.samples, self.features, self.n_jobs)

    def dense(self, columns: Ints) -> Floats:
        dtype = np.float64 if self.preparation.scale == "table" else np.float32
        values = np.empty((len(self), len(columns)), dtype)
        means = self.preparation.means[columns].astype(dtype)

        def fill(block: Block, rows: slice) -> None:
            np.add(block.columns(columns, np.ones(len(columns))), means, out=values[rows])

        list(self.map(fill))
        return values

    def moments(self, labels: Ints) -> tuple[Floats, Floats]:
        """By group and feature: the mean less the preparation's, and the variance."""
        sizes = np.bincount(labels)[:, None]
        totals = np.zeros((2, len(sizes), len(self.features)))
        for part in self.map(lambda block, rows: block.moments(labels[rows], len(sizes))):
            totals += part
        means, squares = totals / sizes
        return means, np.maximum(squares - means**2, 0)
