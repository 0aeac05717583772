"""Data of any kind in memory, as `cluster` and `compare` take them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_graph
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import is_anndata
from unshuffle.data.wrapping import as_dataset

_OF_STRINGS = ("text", "sequences")


def of_any_kind(data: Any, layer: str | None, kind: str | None) -> Dataset:
    """A matrix, a table with words, a graph, or one string, image or series for each sample."""
    if kind == "edges":
        return _graph(data)
    if is_anndata(data) or sparse.issparse(data):
        return as_dataset(data, layer)
    if isinstance(data, list | tuple):
        return _of_items(_from_list(data, kind), kind)
    if not isinstance(data, pd.DataFrame):
        return _of_items(data, kind)
    if kind in _OF_STRINGS and data.shape[1] == 1:
        return _of_items(data.iloc[:, 0], kind)
    table = data.infer_objects() if np.dtype(object) in set(data.dtypes) else data
    has_words = not all(map(pd.api.types.is_numeric_dtype, table.dtypes))
    return replace(as_dataset(table, layer), kind="mixed" if has_words else None)


def without_words(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that hold no number at all, as a file's are set aside."""
    kept = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes], bool)
    for place in np.flatnonzero(~kept):
        cells = table.iloc[:, place].astype(object)
        kept[place] = pd.to_numeric(cells, errors="coerce").notna().any()
    return table if kept.all() or not kept.any() else table.loc[:, kept]


def _of_items(items: Any, kind: str | None) -> Dataset:
    if np.ndim(items) in (3, 4):
        images = np.asarray(items)
        return replace(as_dataset(images.reshape(len(images), -1)), image_shape=images.shape[1:])
    if np.ndim(items) != 1:
        return as_dataset(items)
    cells = items if isinstance(items, pd.Series) else pd.Series(items)
    if pd.api.types.infer_dtype(cells.dropna().astype(object)) != "string":
        return as_dataset(cells.to_frame())
    if kind not in _OF_STRINGS:
        raise InputError("Say what the strings are: kind='text' or kind='sequences'.")
    strings = list(cells.astype(object).fillna(""))
    return replace(as_dataset(cells.to_frame().iloc[:, :0]), strings=strings)


def _from_list(items: Any, kind: str | None) -> Any:
    if any(isinstance(item, str) for item in items):  # NumPy would pad all to the longest
        return pd.Series(items, dtype=object)
    if len({np.shape(item) for item in items}) <= 1:
        return np.asarray(items)
    if kind != "series":
        raise InputError("The samples differ in size. Only with kind='series' may they.")
    return pd.DataFrame(map(list, items)).to_numpy(float)


def _graph(data: Any) -> Dataset:
    """A square matrix of weights, or one with its ids as `read_edges` returns them."""
    ids = data.index if isinstance(data, pd.DataFrame) else None
    if isinstance(data, tuple) and len(data) == 2 and isinstance(data[1], pd.Index):
        data, ids = data
    if len(shape := np.shape(data)) != 2 or shape[0] != shape[1]:
        raise InputError(
            "kind='edges' takes the square matrix of a graph's weights, as read_edges returns it."
        )
    ids = range(shape[0]) if ids is None else ids
    return replace(as_dataset(pd.DataFrame(index=ids)), graph=as_graph(data))
