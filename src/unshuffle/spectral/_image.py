"""Dividing an image into regions by normalised cuts."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.labels import indicators
from unshuffle._core.limits import MAX_PIXELS, MAX_SEGMENTS
from unshuffle._core.parameters import check_count
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._cuts import refine_partition
from unshuffle.spectral._embedding import Problem, solve, suggest_k
from unshuffle.spectral._graph import as_matrix
from unshuffle.spectral._rounding import round_by_directions
from unshuffle.spectral._superpixels import superpixels

_SUPERPIXELS = 3000
_MAX_SUGGESTED = 12
# Lengths are in sides of a superpixel, and colours in standard deviations of the image.
_RADIUS = 6
_CONTRAST = 0.3
_COMPACTNESS = 0.6
_FLOOR = 3e-4  # of the colour similarity, so that no tiny region is free to cut off
_ADJACENT = 1.6
_TINY_REGION = 4  # superpixels in a tiny region
_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)


def segment_image(image: ArrayLike, n_segments: int | None = None) -> Ints:
    """Divide an image into regions by normalised cuts.

    It cuts Shi and Malik's (2000) graph of colour and position, between some 3,000 superpixels.

    Parameters
    ----------
    image : array of shape (height, width) or (height, width, channels)
        Three channels are sRGB, and a fourth is ignored. Other values may be in any units.
    n_segments : int or None, default=None
        The number of regions. By default that, up to 12, which the eigenvalues suggest.

    Returns
    -------
    ndarray of int, of shape (height, width)
        The region of each pixel, numbered from 0 by falling area.
    """
    if n_segments is not None:
        check_count("n_segments", n_segments, 1, MAX_SEGMENTS)
    with one_blas_thread():
        colours = _colours(np.asarray(image))
        side = max(np.sqrt(colours[..., 0].size / _SUPERPIXELS), 1)
        superpixel_of, regions = superpixels(colours, side, _COMPACTNESS)
        if (n_segments or 1) > len(regions):
            raise InputError(f"The image has too few pixels for {n_segments} segments.")
        if n_segments is None and not colours.any():
            return np.zeros(superpixel_of.shape, np.int32)
        count = n_segments or min(_MAX_SUGGESTED + 1, len(regions))
        graph, adjacent = _graph(regions, side)
        embedding = solve(Problem.from_graph(graph, "normalised"), count, "exact", 0, 1)
        labels = round_by_directions(embedding.first(n_segments or suggest_k(embedding.values)))
        labels = refine_partition(graph, labels, embedding.masses, np.zeros(len(labels)), 50)[0]
    labels = _merge_tiny_regions(adjacent, labels)
    numbers = np.argsort(-np.bincount(labels, regions[:, 0]), kind="stable").argsort()
    return numbers.astype(np.int32)[labels][superpixel_of]


def _colours(image: Floats) -> Floats:
    """Lab for a colour image; centred, with a spread of 1 over all channels."""
    if image.ndim not in (2, 3) or not image.size or image.dtype.kind not in "buif":
        raise InputError("An image is an array of numbers: height × width, or × channels too.")
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise InputError(f"The image has over {MAX_PIXELS:,} pixels, the limit.")
    image = np.atleast_3d(image)
    image = image[..., :3] if image.shape[2] == 4 else image
    low, high = float(image.min()), float(image.max())
    if not np.isfinite(high - low):
        raise InputError("The image has missing or infinite values.")
    colours = np.empty(image.shape, np.float32)
    for row, pixels in enumerate(image):
        colours[row] = (pixels.astype(float) - low) / (high - low or 1)
        if image.shape[2] == 3:
            colours[row] = _lab(colours[row])
    colours -= colours[0, 0].copy()
    colours /= np.sqrt(colours[::3, ::3].var(axis=(0, 1), dtype=float).sum()) or 1
    return ndimage.gaussian_filter(colours, (0.6, 0.6, 0), output=colours)


def _lab(rgb: Floats) -> Floats:
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ (_XYZ.T / _XYZ.sum(axis=1))
    return np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116) @ _LAB.T


def _graph(regions: Floats, side: float) -> tuple[Sparse, Sparse]:
    """The graph of the superpixels within the radius, and that of the adjacent ones."""
    areas = regions[:, 0] / side**2
    positions = regions[:, 1:3] / side
    colours = regions[:, 3:]
    heads, tails = KDTree(positions).query_pairs(_RADIUS + 0.01, output_type="ndarray").T
    squared_distances = np.sum((positions[heads] - positions[tails]) ** 2, axis=1)
    contrasts = np.sum((colours[heads] - colours[tails]) ** 2, axis=1)
    adjacent = squared_distances < _ADJACENT**2
    noise = np.median(contrasts[adjacent]) if adjacent.any() else 0
    similarity = np.exp(-contrasts / (_CONTRAST**2 + noise)) + _FLOOR
    weights = (
        similarity * np.exp(-squared_distances / (0.8 * _RADIUS) ** 2) * areas[heads] * areas[tails]
    )
    edges = heads.astype(np.int32), tails.astype(np.int32), weights
    return as_matrix(len(regions), edges), as_matrix(len(regions), [e[adjacent] for e in edges])


def _merge_tiny_regions(adjacent: Sparse, labels: Ints) -> Ints:
    """Merge each tiny region into the most similar adjacent segment, unless that empties one."""
    pairs = adjacent.tocoo()
    same = labels[pairs.row] == labels[pairs.col]
    inner = sparse.coo_array((pairs.data[same], (pairs.row[same], pairs.col[same])), pairs.shape)
    components = connected_components(inner)[1]
    large = np.bincount(components)[components] > _TINY_REGION
    segments = indicators(np.where(large, labels, -1), labels.max() + 1)
    ties = (indicators(components).T @ adjacent @ segments).toarray()
    moves = ~large & np.isin(labels, labels[large]) & ties.any(axis=1)[components]
    return np.where(moves, ties.argmax(axis=1)[components], labels)
