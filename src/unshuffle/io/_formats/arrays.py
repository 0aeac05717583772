"""NumPy's files: one array in .npy, or several in .npz, where SciPy also saves a sparse matrix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from tokenize import TokenError
from typing import IO, Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_LARGE_SAMPLES, MAX_STORED
from unshuffle._core.wording import listed
from unshuffle.data.frames import labelled_frame
from unshuffle.io._formats.image_sets import of_images
from unshuffle.io._stream import check_size
from unshuffle.io._table import Request, Table

SIGNATURE = b"\x93NUMPY"
_ZIP = re.compile(rb"(?s)PK\x03\x04.{22}(..)..(.*)")  # the length of the first name, and the rest


def is_npz(stream: BinaryIO) -> bool:
    first = _ZIP.match(stream.read(300))
    stream.seek(0)
    return first is not None and first[2][: int.from_bytes(first[1], "little")].endswith(b".npy")


def read_npy(stream: IO[bytes], request: Request) -> Table:
    with _reporting_damage():
        _check_array(*_header(stream))
        stream.seek(0)
        values = npy.read_array(stream, allow_pickle=False).astype(float, copy=False)
    if values.ndim > 2:
        axis = "last" if request.samples_in == "columns" else "first"
        values = np.moveaxis(values, -1 if axis == "last" else 0, 0)
        table = of_images(values, _numbers(len(values)), f"along the array's {axis} axis", [])
    else:
        numbers = pd.DataFrame(values, *map(_numbers, values.shape), copy=False)
        table = Table.oriented(numbers, request.side("rows", "as in every NumPy array"), [])
    return replace(table, names_samples=False)


def read_npz(stream: BinaryIO, request: Request) -> Table:
    with _reporting_damage(), ZipFile(stream) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
        parts = [part for part in archive.namelist() if part.endswith(".npy")]
        shapes = {part.removesuffix(".npy"): _header(archive.open(part))[0] for part in parts}
        if shapes.keys() >= {"format", "shape", "data"} and request.layer is None:
            if (stored := max(map(prod, shapes.values()))) > MAX_STORED:
                raise InputError(f"{stored:,} values is over the limit of {MAX_STORED:,}.")
            return _read_sparse(stream, request)
        name = _chosen(shapes, request.layer)
        table = read_npy(archive.open(f"{name}.npy"), request)
    if others := [f"'{other}'" for other in shapes if other != name]:
        note = f"Used the array '{name}', and not {listed(others)}."
        return replace(table, notes=[*table.notes, note])
    return table


def _chosen(shapes: dict[str, tuple[int, ...]], wanted: str | None) -> str:
    matrices = [name for name, shape in shapes.items() if sum(side > 1 for side in shape) > 1]
    if wanted is not None and wanted not in shapes:
        raise InputError(f"there is no array '{wanted}', only {listed(list(shapes), 20)}.")
    if wanted is None and len(matrices) > 1:
        raise InputError(
            f"it holds several matrices: {listed(matrices, 20)}. --layer picks one (layer= in "
            "Python)."
        )
    return wanted or [*matrices, *shapes][0]


def _read_sparse(stream: BinaryIO, request: Request) -> Table:
    from scipy.sparse import load_npz  # slow to import

    stream.seek(0)
    matrix = load_npz(stream)
    if max(matrix.shape) > MAX_LARGE_SAMPLES:
        raise InputError(
            f"a side of {max(matrix.shape):,} is over the limit of {MAX_LARGE_SAMPLES:,}."
        )
    if hasattr(matrix, "check_format"):  # SciPy trusts the indices, and may crash on them
        matrix.check_format()
    side, reason = request.side("rows", "as in every SciPy matrix")
    matrix = matrix if side == "rows" else matrix.T
    data = labelled_frame(matrix, *map(_numbers, matrix.shape))
    table = Table.checked(data, f"in {side} ({reason})", [])
    return replace(table, names_samples=False, rows_are="samples" if side == "rows" else "features")


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, SyntaxError, TokenError, BadZipFile, KeyError, RuntimeError):
        raise InputError("the NumPy file is damaged or cut short.") from None


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], Any]:
    first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(stream)
    return shape, dtype


def _check_array(shape: tuple[int, ...], dtype: Any) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"the array holds {dtype.name}, not real numbers.")
    sides = " × ".join(f"{side:,}" for side in shape) or "a single number"
    if prod(shape) > MAX_CELLS:
        raise InputError(f"{sides} values are over the limit of {MAX_CELLS:,}.")
    images = (len(shape) == 3 and shape[2] > 4) or (len(shape) == 4 and shape[3] <= 4)
    if not prod(shape) or not (len(shape) == 2 or images):
        raise InputError(
            f"the array is {sides}. It must be samples × features, or images × height × width, "
            "with any channels last."
        )


def _numbers(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]
