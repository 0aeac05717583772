"""Preparing a run of rows of a large matrix. Zeros that stay zeros are never stored."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.jit import kernel
from unshuffle._core.matrices import as_dense
from unshuffle.data.scales import EXPRESSION_SCALES
from unshuffle.preprocessing._library_size import library_sizes, stored_thinned_log
from unshuffle.preprocessing._normalisation import UNLOG
from unshuffle.preprocessing._preparation import Preparation


class Block(NamedTuple):
    """A prepared value less its feature's mean is: stored + base[feature] − row_means[row]."""

    data: Floats
    indices: Ints
    indptr: Ints
    base: Floats
    row_means: Floats

    def columns(self, chosen: Ints, factors: Floats) -> Floats:
        """Those deviations for the `chosen` features, each times its factor, in float32."""
        places = np.full(len(self.base), len(chosen), np.int32)
        places[chosen] = np.arange(len(chosen))
        out = np.empty((len(self.row_means), len(chosen)), np.float32)
        row = np.empty(len(chosen) + 1)
        _gather(*self[:3], self.row_means, places, self.base[chosen], factors, row, out)
        return out

    def only(self, kept: Ints) -> "Block":
        stored = sparse.csr_array(self[:3], (len(self.row_means), len(self.base)))[:, kept]
        indices = stored.indices.astype(np.int32, copy=False)
        indptr = stored.indptr.astype(np.int32, copy=False)
        return Block(stored.data, indices, indptr, self.base[kept], self.row_means)

    def moments(self, labels: Ints, k: int) -> Floats:
        """The sums of the deviations and of their squares, (2, groups, features)."""
        moments = np.zeros((2, k, len(self.base)))
        _add_stored(*self, labels, moments[0], moments[1])
        sizes = np.bincount(labels, minlength=k)[:, None]
        first = np.bincount(labels, self.row_means, k)[:, None]
        second = np.bincount(labels, self.row_means**2, k)[:, None]
        moments[0] += sizes * self.base - first
        moments[1] += sizes * self.base**2 - 2 * first * self.base + second
        return moments

    def weighted_sums(self, weights: Floats) -> Floats:
        """The deviations summed with each column of `weights`, (columns, features)."""
        stored = sparse.csr_array(self[:3], (len(self.row_means), len(self.base)))
        constant = np.outer(weights.sum(axis=0), self.base) - (self.row_means @ weights)[:, None]
        return np.asarray((stored.T @ weights).T + constant)


def prepared_block(raw: Any, preparation: Preparation) -> Block:
    """What `preparation.apply` gives. The values choose the way, never their container."""
    means = preparation.means
    p = raw.shape[1]
    if (stored := _stored(raw, preparation)) is None:
        values = preparation.apply(as_dense(raw)) - means
        indices = np.tile(np.arange(p, dtype=np.int32), len(values))
        indptr = np.arange(len(values) + 1, dtype=np.int32) * p
        return Block(values.ravel(), indices, indptr, np.zeros(p), np.zeros(len(values)))
    data = stored.data
    if preparation.scale == "counts":
        rates = preparation.depth / np.maximum(_row_sums(data, stored.indptr), 1e-300)
        data = stored_thinned_log(data, stored.indptr, rates)
    row_means = np.zeros(raw.shape[0])
    if preparation.scale in EXPRESSION_SCALES:
        row_means = (_row_sums(data, stored.indptr) - means.sum()) / p
    return Block(data, stored.indices, stored.indptr, -means, row_means)


def block_library_sizes(raw: Any, preparation: Preparation) -> Floats:
    if (stored := _stored(raw, preparation)) is None:
        with np.errstate(invalid="ignore", divide="ignore"):  # a row without any value
            counts = preparation.counts(as_dense(raw))
            return np.nan_to_num(library_sizes(counts, preparation.usual_counts))
    return _row_sums(stored.data, stored.indptr)


def usable_rows(raw: Any, preparation: Preparation) -> Mask:
    """Those that are at most half missing and, in expression, not all zero."""
    stored = as_stored(raw)
    p = raw.shape[1]
    missing = preparation.missing(stored.data)
    n_missing = _row_sums(missing.astype(float), stored.indptr)
    n_nonzero = _row_sums((~missing & (stored.data != 0)).astype(float), stored.indptr)
    if preparation.missing_code == 0:
        n_missing = p - n_nonzero
    return (2 * n_missing <= p) & ((n_nonzero > 0) | (preparation.scale not in EXPRESSION_SCALES))


def as_stored(raw: Any) -> Sparse:
    """With float64 values and int32 places, so that each kernel is compiled once."""
    if sparse.issparse(raw):
        indices = raw.indices.astype(np.int32, copy=False)
        indptr = raw.indptr.astype(np.int32, copy=False)
        return sparse.csr_array((raw.data.astype(np.float64), indices, indptr), raw.shape)
    flat = np.flatnonzero(raw != 0)
    indptr = np.searchsorted(flat, np.arange(len(raw) + 1) * raw.shape[1]).astype(np.int32)
    indices = flat.astype(np.int32) % np.int32(raw.shape[1])
    return sparse.csr_array((raw.ravel()[flat].astype(np.float64), indices, indptr), raw.shape)


def _stored(raw: Any, preparation: Preparation) -> Sparse | None:
    """The cells that are not zero, as counts if they are; None if zeros must be prepared too."""
    normalisation = preparation.normalisation
    if preparation.scale in ("linear", "table") or preparation.by_median:
        return None
    if preparation.missing_code is not None or preparation.floor is not None:
        return None
    pseudo_count = 1 if normalisation and normalisation.log != "none" else 0
    if normalisation and normalisation.floor != pseudo_count:
        return None
    stored = as_stored(raw)
    if np.isnan(stored.data.sum()):
        return None
    if preparation.scale == "counts":
        if normalisation:
            stored.data = UNLOG[normalisation.log](stored.data) - pseudo_count
        np.maximum(stored.data, 0, out=stored.data)
        if normalisation and normalisation.feature_units is not None:
            _in_reads(stored.data, stored.indices, stored.indptr, normalisation.feature_units)
    return stored


def _row_sums(data: Floats, indptr: Ints) -> Floats:
    sums = np.zeros(len(indptr) - 1)
    filled = np.diff(indptr) > 0
    sums[filled] = np.add.reduceat(data, indptr[:-1][filled])
    return sums


@kernel
def _in_reads(data: Floats, indices: Ints, indptr: Ints, units: Floats) -> None:
    """Divide by each feature's unit, and by what one read is worth in each row."""
    for row in range(len(indptr) - 1):
        least = np.inf
        for at in range(indptr[row], indptr[row + 1]):
            if not np.isnan(units[indices[at]]):
                data[at] /= units[indices[at]]
                if 0 < data[at] < least:
                    least = data[at]
        if least < np.inf:
            for at in range(indptr[row], indptr[row + 1]):
                data[at] /= least


@kernel
def _gather(
    data: Floats,
    indices: Ints,
    indptr: Ints,
    row_means: Floats,
    places: Ints,
    base: Floats,
    factors: Floats,
    values: Floats,
    out: Floats,
) -> None:
    for row in range(len(out)):
        for place in range(len(base)):
            values[place] = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            values[places[indices[at]]] = data[at]  # the last place takes what is not wanted
        for place in range(len(base)):
            out[row, place] = (values[place] + base[place] - row_means[row]) * factors[place]


@kernel
def _add_stored(
    data: Floats,
    indices: Ints,
    indptr: Ints,
    base: Floats,
    row_means: Floats,
    labels: Ints,
    sums: Floats,
    squares: Floats,
) -> None:
    for row in range(len(row_means)):
        group = labels[row]
        for at in range(indptr[row], indptr[row + 1]):
            column = indices[at]
            value = data[at]
            sums[group, column] += value
            squares[group, column] += value * (value + 2 * (base[column] - row_means[row]))
