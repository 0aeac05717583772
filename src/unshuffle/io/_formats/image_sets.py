"""Many images of one size, each a sample: a folder of them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.paths import name_text
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.parallel import parallel_map
from unshuffle.io._table import Request, Table

_ENDINGS = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm"}
_MOST_PIXELS = 64 * 64
_MOST_FILES = MAX_CELLS // _MOST_PIXELS
_SAME_SHAPE = 0.03  # the most that the ratios of height to width differ by


def images_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images at any depth and the other files; none if they only accompany tables."""
    files = list(islice(data_files(folder), 2 * _MOST_FILES + 1))
    images = [path for path in files if path.suffix.lower() in _ENDINGS]
    others = [path for path in files if path.suffix.lower() not in _ENDINGS]
    stems = {path.with_suffix("") for path in images}
    tables = Counter(
        p.suffix for p in others if p.parent == folder and p.with_suffix("") not in stems
    )
    beside_tables = max(tables.values(), default=0) > (2 if len(images) > 5 else 1)
    return ([], []) if beside_tables else (sorted(images), sorted(others))


def read_images(folder: Path, paths: list[Path], others: list[Path], request: Request) -> Table:
    from unshuffle.io._formats.image import image_size, shrunk_image  # Pillow is slow to import

    if len(paths) > _MOST_FILES:
        raise InputError(f"there are over {_MOST_FILES:,} images, the limit.")
    ids = [name_text(path.relative_to(folder).as_posix()) for path in paths]
    sizes = [image_size(path, name) for path, name in zip(paths, ids, strict=True)]
    size, notes = _common_size(sizes, ids)
    wanted = _shape_of(request.features)
    if wanted and _alike(size, wanted):
        size, notes = (wanted[0], wanted[1]), []
    elif wanted:
        raise InputError(f"the model's images are {wanted[1]} × {wanted[0]}, of other proportions.")
    pictures = list(
        parallel_map(
            lambda at: shrunk_image(paths[at], ids[at], size), range(len(ids)), request.n_jobs
        )
    )
    channels = max(picture.shape[2] for picture in pictures)
    if wanted and (channels := (*wanted, 1)[2]) == 1:
        pictures = [picture.mean(axis=2, keepdims=True) for picture in pictures]
    if len(ids) * prod(size) * channels > MAX_CELLS:
        raise InputError(f"{len(ids):,} colour images are over the limit of {MAX_CELLS:,} values.")
    values = np.array([np.broadcast_to(picture, (*size, channels)) for picture in pictures], float)
    if others:
        notes.append(
            f"Files that are no images were left out: {listed([p.name for p in others], 3)}."
        )
    folders = pd.DataFrame({"folder": [name.rpartition("/")[0] or None for name in ids]})
    several = 1 < folders["folder"].nunique() < len(ids)
    return of_images(values, ids, "the folder's images", notes, folders if several else None)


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
    notes = [f"The images were reduced from {width} × {height} pixels."] * (factor < 1)
    notes += [f"Resized {counted(len(ids) - count, 'image')} to match the rest."] * (
        count < len(ids)
    )
    return size, notes


def of_images(
    values: Any, ids: list[str], where: str, notes: list[str], about: pd.DataFrame | None = None
) -> Table:
    shape = values.shape[1:3] if values.shape[3:] == (1,) else values.shape[1:]
    # The size is part of each name, so that pixels are never matched across sizes.
    pixels = [f"{'x'.join(map(str, shape))}:{place}" for place in range(prod(shape))]
    data = pd.DataFrame(values.reshape(len(values), -1), ids, pixels, copy=False)
    table = Table.checked(data, where, notes, annotations=about)
    first = (
        f"Samples are {where}: {counted(len(ids), 'image')} ({listed(ids, 2)}) of {shape[1]} × "
        f"{shape[0]} pixels{', in colour' * (len(shape) == 3)}."
    )
    return replace(table, notes=[first, *table.notes[1:]], image_shape=shape, rows_are="samples")


def _shape_of(pixels: Collection[str]) -> list[int]:
    """That of a model's images, which the names of its features carry; else nothing."""
    sized = re.fullmatch(r"(\d+(?:x\d+)+):\d+", min(pixels, default=""))
    return [int(side) for side in sized[1].split("x")] if sized else []
