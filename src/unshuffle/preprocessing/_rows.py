"""A matrix too large to be prepared whole. Its rows are prepared in blocks, when they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.matrices import as_dense
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted
from unshuffle._runtime.parallel import parallel_map
from unshuffle.data.scales import MAX_TABLE_FEATURES, PAIRWISE_SCALES
from unshuffle.preprocessing._blocks import Block, as_stored, block_depths, prepared_block
from unshuffle.preprocessing._linkage import linkage_steps, unlinked
from unshuffle.preprocessing._prepare import Preparation, prepare, scale_steps
from unshuffle.preprocessing._usable import NOTHING_VARIES, SHALLOW, dropped_steps

Result = TypeVar("Result")

_BLOCK_CELLS = 16_000_000
_MOST_BLOCK_ROWS = 2048
_BLOCKS_AT_ONCE = 32
_PILOT_CELLS = 4_000_000
_SHALLOWER = 0.002  # the share of the samples that may lie under the common depth
_MOST_SCALED_UP = 3


@dataclass(frozen=True)
class Rows:
    """The kept samples and features of `X`, an array or a CSR matrix, as prepared values."""

    X: Any
    samples: Ints
    features: Ints
    preparation: Preparation
    n_jobs: int | None

    def __len__(self) -> int:
        return len(self.samples)

    def some(self, rows: Ints) -> "Rows":
        return replace(self, samples=self.samples[rows])

    def raw(self, rows: slice | Ints) -> Any:
        part = self.X[self.samples[rows]]
        if np.array_equal(self.features, np.arange(part.shape[1])):
            return part
        return part[:, self.features]

    def map_raw(self, function: Callable[[Any, slice], Result]) -> Iterator[Result]:
        """Yield `function(values, rows)` of each block in order, holding few results at once."""
        size = int(np.clip(_BLOCK_CELLS // self.X.shape[1], 16, _MOST_BLOCK_ROWS))
        blocks = [slice(first, first + size) for first in range(0, len(self), size)]
        for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
            some = blocks[first : first + _BLOCKS_AT_ONCE]
            yield from parallel_map(lambda rows: function(self.raw(rows), rows), some, self.n_jobs)

    def map(self, function: Callable[[Block, slice], Result]) -> Iterator[Result]:
        return self.map_raw(lambda raw, rows: function(prepared_block(raw, self.preparation), rows))

    def dense(self, columns: Ints) -> Floats:
        blocks = self.map(lambda block, _: block.columns(columns, np.ones(len(columns))))
        deviations, means = np.vstack(list(blocks)), self.preparation.means[columns]
        return deviations + (means if self.preparation.scale == "table" else np.float32(means))

    def moments(self, labels: Ints) -> tuple[Floats, Floats]:
        """By group and feature: the mean less the preparation's, and the variance."""
        sizes = np.bincount(labels)[:, None]
        totals = np.zeros((2, len(sizes), len(self.features)))
        for part in self.map(lambda block, rows: block.moments(labels[rows], len(sizes))):
            totals += part
        means, squares = totals / sizes
        return means, np.maximum(squares - means**2, 0)


class PreparedRows(NamedTuple):
    rows: Rows
    steps: list[str]
    shallow: Mask  # as in Prepared
    depths: Floats  # of the kept samples; of other values than counts, the features above zero
    gaps: Floats  # the share of each kept sample that is missing


def prepare_rows(X: Any, scale: str | None, n_jobs: int | None) -> PreparedRows:
    """Like `prepare`. A few rows show the kind of values; all say what to keep, and the depth."""
    n, p = X.shape
    if scale in PAIRWISE_SCALES:
        raise InputError(f"A {scale} table must be square, with at most {MAX_CELLS:,} cells.")
    rows = Rows(X, np.arange(n), np.arange(p), Preparation("", *np.empty((2, 0))), n_jobs)
    tally = _tally(rows, None)
    if not tally.varies.any():
        raise InputError(NOTHING_VARIES)
    pilot = as_dense(rows.raw(_pilot_rows(tally.filled, p)))
    learnt = prepare(pilot, scale)
    preparation = _widened(learnt.preparation, learnt.features)
    if preparation.missing_code is not None:
        tally = _tally(rows, preparation.missing_code)

    covered = 2 * tally.feature_gaps <= n
    features = covered & tally.varies
    if not covered.all():
        tally = _tally(replace(rows, features=np.flatnonzero(covered)), preparation.missing_code)
    usable = 2 * tally.gaps <= covered.sum()
    if p > MAX_TABLE_FEATURES or preparation.scale == "counts":
        usable &= tally.filled > 0
    if not features.any():
        raise InputError(NOTHING_VARIES)
    steps = dropped_steps(usable, covered, features)
    if preparation.missing_code is not None:
        steps.insert(0, f"Took {preparation.missing_code} to mean a missing value.")
    if preparation.scale == "binary":
        free = unlinked(preparation.rescaled(pilot[learnt.samples])[:, features])
        features[features] = free
        steps += linkage_steps(free)
    preparation = preparation.narrowed(features)
    rows = Rows(X, np.flatnonzero(usable), np.flatnonzero(features), preparation, n_jobs)
    pilot = pilot[np.ix_(learnt.samples, features)]

    shallow, sizes = np.zeros(n, bool), tally.filled[usable].astype(float)
    if preparation.scale == "counts":
        counting = replace(preparation, means=np.log2(1 + _means(preparation.counts(pilot))))
        sizes = np.concatenate(list(rows.map_raw(lambda raw, _: block_depths(raw, counting))))
        deep = sizes >= max(SHALLOW * np.median(sizes), 1e-300)
        preparation = replace(counting, depth=float(np.quantile(sizes[deep], _SHALLOWER)))
        deep &= sizes * _MOST_SCALED_UP >= preparation.depth
        shallow[rows.samples[~deep]] = True
        rows, sizes = rows.some(np.flatnonzero(deep)), sizes[deep]
        if shallow.any():
            steps.append(
                f"Set aside {counted(shallow.sum(), 'sample')} with too few counts to be compared."
            )
    preparation = replace(preparation, means=_means(preparation.rescaled(pilot)))
    gaps = tally.gaps[rows.samples]
    raises = preparation.scale in ("counts", "linear") and not preparation.disguise
    raised = raises * tally.negative[rows.samples].sum()
    steps += scale_steps(preparation, scale is not None, sizes, raised, gaps.sum())
    rows = replace(rows, preparation=preparation)
    return PreparedRows(rows, steps, shallow, sizes, gaps / covered.sum())


def _pilot_rows(filled: Ints, p: int) -> Ints:
    """Rows at random, short of the emptiest: unfiltered droplets are mostly those."""
    some = np.flatnonzero(filled >= 0.05 * np.quantile(filled, 0.999))
    count = np.clip(_PILOT_CELLS // p, 100, 2000)
    return np.sort(stream(0, "pilot").permutation(some)[:count])


def _means(values: Floats) -> Floats:
    seen = np.maximum(np.sum(~np.isnan(values), axis=0), 1)
    return np.nansum(values, axis=0, dtype=np.float64) / seen


def _widened(preparation: Preparation, known: Mask) -> Preparation:
    """For all features. One that is constant in the pilot may still mark a rare group."""
    logged, disguise = np.zeros(len(known), bool), preparation.disguise
    logged[known] = preparation.logged
    if disguise and disguise.feature_units is not None:
        units = np.full(len(known), 1.0 if (disguise.feature_units == 1).all() else np.nan)
        units[known] = disguise.feature_units
        disguise = replace(disguise, feature_units=units)
    if disguise and disguise.floor is not None and abs(disguise.floor - 1) < 1e-9:
        disguise = replace(disguise, floor=1.0)
    return replace(preparation, means=np.empty(0), logged=logged, disguise=disguise)


class _Tally(NamedTuple):
    filled: Ints  # by sample, the cells that are neither zero nor missing
    gaps: Ints
    negative: Ints
    feature_gaps: Ints
    varies: Mask


def _tally(rows: Rows, missing_code: float | None) -> _Tally:
    p = len(rows.features)
    by_sample = np.zeros((len(rows), 3), np.int64)

    def count(raw: Any, place: slice) -> Floats:
        if missing_code is not None:
            raw = np.where((dense := as_dense(raw)) == missing_code, np.nan, dense)
        stored, by_feature = as_stored(raw), np.tile([0, 0, np.inf, -np.inf], (p, 1))
        _count(stored.data, stored.indices, stored.indptr, by_sample[place], by_feature)
        return by_feature

    counts, low, high = np.zeros((p, 2)), np.full(p, np.inf), np.full(p, -np.inf)
    for part in rows.map_raw(count):
        counts += part[:, :2]
        low, high = np.minimum(low, part[:, 2]), np.maximum(high, part[:, 3])
    filled, gaps = counts.T.astype(np.int64)
    varies = (high > low) | ((filled > 0) & (filled + gaps < len(rows)))
    return _Tally(by_sample[:, 0], by_sample[:, 1], by_sample[:, 2], gaps, varies)


@kernel
def _count(data: Floats, indices: Ints, indptr: Ints, by_sample: Ints, by_feature: Floats) -> None:
    for row in range(len(by_sample)):
        for at in range(indptr[row], indptr[row + 1]):
            column, value = indices[at], data[at]
            if np.isnan(value):
                by_sample[row, 1] += 1
                by_feature[column, 1] += 1
            elif value != 0:
                by_sample[row, 0] += 1
                by_sample[row, 2] += value < 0
                by_feature[column, 0] += 1
                by_feature[column, 2] = min(by_feature[column, 2], value)
                by_feature[column, 3] = max(by_feature[column, 3], value)
