"""Opening an HDF5 file, and reading its arrays within the limits. It can declare any size."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_FILE_BYTES, MAX_LARGE_SAMPLES, MAX_STORED
from unshuffle.io._formats.sparse import check_sparse, counts_as_floats, from_columns
from unshuffle.io._reader import File
from unshuffle.io._stream import check_count, reporting_damage


@contextmanager
def root(file: File) -> Iterator[Any]:
    h5py = import_extra("h5py", "h5ad" if ".h5ad" in file.path.suffixes else "hdf5")
    stream = file.binary()
    # The libraries raise nearly every kind. They warn of old layouts, and of repeated ids.
    damage = reporting_damage("the HDF5 file", Exception)
    with damage, warnings.catch_warnings(action="ignore"), h5py.File(stream, "r") as group:
        yield group


def check_sizes(part: Any, most: int = MAX_STORED) -> None:
    """Of an array, or of all those in a group."""
    if hasattr(part, "visititems"):
        arrays = []
        part.visititems(lambda _, inner: arrays.append(inner))
    else:
        arrays = [part]
    for array in arrays:
        check_count(int(getattr(array, "size", 0) or 0), f"values in '{array.name[1:]}'", most)
        if hasattr(array, "dtype") and array.dtype.kind in "SV":  # whose items have any width
            check_count(array.nbytes, f"bytes in '{array.name[1:]}'", MAX_FILE_BYTES)


def texts(array: Any) -> list[str]:
    """A list of ids or labels."""
    check_sizes(array, MAX_LARGE_SAMPLES)
    items = array[()].tolist()
    return [item.decode() if isinstance(item, bytes) else str(item) for item in items]


def sparse_columns(group: Any, shape: tuple[int, int]) -> Any:
    """The matrix of a group with `data`, `indices` and `indptr`, which has samples in columns."""
    values, rows, starts = group["data"], group["indices"], group["indptr"]
    check_sparse(shape, max(values.size, rows.size))
    if starts.shape != (shape[1] + 1,) or ("shape" in group and tuple(group["shape"][:3]) != shape):
        raise InputError("the file is damaged: its matrix and its lists of ids differ in size.")
    return from_columns(counts_as_floats(values[()], shape[1]), rows[()], starts[()], shape)
