"""From any Dataset to one of checked numbers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.limits import (
    MAX_CELLS,
    MAX_LARGE_SAMPLES,
    MAX_MAGNITUDE,
    MAX_SAMPLES,
    MIN_SAMPLES,
)
from unshuffle._core.matrices import as_dense
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.data.wrapping import as_dataset, check_unique

_STRIP = 64  # columns
_FEWEST_IN_BLOCKS = 2000  # from here on, a matrix like that of single cells is large


def as_matrix(data: Any, *, to_group: bool = False, in_blocks: bool = False) -> Dataset:
    """Check that the values are numbers, and make them a float64 array unless they are `large`.

    Only those `to_group` or to be read `in_blocks` may be large. They stay an array or CSR matrix.
    """
    dataset = as_dataset(data)
    in_blocks = (in_blocks or to_group) and len(dataset.samples) > _FEWEST_IN_BLOCKS
    limits = (MIN_SAMPLES, MAX_LARGE_SAMPLES) if to_group else (1, MAX_CELLS)
    _check_size(dataset, *limits, in_blocks)
    check_unique(dataset.samples)

    values = _uncopied(dataset.values) if in_blocks else dataset.values
    large = in_blocks and _is_large(values)
    if not large:
        frame = pd.DataFrame(values.toarray() if sparse.issparse(values) else values, copy=False)
        values = _by_rows(_numbers(frame))
    _check_magnitudes(values, dataset.samples, dataset.features)
    return replace(dataset, values=values, large=large)


def _by_rows(values: Floats) -> Floats:
    """In C's order. A strip at a time stays in the cache, and is turned several times as fast."""
    if values.flags.c_contiguous:
        return values
    turned = np.empty(values.shape)
    for first in range(0, values.shape[1], _STRIP):
        turned[:, first : first + _STRIP] = values[:, first : first + _STRIP]
    return turned


def _is_large(values: Any) -> bool:
    """By the values alone, so that a sparse and a dense copy are treated alike."""
    n, p = values.shape
    if n > MAX_SAMPLES or n * p > MAX_CELLS:
        return True
    if p <= MAX_TABLE_FEATURES or n == p:
        return False
    some = as_dense(values[:: n // 100])
    return bool(np.mean(some == 0) > 0.5 and (some > 2).any())


def _uncopied(data: Any) -> Any:
    """An array of numbers or a CSR matrix, sharing the memory of `data` if it is one."""
    if sparse.issparse(data) and data.dtype.kind in "biuf":
        stored = sparse.csr_array(data)
        if not stored.has_canonical_format:
            stored = stored.copy()
            stored.sum_duplicates()
        return stored
    if type(data) in (np.ndarray, np.memmap) and data.dtype.kind in "biuf":
        return data
    if sparse.issparse(data):
        raise InputError(f"The matrix holds values of type {data.dtype}, not real numbers.")
    frame = pd.DataFrame(data, copy=False)
    dtypes = set(frame.dtypes)
    if all(
        isinstance(d, pd.SparseDtype) and d.kind in "biuf" and d.fill_value == 0 for d in dtypes
    ):
        return _stored_cells(frame)
    if dtypes == {np.dtype(np.float32)}:
        return frame.to_numpy()
    if frame.size > MAX_CELLS and any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        raise InputError("In a sparse DataFrame this large, each column's fill value must be 0.")
    return _numbers(frame)


def _stored_cells(frame: pd.DataFrame) -> Sparse:
    """Straight from the columns into rows; `frame.sparse.to_coo` would make three copies."""
    columns = [column.array for _, column in frame.items()]
    places = [column.sp_index.to_int_index().indices for column in columns]
    indptr: Ints = np.zeros(len(frame) + 1, np.int32 if sum(map(len, places)) < 2**31 else np.int64)
    for rows in places:
        indptr[1:][rows] += 1
    indptr.cumsum(out=indptr)
    dtype = np.result_type(np.float32, *{column.sp_values.dtype for column in columns})
    data = np.empty(indptr[-1], dtype)
    indices = np.empty(indptr[-1], indptr.dtype)
    free = indptr[:-1].copy()
    for number, (column, rows) in enumerate(zip(columns, places, strict=True)):
        _scatter(np.asarray(column.sp_values, dtype), rows, number, free, data, indices)
    return sparse.csr_array((data, indices, indptr), frame.shape)


@kernel
def _scatter(
    values: Floats, rows: Ints, column: int, free: Ints, data: Floats, indices: Ints
) -> None:
    for at in range(len(rows)):
        place = free[rows[at]]
        data[place] = values[at]
        indices[place] = column
        free[rows[at]] = place + 1


def _check_magnitudes(values: Any, samples: pd.Index, features: pd.Index) -> None:
    cells = values.data if sparse.issparse(values) else values
    ends = (float(end.reduce(cells, axis=None, initial=0)) for end in (np.fmin, np.fmax))
    if max(map(abs, ends)) <= MAX_MAGNITUDE:
        return
    wild = abs(values) > np.float64(MAX_MAGNITUDE)
    row, column = np.unravel_index(wild.argmax(), wild.shape)
    what = "infinite" if np.isinf(values[row, column]) else f"beyond {MAX_MAGNITUDE:g}"
    raise InputError(
        f"The value of feature '{features[column]}' in sample '{samples[row]}' is {what} "
        f"({counted(wild.sum(), 'such cell')} in all). Correct it, or leave the cell empty."
    )


def _check_size(dataset: Dataset, fewest: int, most: int, in_blocks: bool) -> None:
    n, p = dataset.values.shape
    named = f" ({listed(dataset.samples, 4)})" if dataset.source.names_samples and n else ""
    shape = f"The matrix has {counted(n, 'sample')}{named} and {counted(p, 'feature')}"
    hint = ""
    if n == 1 and dataset.source.files:
        hint = " If each sample has a file of its own, give their folder."
    elif fewest <= p <= most:
        remedy = f" ({option('samples_in')})" if dataset.source.files else ""
        hint = f" If they are the other way round, transpose it{remedy}."
    if n == 0 or p == 0:
        raise InputError(f"{shape}.")
    if n < fewest:
        raise InputError(f"{shape}; finding groups takes at least {fewest} samples.{hint}")
    if n > most:
        raise InputError(f"{shape}; the limit is {most:,} samples.{hint}")
    if n * p > MAX_CELLS and not in_blocks:
        raise InputError(f"{shape}; the limit is {MAX_CELLS:,} cells. Select features first.")


def _numbers(frame: pd.DataFrame) -> Floats:
    if all(isinstance(dtype, pd.SparseDtype) for dtype in set(frame.dtypes)):
        return np.array([column.to_numpy(np.float64) for _, column in frame.items()]).T
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy(np.float64, na_value=np.nan)
    columns = []
    for name, column in frame.items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        if (bad := (numbers.isna() & column.notna()) | (numbers.dtype.kind == "c")).any():
            raise InputError(
                f"Feature '{name}' holds '{column[bad].iloc[0]}' in sample '{bad.idxmax()}', "
                "which is not a real number."
            )
        columns.append(numbers.to_numpy(np.float64, na_value=np.nan))
    return np.column_stack(columns)
