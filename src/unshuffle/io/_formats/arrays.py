"""NumPy's files: one array in .npy, or several in .npz, where SciPy also saves a sparse matrix."""

import re
from collections.abc import Sequence
from functools import reduce
from math import prod
from tokenize import TokenError
from typing import IO, Any, BinaryIO, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_STORED
from unshuffle._core.wording import folded
from unshuffle.data.column_names import FEATURE_WORDS
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats.image_sets import of_images
from unshuffle.io._formats.layers import chosen, notes_on_choice
from unshuffle.io._formats.sparse import check_sparse, verified
from unshuffle.io._reader import File, Request, noted, oriented
from unshuffle.io._stream import check_count, check_size, reporting_damage

_DAMAGE = ValueError, SyntaxError, TokenError, BadZipFile, KeyError, RuntimeError
_OF_FEATURES = re.compile(FEATURE_WORDS)  # whose ids may repeat
_OF_IDS = re.compile(r"(?!class|target|label|group|type).*(?:names?|ids?)")


class _Axis(NamedTuple):
    array: str = ""  # that holds its ids
    ids: list[str] | None = None


_UNNAMED = _Axis(), _Axis()


def read_npy(file: File, request: Request) -> Dataset:
    with reporting_damage("the NumPy file", *_DAMAGE):
        return _read_array(file.binary(), request)


def read_npz(file: File, request: Request) -> Dataset:
    with reporting_damage("the NumPy file", *_DAMAGE), ZipFile(stream := file.binary()) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
        parts = [part for part in archive.namelist() if part.endswith(".npy")]
        shapes = {part.removesuffix(".npy"): _header(archive.open(part))[0] for part in parts}
        if shapes.keys() >= {"format", "shape", "data"} and request.layer is None:
            check_count(max(map(prod, shapes.values())), "values", MAX_STORED)
            return _read_sparse(stream, request)
        name = chosen_array(shapes, request.layer)
        axes = _named_axes(archive, shapes, shapes[name])
        dataset = _read_array(archive.open(f"{name}.npy"), request, axes)
    unused = [other for other in shapes if other not in {axis.array for axis in axes}]
    notes = [f"Took ids from the array '{axis.array}'." for axis in axes if axis.ids]
    return reduce(noted, notes_on_choice(name, unused, "array") + notes, dataset)


def _named_axes(
    archive: ZipFile, shapes: dict[str, tuple[int, ...]], matrix: tuple[int, ...]
) -> Sequence[_Axis]:
    """Each takes the first vector of strings that is named for ids and fits no other axis."""
    axes = list(_UNNAMED)
    if len(matrix) != 2 or matrix[0] == matrix[1]:
        return axes
    for name, shape in reversed(shapes.items()):
        fits = len(shape) == 1 and shape[0] in matrix and _OF_IDS.fullmatch(folded(name))
        if fits and _header(archive.open(f"{name}.npy"))[1].kind in "US":
            cells = npy.read_array(archive.open(f"{name}.npy"), allow_pickle=False).tolist()
            ids = [c.decode(errors="replace") if isinstance(c, bytes) else c for c in cells]
            if all(ids) and (len(set(ids)) == len(ids) or _OF_FEATURES.match(folded(name))):
                axes[matrix.index(shape[0])] = _Axis(name, ids)
    return axes


def chosen_array(shapes: dict[str, tuple[int, ...]], wanted: str | None) -> str:
    """The one that is `wanted`, or else the only one that is more than a vector."""
    matrices = [name for name, shape in shapes.items() if sum(side > 1 for side in shape) > 1]
    return chosen(list(shapes), matrices or list(shapes)[:1], wanted, "array")


def _read_array(stream: IO[bytes], request: Request, axes: Sequence[_Axis] = _UNNAMED) -> Dataset:
    _check_array(*_header(stream))
    stream.seek(0)
    values = npy.read_array(stream, allow_pickle=False).astype(float, copy=False)
    if values.ndim == 2:
        rows, columns = axes
        side = request.side("rows", "as in every NumPy array")
        if "sample" in folded(columns.array):
            side = request.side("columns", f"'{columns.array}' names them")
        return oriented(values, rows.ids, columns.ids, side)
    if request.samples_in == "columns":
        return of_images(np.moveaxis(values, -1, 0), None, "along the array's last axis")
    return of_images(values, None, "along the array's first axis")


def _read_sparse(stream: BinaryIO, request: Request) -> Dataset:
    from scipy.sparse import load_npz  # slow to import

    stream.seek(0)
    matrix = load_npz(stream)
    check_sparse(matrix.shape, matrix.nnz)
    return oriented(verified(matrix), None, None, request.side("rows", "as in every SciPy matrix"))


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], Any]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _check_array(shape: tuple[int, ...], dtype: Any) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"the array holds {dtype.name}, not real numbers.")
    sides = " × ".join(f"{side:,}" for side in shape) or "a single number"
    check_count(prod(shape), "values", MAX_CELLS)
    images = (len(shape) == 3 and shape[2] > 4) or (len(shape) == 4 and shape[3] <= 4)
    if not prod(shape) or not (len(shape) == 2 or images):
        raise InputError(
            f"the array is {sides}. It must be samples × features, or images × height × width, "
            "with any channels last."
        )
