"""Many images of one size, each a sample: a folder of them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files, in_order
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.paths import name_text
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.parallel import parallel_map
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids, numbered
from unshuffle.io._formats.sample_paths import has_files_of_counts
from unshuffle.io._reader import File, Request, checked
from unshuffle.io._stream import check_cells

_ENDINGS = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm"}
_MOST_PIXELS = 64 * 64
_MOST_FILES = MAX_CELLS // _MOST_PIXELS
_SAME_SHAPE = 0.03  # the most that the ratios of height to width differ by
_TOP_OF_14_BITS = 64  # on the scale of a byte


def _images_and_others(folder: Path) -> tuple[list[Path], list[Path]]:
    files = list(islice(data_files(folder), 2 * _MOST_FILES + 1))
    images = [path for path in files if path.suffix.lower() in _ENDINGS]
    others = [path for path in files if path.suffix.lower() not in _ENDINGS]
    return in_order(images), in_order(others)


def is_image_folder(file: File, _: Request) -> bool:
    """Whether there are images at any depth, and they do not just accompany tables."""
    images, others = _images_and_others(file.path) if file.path.is_dir() else ([], [])
    if has_files_of_counts(others):  # the images are a pipeline's plots
        return False
    stems = {path.with_suffix("") for path in images}
    at_top = [path for path in others if path.parent == file.path]
    tables = Counter(path.suffix for path in at_top if path.with_suffix("") not in stems)
    return bool(images) and max(tables.values(), default=0) <= (2 if len(images) > 5 else 1)


def read_images(file: File, request: Request) -> Dataset:
    from unshuffle.io._formats.image import image_header, shrunk_image  # slow to import

    paths, others = _images_and_others(file.path)
    if len(paths) > _MOST_FILES:
        raise InputError(f"there are over {_MOST_FILES:,} images, the limit.")
    ids = [name_text(path.relative_to(file.path).as_posix()) for path in paths]
    headers = [image_header(path, name) for path, name in zip(paths, ids, strict=True)]
    depths = [header.bits for header in headers]
    depths_differ = len(set(depths)) > 1
    if depths_differ and max(depths) > 16:
        raise _unequal_depths(depths, ids)
    size, notes = _common_size([header.size for header in headers], ids)
    if wanted := _shape_of(request.features):
        if not _alike(size, wanted):
            sides = f"{wanted[1]} × {wanted[0]}"
            raise InputError(f"the model's images are {sides}, of other proportions.")
        size = wanted[0], wanted[1]
        notes.clear()

    def shrunk(place: int) -> Any:
        return shrunk_image(paths[place], ids[place], size, as_bytes=depths_differ)

    pictures = list(parallel_map(shrunk, range(len(ids)), request.n_jobs))
    if depths_differ:
        notes.append(_note_on_depths(pictures, depths, ids))
    channels = (*wanted, 1)[2] if wanted else max(picture.shape[2] for picture in pictures)
    if wanted and channels == 1:
        pictures = [picture.mean(axis=2, keepdims=True) for picture in pictures]
    check_cells(len(ids), prod(size) * channels)
    values = np.array([np.broadcast_to(picture, (*size, channels)) for picture in pictures], float)
    if left_out := [path.name for path in others]:
        notes.append(f"Files that are no images were left out: {listed(left_out, 3)}.")
    folders = pd.DataFrame({"folder": [name.rpartition("/")[0] or None for name in ids]})
    about = (folders,) if 1 < folders["folder"].nunique() < len(ids) else ()
    return of_images(values, ids, "the folder's images", notes=tuple(notes), annotations=about)


def _note_on_depths(pictures: list[Any], depths: list[int], ids: list[str]) -> str:
    """Cameras save 10 to 14 bits in 16-bit files, and then nothing says which value is white."""
    deep = [place for place, bits in enumerate(depths) if bits == 16]
    if max(pictures[place].max() for place in deep) <= _TOP_OF_14_BITS:
        raise _unequal_depths(depths, ids)
    return (
        f"Reduced {counted(len(deep), 'image')} from 16 bits to 8, to match the rest: "
        f"{listed([ids[place] for place in deep], 3)}."
    )


def _unequal_depths(depths: list[int], ids: list[str]) -> InputError:
    deep = ids[depths.index(max(depths))]
    return InputError(
        f"{deep} has {max(depths)} bits a pixel and {ids[depths.index(min(depths))]} has "
        f"{min(depths)}, and it is not plain which value is white in the first. Save all images in "
        "one bit depth."
    )


def _alike(first: Sequence[int], second: Sequence[int]) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= _SAME_SHAPE


def _common_size(sizes: list[tuple[int, int]], ids: list[str]) -> tuple[tuple[int, int], list[str]]:
    (height, width), count = Counter(sizes).most_common(1)[0]
    for name, (other_height, other_width) in zip(ids, sizes, strict=True):
        if not _alike((height, width), (other_height, other_width)):
            raise InputError(
                f"the images must be of one shape, but {name} is {other_width} × {other_height} "
                f"pixels and {ids[sizes.index((height, width))]} is {width} × {height}."
            )
    factor = min(1, (_MOST_PIXELS / (height * width)) ** 0.5)
    size = max(1, int(height * factor)), max(1, int(width * factor))
    notes = [f"The images were reduced from {width} × {height} pixels."] if factor < 1 else []
    if count < len(ids):
        notes.append(f"Resized {counted(len(ids) - count, 'image')} to match the rest.")
    return size, notes


def of_images(values: Any, ids: list[str] | None, where: str, **fields: Any) -> Dataset:
    """Images along the first axis of `values`, with any further `fields` of a Dataset."""
    shape = values.shape[1:3] if values.shape[3:] == (1,) else values.shape[1:]
    samples = ids or numbered(len(values))
    # The size is part of each name, so that pixels are never matched across sizes.
    pixels = as_ids([f"{'x'.join(map(str, shape))}:{place}" for place in range(prod(shape))])
    flat = values.reshape(len(values), -1)
    dataset = Dataset(flat, as_ids(samples), pixels, image_shape=shape, **fields)
    size = f"{shape[1]} × {shape[0]} pixels{', in colour' if len(shape) == 3 else ''}"
    contents = f"{counted(len(samples), 'image')} ({listed(samples, 2)}) of {size}"
    return checked(dataset, where, contents, rows_are="samples", names_samples=ids is not None)


def _shape_of(pixels: Collection[str]) -> list[int]:
    """That of a model's images, which the names of its features carry; else nothing."""
    sized = re.fullmatch(r"(\d+(?:x\d+)+):\d+", min(pixels, default=""))
    return [int(side) for side in sized[1].split("x")] if sized else []
