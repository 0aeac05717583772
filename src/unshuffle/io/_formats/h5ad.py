"""AnnData files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_STORED
from unshuffle.data.frames import from_anndata, labelled_frame
from unshuffle.io._table import Request, Table

SIGNATURE = b"\x89HDF"


def read_h5ad(stream: BinaryIO, request: Request) -> Table:
    if request.samples_in == "columns":
        raise InputError("an h5ad file always has its samples in rows.")
    stored = _anndata(stream)
    matrix, samples, features, note, descriptions = from_anndata(stored, request.layer)
    data = labelled_frame(matrix, samples, features)
    table = Table.checked(data, "in rows (as in every h5ad file)", [note], descriptions, stored.obs)
    return replace(table, rows_are="samples")


def read_obs(stream: BinaryIO) -> pd.DataFrame:
    """Without the matrix, unless the file is too old to say what its parts are."""
    with _opened(stream) as (anndata, file):
        if file["obs"].attrs.get("encoding-type") == "dataframe":
            file["obs"].visititems(_check_size)
            return anndata.io.read_elem(file["obs"])
    return _anndata(stream).obs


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
    anndata, h5py = (import_extra(name, "h5ad") for name in ("anndata", "h5py"))
    try:
        # The warnings are about old layouts, and ids that we check ourselves.
        with warnings.catch_warnings(action="ignore"), h5py.File(stream, "r") as file:
            if "obs" not in file or "var" not in file:
                raise InputError(
                    "this HDF5 file is not h5ad. For Cell Ranger's output, give the folder that "
                    "holds matrix.mtx."
                )
            yield anndata, file
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the two libraries raise nearly every kind
        raise InputError(f"the h5ad file is damaged, or too new for anndata ({error}).") from None


def _check_size(name: str, item: Any) -> None:
    if (size := getattr(item, "size", 0) or 0) > MAX_STORED:
        raise InputError(f"'{name}' holds {size:,} values, over the limit of {MAX_STORED:,}.")
