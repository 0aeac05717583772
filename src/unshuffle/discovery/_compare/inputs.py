"""The data and the known classes of a comparison, in whatever holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_graph
from unshuffle._core.wording import listed
from unshuffle.data.frames import BY_POSITION, is_anndata
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery._annotations import joined
from unshuffle.discovery._kinds import Given

_OF_STRINGS = ("text", "sequences")


def given_of(data: Any, kind: str | None) -> tuple[Given, str | None]:
    """Also the kind, where the container tells it."""
    given, kind = _unpacked(data, kind)
    samples = _plain(given.frame.index)
    if repeated := list(samples[samples.duplicated()].unique()):
        raise InputError(f"Each sample needs an id of its own; these repeat: {listed(repeated)}.")
    return given._replace(frame=given.frame.set_axis(samples)), kind


def _plain(ids: pd.Index) -> pd.Index:
    """Dates and the like become text, as in a file."""
    return ids if ids.dtype.kind in "iu" else pd.Index(list(map(str, ids)), name=ids.name)


def _unpacked(data: Any, kind: str | None) -> tuple[Given, str | None]:
    if kind == "edges":
        return _graph(data), kind
    if is_anndata(data):
        matrix = as_matrix(data)
        frame = pd.DataFrame(matrix.values, matrix.samples, matrix.features, copy=False)
        return Given(frame, matrix.descriptions), kind
    if isinstance(data, pd.DataFrame) and kind in _OF_STRINGS and data.shape[1] == 1:
        data = data.iloc[:, 0]
    if isinstance(data, pd.DataFrame):
        in_words = not all(map(pd.api.types.is_numeric_dtype, data.dtypes))
        return Given(data), kind or ("mixed" if in_words else None)
    if isinstance(data, list | tuple):
        data = _from_list(data, kind)
    if not sparse.issparse(data) and np.ndim(data) == 1:
        cells = pd.Series(data)
        if pd.api.types.infer_dtype(cells.dropna().astype(object)) != "string":
            return Given(cells.to_frame()), kind
        if kind not in _OF_STRINGS:
            raise InputError("Say what the strings are: kind='text' or kind='sequences'.")
        strings = list(cells.astype(object).fillna(""))
        return Given(pd.DataFrame(index=cells.index), strings=strings), kind
    if np.ndim(data) in (3, 4):
        images = np.asarray(data)
        rows = pd.DataFrame(images.reshape(len(images), -1))
        return Given(rows, image_shape=images.shape[1:]), kind
    return Given(pd.DataFrame(as_matrix(data).values, copy=False)), kind


def _from_list(items: Any, kind: str | None) -> Any:
    if any(isinstance(item, str) for item in items):  # NumPy would pad all to the longest
        return pd.Series(items, dtype=object)
    if len({np.shape(item) for item in items}) <= 1:
        return np.asarray(items)
    if kind != "series":
        raise InputError("The samples differ in size. Only with kind='series' may they.")
    return pd.DataFrame(map(list, items)).to_numpy(float)


def _graph(data: Any) -> Given:
    if len(shape := np.shape(data)) != 2 or shape[0] != shape[1]:
        raise InputError(
            "kind='edges' takes the square matrix of a graph's weights, as read_edges returns it."
        )
    ids = data.index if isinstance(data, pd.DataFrame) else range(shape[0])
    return Given(pd.DataFrame(index=ids), graph=as_graph(data))


def truth_by_id(truth: Any, samples: pd.Index) -> pd.Series:
    if isinstance(truth, pd.DataFrame) and truth.shape[1] == 1:
        truth = truth.iloc[:, 0]
    if isinstance(truth, Mapping):
        truth = pd.Series(truth)
    if not isinstance(truth, pd.Series):
        if np.shape(truth) != (len(samples),):
            raise InputError(f"truth must have one class for each of {len(samples):,} samples.")
        return pd.Series(list(truth)).rename_axis(BY_POSITION)
    # Row numbers are no ids, unless the samples have the same: 0 to n − 1 is not 1 to n.
    numbered = truth.index.name is None and truth.index.equals(pd.RangeIndex(len(samples)))
    if numbered and not samples.isin(truth.index).all():
        return truth.rename_axis(BY_POSITION)
    return truth.set_axis(_plain(truth.index))


def classes_of(truth: pd.Series, samples: pd.Index) -> Ints:
    """From 0, and -1 where none is known."""
    try:
        cells = joined([truth.to_frame("truth")], samples).cells.get("truth")
    except InputError as error:
        raise InputError(f"The truth cannot be used. {error}") from None
    if cells is None:  # the classes themselves were taken for ids
        raise InputError(f"The truth names none of the samples ({listed(list(samples), 3)}).")
    classes = pd.factorize(cells.where(cells != "").str.casefold())[0]
    if classes.max() < 1:
        raise InputError("The truth must put the samples into two or more classes.")
    return classes
