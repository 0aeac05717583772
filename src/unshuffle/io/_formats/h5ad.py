"""AnnData files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_STORED
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import from_anndata
from unshuffle.io._reader import File, Request, Side, oriented
from unshuffle.io._stream import check_count, reporting_damage


def read_h5ad(file: File, request: Request) -> Dataset:
    if request.samples_in == "columns":
        raise InputError("an h5ad file always has its samples in rows.")
    stored = _anndata(file.binary())
    matrix, samples, features, note, symbols = from_anndata(stored, request.layer)
    side = Side("rows", "as in every h5ad file")
    return oriented(matrix, samples, features, side, [note], descriptions=symbols, about=stored.obs)


def read_obs(file: File, _: Request) -> list[pd.DataFrame]:
    """Without the matrix, unless the file is too old to say what its parts are."""
    with _opened(file.binary()) as (anndata, parts):
        if parts["obs"].attrs.get("encoding-type") == "dataframe":
            parts["obs"].visititems(_check_size)
            return [anndata.io.read_elem(parts["obs"])]
    return [_anndata(file.binary()).obs]


def _anndata(stream: BinaryIO) -> Any:
    with _opened(stream) as (anndata, file):
        file.visititems(_check_size)
        stored = anndata.read_h5ad(stream)
        for matrix in (stored.X, *stored.layers.values(), stored.raw and stored.raw.X):
            if hasattr(matrix, "check_format"):  # SciPy trusts the indices, and may crash on them
                matrix.check_format()
        return stored


@contextmanager
def _opened(stream: BinaryIO) -> Iterator[tuple[Any, Any]]:
    anndata = import_extra("anndata", "h5ad")
    h5py = import_extra("h5py", "h5ad")
    # The two libraries raise nearly every kind. They warn of old layouts, and of repeated ids.
    damage = reporting_damage("the h5ad file is too new for anndata, or it", Exception)
    with damage, warnings.catch_warnings(action="ignore"), h5py.File(stream, "r") as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                "this HDF5 file is not h5ad. For Cell Ranger's output, give the folder that holds "
                "matrix.mtx."
            )
        yield anndata, file


def _check_size(name: str, item: Any) -> None:
    check_count(getattr(item, "size", 0) or 0, f"values in '{name}'", MAX_STORED)
