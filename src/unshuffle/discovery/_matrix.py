"""Taking in the user's matrix, whatever holds it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.frames import from_anndata, is_anndata
from unshuffle._core.limits import MAX_CELLS, MAX_MAGNITUDE, MAX_SAMPLES, MIN_SAMPLES
from unshuffle._core.wording import counted, listed


class Matrix(NamedTuple):
    values: Floats  # samples × features; never written to
    samples: pd.Index
    features: pd.Index
    descriptions: list[str] | None = None
    notes: Sequence[str] = ()


def as_matrix(data: Any, layer: str | None = None, *, to_group: bool = False) -> Matrix:
    """Check a DataFrame, array, sparse matrix or AnnData with samples in rows."""
    if is_anndata(data):
        frame, note, descriptions = from_anndata(data, layer)
        return as_matrix(frame, to_group=to_group)._replace(descriptions=descriptions, notes=[note])
    if layer is not None:
        raise InputError("A layer was asked for, but only an AnnData has layers.")
    if not isinstance(data, pd.DataFrame) and not sparse.issparse(data):
        data = np.asanyarray(data)
    if data.ndim != 2:
        raise InputError(
            "The data must be a matrix of samples × features. A file is read by unshuffle.read."
        )
    _check_size(data, *((MIN_SAMPLES, MAX_SAMPLES) if to_group else (1, MAX_CELLS)))
    frame = pd.DataFrame(data.toarray() if sparse.issparse(data) else data, copy=False)
    samples, features = _ids(frame.index), _ids(frame.columns)
    if repeated := list(samples[samples.duplicated()].unique()):
        raise InputError(f"Each sample needs an id of its own; these repeat: {listed(repeated)}.")

    values = np.ascontiguousarray(_numbers(frame))
    if (wild := (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)).any():
        row, column = np.unravel_index(wild.argmax(), wild.shape)
        what = "infinite" if np.isinf(values[row, column]) else f"beyond {MAX_MAGNITUDE:g}"
        raise InputError(
            f"The value of feature '{features[column]}' in sample '{samples[row]}' is {what} "
            f"({counted(wild.sum(), 'such cell')} in all). Correct it, or leave the cell empty."
        )
    return Matrix(values, samples, features)


def _ids(index: pd.Index) -> pd.Index:
    """Whole numbers stay numbers; anything else becomes text."""
    if pd.api.types.is_integer_dtype(index) and not index.hasnans:
        return pd.Index(index.to_numpy(np.int64))
    return pd.Index([str(label) for label in index], dtype=str)


def _check_size(data: Any, fewest: int, most: int) -> None:
    n, p = data.shape
    named = f" ({listed(list(data.index), 4)})" if isinstance(data, pd.DataFrame) and n else ""
    shape = f"The matrix has {counted(n, 'sample')}{named} and {counted(p, 'feature')}"
    hint = " If they are the other way round, transpose it (--samples-in on the command line)."
    hint *= fewest <= p <= most
    if n == 0 or p == 0:
        raise InputError(f"{shape}.")
    if n < fewest:
        raise InputError(f"{shape}; finding groups takes at least {fewest} samples.{hint}")
    if n > most:
        raise InputError(f"{shape}; the limit is {most:,} samples.{hint}")
    if n * p > MAX_CELLS:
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
