"""A matrix in any container as a Dataset. `inspect` loads this, so it imports no SciPy or Numba."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset, Source
from unshuffle.data.frames import from_anndata, input_paths, is_anndata, is_sparse


def as_dataset(data: Any, layer: str | None = None) -> Dataset:
    """A DataFrame, array, sparse matrix or AnnData with samples in rows. Nothing is copied."""
    if isinstance(data, Dataset):
        return data
    if is_anndata(data):
        values, samples, features, note, descriptions = from_anndata(data, layer)
        source = Source(options={"layer": layer})
        return Dataset(values, samples, features, descriptions, (data.obs,), (note,), source=source)
    if layer is not None:
        raise InputError("A layer was asked for, but only an AnnData has layers.")
    if isinstance(data, pd.DataFrame):
        source = Source(other_files=tuple(map(Path, input_paths(data))))
        return Dataset(data, plain_ids(data.index), plain_ids(data.columns), source=source)
    values = data if is_sparse(data) else np.asanyarray(data)
    if values.ndim != 2:
        raise InputError(
            "The data must be a matrix of samples × features. A file is read by unshuffle.read."
        )
    n, p = values.shape
    source = Source(names_samples=False)
    return Dataset(values, pd.Index(np.arange(n)), pd.Index(np.arange(p)), source=source)


def check_unique(samples: pd.Index) -> None:
    if repeated := list(samples[samples.duplicated()].unique()):
        raise InputError(f"Each sample needs an id of its own; these repeat: {listed(repeated)}.")


def plain_ids(index: pd.Index) -> pd.Index:
    """Whole numbers stay numbers; anything else becomes text."""
    if pd.api.types.is_integer_dtype(index) and not index.hasnans:
        return pd.Index(index.to_numpy(np.int64))
    return pd.Index([str(label) for label in index], dtype=str)
