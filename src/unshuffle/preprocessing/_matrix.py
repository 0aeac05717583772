"""The matrix that is being prepared, held in memory or read in blocks.

The rules of preparation are written against `Matrix`. What it leaves open is all that differs by
size.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle._core.matrices import as_dense, dense
from unshuffle._runtime.parallel import runs_of
from unshuffle.preprocessing._blocks import as_stored, block_library_sizes
from unshuffle.preprocessing._library_size import library_sizes
from unshuffle.preprocessing._order import among, content_order
from unshuffle.preprocessing._preparation import Preparation, decoded
from unshuffle.preprocessing._rows import Rows, map_blocks
from unshuffle.preprocessing._scales import recognise_scale

_PILOT_CELLS = 2_000_000
_CACHED_CELLS = 1_000_000

# The columns of a tally.
_NONZERO = 0
_MISSING = 1
_NEGATIVE = 2  # by sample
_LOWEST = 2  # by feature
_HIGHEST = 3  # by feature


class Matrix(ABC):
    """The samples and features of `X` that are still kept, and tallies of their cells."""

    # Whether a sample is kept although it holds values only in features that are constant.
    constant_features_fill_a_sample: bool

    def __init__(self, X: Any, order: Ints) -> None:
        self.X = X
        self._order = order
        self.restart(None)

    def restart(self, missing_code: float | None) -> None:
        """Keep everything, and take `missing_code` for a missing value."""
        self.samples: Ints = np.arange(self.X.shape[0])
        self.features: Ints = np.arange(self.X.shape[1])
        self._missing_code = missing_code
        self._tallies: dict[str, Any] = {}
        self._pilot: Floats | None = None

    @abstractmethod
    def _read_pilot(self) -> Floats: ...

    @abstractmethod
    def _tally_blocks(self) -> Iterable[tuple[Ints, Floats]]: ...

    @abstractmethod
    def all_zero_is_a_pattern(self, scale: str | None) -> bool:
        """Whether, among few features, a sample of zeros is like any other and not empty."""

    @abstractmethod
    def library_sizes(self, preparation: Preparation) -> Floats:
        """By kept sample. `preparation` is for all features of X."""

    @abstractmethod
    def prepared(self, pilot: Floats, preparation: Preparation) -> Floats | Rows:
        """The prepared values, given those of the pilot."""

    @property
    def pilot(self) -> Floats:
        """The kept values from which the transform is learnt, with NaN where they are missing."""
        if self._pilot is None:
            self._pilot = decoded(self._read_pilot(), self._missing_code)
        return self._pilot

    @property
    def order(self) -> Ints:
        """The places of the kept samples, in the order of `content_order`."""
        return among(self._order, self.samples)

    @property
    @abstractmethod
    def pilot_order(self) -> Ints:
        """Likewise for the rows of the pilot."""

    def keep_samples(self, kept: Mask) -> None:
        self.samples = self.samples[kept]
        self._narrow_tallies(kept, "samples", "features")

    def keep_features(self, kept: Mask) -> None:
        self.features = self.features[kept]
        self._narrow_tallies(kept, "features", "samples")

    @property
    def nonzero_by_sample(self) -> Ints:
        return self._tally("samples")[:, _NONZERO]

    @property
    def missing_by_sample(self) -> Ints:
        return self._tally("samples")[:, _MISSING]

    @property
    def negative_by_sample(self) -> Ints:
        return self._tally("samples")[:, _NEGATIVE]

    @property
    def seen_by_feature(self) -> Floats:
        return len(self.samples) - self._tally("features")[:, _MISSING]

    @property
    def varies(self) -> Mask:
        nonzero, _, lowest, highest = self._tally("features").T
        return (highest > lowest) | ((nonzero > 0) & (nonzero < self.seen_by_feature))

    def _tally(self, side: str) -> Any:
        if side not in self._tallies:
            by_sample: list[Ints] = [np.empty((0, 3), np.int64)]
            by_feature = _blank_tally(len(self.features))
            for of_samples, of_features in self._tally_blocks():
                by_sample.append(of_samples)
                by_feature[:, :_LOWEST] += of_features[:, :_LOWEST]
                for end, extreme in ((_LOWEST, np.minimum), (_HIGHEST, np.maximum)):
                    by_feature[:, end] = extreme(by_feature[:, end], of_features[:, end])
            self._tallies = {"samples": np.vstack(by_sample), "features": by_feature}
        return self._tallies[side]

    def _narrow_tallies(self, kept: Mask, side: str, other_side: str) -> None:
        if kept.all():
            return
        self._pilot = None
        tally = self._tallies.get(side)
        if tally is not None:
            self._tallies[side] = tally[kept]
        # Dropping nothing but zeros, as empty droplets and unseen genes are, needs no new pass.
        if tally is None or tally[~kept][:, [_NONZERO, _MISSING]].any():
            self._tallies.pop(other_side, None)


class InMemory(Matrix):
    """A float64 array. It is one block, and its own pilot."""

    constant_features_fill_a_sample = False

    @property
    def pilot_order(self) -> Ints:
        return self.order

    def _read_pilot(self) -> Floats:
        if self.X.shape == (len(self.samples), len(self.features)):
            return self.X
        return self.X[np.ix_(self.samples, self.features)]

    def _tally_blocks(self) -> Iterable[tuple[Ints, Floats]]:
        X = self.pilot
        return (
            _tally_dense(X[rows])
            for rows in runs_of(len(X), 1 + _CACHED_CELLS // max(X.shape[1], 1))
        )

    def all_zero_is_a_pattern(self, scale: str | None) -> bool:
        """In a table; and among 0/1 values if it is common, or likely by chance."""
        scale = scale or recognise_scale(self.pilot[:, self.seen_by_feature > 0])
        by_chance = len(self.samples) * np.prod(np.mean(self.pilot == 0, axis=0)) > 0.2
        common = np.mean(self.nonzero_by_sample > 0) < 0.8
        return scale == "table" or (scale == "binary" and bool(by_chance or common))

    def library_sizes(self, preparation: Preparation) -> Floats:
        return library_sizes(preparation.narrowed(self.features).counts(self.pilot))

    def prepared(self, pilot: Floats, preparation: Preparation) -> Floats:
        return pilot


class Blockwise(Matrix):
    """An array or a CSR matrix that is too large to be copied. Its pilot is a few of its rows."""

    constant_features_fill_a_sample = True

    def __init__(self, X: Any, n_jobs: int | None) -> None:
        super().__init__(X, content_order(X, n_jobs))
        self._n_jobs = n_jobs
        # At random, short of the emptiest: unfiltered droplets are mostly those.
        nonzero = self.nonzero_by_sample
        filled = nonzero >= 0.05 * np.quantile(nonzero, 0.999)
        count = np.clip(_PILOT_CELLS // X.shape[1], 100, 2000)
        self._pilot_rows = self._order[filled[self._order]][:count]

    @property
    def pilot_order(self) -> Ints:
        return np.arange(len(self.pilot))

    def narrow_pilot(self, rows: Ints) -> None:
        self._pilot_rows = self._pilot_rows[rows]
        self._pilot = None

    def _read_pilot(self) -> Floats:
        rows = self._pilot_rows[np.isin(self._pilot_rows, self.samples)]
        return np.ascontiguousarray(as_dense(self.X[rows][:, self.features]))

    def _tally_blocks(self) -> Iterable[tuple[Ints, Floats]]:
        def tally(raw: Any, _: slice) -> tuple[Ints, Floats]:
            if sparse.issparse(raw) and self._missing_code is None:
                return _tally_sparse(raw)
            return _tally_dense(decoded(dense(raw), self._missing_code))

        return map_blocks(tally, self.X, self.samples, self.features, self._n_jobs)

    def all_zero_is_a_pattern(self, scale: str | None) -> bool:
        """Among so many samples it turns up in anything but counts."""
        return scale != "counts"

    def library_sizes(self, preparation: Preparation) -> Floats:
        preparation = preparation.narrowed(self.features)
        usual = feature_means(preparation.counts(self.pilot))
        preparation = replace(preparation, means=np.log2(1 + usual))

        def sizes(raw: Any, _: slice) -> Floats:
            return block_library_sizes(raw, preparation)

        blocks = map_blocks(sizes, self.X, self.samples, self.features, self._n_jobs)
        return np.concatenate(list(blocks))

    def prepared(self, pilot: Floats, preparation: Preparation) -> Rows:
        return Rows(self.X, self.samples, self.features, preparation, self._n_jobs)


def feature_means(values: Floats) -> Floats:
    """Over the cells that are not missing; 0 without any."""
    sums = values.sum(axis=0, dtype=np.float64)
    if not np.isnan(sums).any():
        return sums / len(values)
    seen = np.maximum(np.sum(~np.isnan(values), axis=0), 1)
    return np.nansum(values, axis=0, dtype=np.float64) / seen


def _blank_tally(n_features: int) -> Floats:
    return np.tile([0, 0, np.inf, -np.inf], (n_features, 1))


def _tally_dense(X: Floats) -> tuple[Ints, Floats]:
    """By sample and by feature. As in a sparse block, a row of zeros sets no feature's range."""
    missing = np.isnan(X)
    nonzero = (X != 0) & ~missing
    by_sample = np.column_stack([cells.sum(axis=1) for cells in (nonzero, missing, X < 0)])
    filled = by_sample[:, _NONZERO] > 0
    X = X if filled.all() else X[filled]
    lowest = np.fmin.reduce(X, dtype=np.float64, initial=np.inf)
    highest = np.fmax.reduce(X, dtype=np.float64, initial=-np.inf)
    return by_sample, np.column_stack([nonzero.sum(axis=0), missing.sum(axis=0), lowest, highest])


def _tally_sparse(raw: Any) -> tuple[Ints, Floats]:
    stored = as_stored(raw)
    by_sample = np.zeros((raw.shape[0], 3), np.int64)
    by_feature = _blank_tally(raw.shape[1])
    _count(stored.data, stored.indices, stored.indptr, by_sample, by_feature)
    return by_sample, by_feature


@kernel
def _count(data: Floats, indices: Ints, indptr: Ints, by_sample: Ints, by_feature: Floats) -> None:
    for row in range(len(by_sample)):
        for at in range(indptr[row], indptr[row + 1]):
            column = indices[at]
            value = data[at]
            if np.isnan(value):
                by_sample[row, _MISSING] += 1
                by_feature[column, _MISSING] += 1
            elif value != 0:
                by_sample[row, _NONZERO] += 1
                by_sample[row, _NEGATIVE] += value < 0
                by_feature[column, _NONZERO] += 1
                by_feature[column, _LOWEST] = min(by_feature[column, _LOWEST], value)
                by_feature[column, _HIGHEST] = max(by_feature[column, _HIGHEST], value)
