"""Small regions of similar colour, by k-means in a window (SLIC; Achanta et al. 2012)."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_STEPS = 6


def superpixels(colours: Floats, side: float, compactness: float) -> tuple[Ints, Floats]:
    """Each pixel's superpixel; and each superpixel's area, row, column and colour.

    A step of one `side` counts as much as a difference of `compactness` in colour.
    """
    shape = np.array(colours.shape[:2])
    counts = np.clip(np.round(shape / side), 1, shape).astype(int)
    rows = _grid_cells(shape[0], counts[0])
    columns = _grid_cells(shape[1], counts[1])
    reach = float((shape / counts).max())
    labels = rows[:, None] * np.int32(counts[1]) + columns
    for step in range(_STEPS + 1):
        regions = np.zeros((counts.prod(), 3 + colours.shape[2]))
        _add_up(colours, labels, regions)
        regions[:, 1:] /= np.maximum(regions[:, :1], 1)
        if step < _STEPS and side > 1:
            best = np.full(labels.shape, np.inf, np.float32)
            _assign(colours, regions, reach, compactness / side, labels, best)
    used = regions[:, 0] > 0
    return (np.cumsum(used, dtype=np.int32) - 1)[labels], regions[used]


def _grid_cells(length: int, count: int) -> Ints:
    """The cell of each pixel along an axis that is cut into `count` equal cells."""
    return ((np.arange(length) + 0.5) * count / length).astype(np.int32)


@kernel
def _add_up(colours: Floats, labels: Ints, sums: Floats) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region = labels[row, column]
            sums[region, 0] += 1
            sums[region, 1] += row
            sums[region, 2] += column
            for channel in range(colours.shape[2]):
                sums[region, 3 + channel] += colours[row, column, channel]


@kernel
def _assign(
    colours: Floats, regions: Floats, reach: float, weight: float, labels: Ints, best: Floats
) -> None:
    height, width = labels.shape
    for region in range(len(regions)):
        area = regions[region, 0]
        down = regions[region, 1]
        across = regions[region, 2]
        if area == 0:
            continue
        for row in range(max(int(down - reach) + 1, 0), min(int(down + reach) + 1, height)):
            for column in range(
                max(int(across - reach) + 1, 0), min(int(across + reach) + 1, width)
            ):
                square = weight**2 * ((row - down) ** 2 + (column - across) ** 2)
                for channel in range(colours.shape[2]):
                    square += (colours[row, column, channel] - regions[region, 3 + channel]) ** 2
                if square < best[row, column]:
                    best[row, column] = square
                    labels[row, column] = region
