"""Cutting points into small k-means cells, in time n log n."""

from collections import deque

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import in_blocks, parallel_map

_MAX_BRANCHES = 32
_SAMPLED_PER_BRANCH = 64
_LLOYD_STEPS = 5
_BLOCK = 4096


def cut_into_cells(points: Floats, size: int, seed: int, n_jobs: int | None) -> list[Ints]:
    """The rows of each cell, about `size` of them. Cells that lie together follow each other."""

    def branches(rows: Ints) -> list[Ints]:
        return _branches(points, rows, size, seed, n_jobs if len(rows) == len(points) else 1)

    cells: list[Ints] = [np.arange(len(points))]
    while max(map(len, cells)) > 2 * size:
        large = [cell for cell in cells if len(cell) > 2 * size]
        worth_threads = np.mean([len(cell) for cell in large]) > _BLOCK
        parts = deque(parallel_map(branches, large, n_jobs if worth_threads else 1))
        finer = []
        for cell in cells:
            finer += parts.popleft() if len(cell) > 2 * size else [cell]
        cells = finer
    return cells


def _branches(points: Floats, rows: Ints, size: int, seed: int, n_jobs: int | None) -> list[Ints]:
    levels = np.ceil(np.log(len(rows) / size) / np.log(_MAX_BRANCHES))
    count = round((len(rows) / size) ** (1 / levels))
    drawn = min(len(rows), count * _SAMPLED_PER_BRANCH)
    sample = points[stream(seed, int(rows[0]), len(rows)).choice(rows, drawn, replace=False)]
    origin = sample[0].copy()  # products lose the detail of points far from the origin
    sample -= origin
    centres = sample[:count]
    for _ in range(_LLOYD_STEPS):
        members = (nearest_centres(sample, centres) == np.arange(count)[:, None]).astype(np.float32)
        centres = members @ sample / np.maximum(members.sum(axis=1, keepdims=True), 1)

    def assign(block: slice) -> Ints:
        return nearest_centres(points.take(rows[block], axis=0) - origin, centres).astype(np.int8)

    labels = np.concatenate(in_blocks(assign, len(rows), _BLOCK, n_jobs))
    sizes = np.bincount(labels)
    if sizes.max() > 0.99 * len(rows):  # too alike for float32
        return np.array_split(rows, count)
    ordered = rows[labels.argsort(kind="stable")]
    return np.split(ordered, np.cumsum(sizes[sizes > 0])[:-1])


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    scores = points @ centres.T
    scores -= 0.5 * np.einsum("ij,ij->i", centres, centres)
    return scores.argmax(axis=1)
