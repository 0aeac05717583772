"""Nearest neighbours among many points, and of new points among them."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.spatial import KDTree

from unshuffle._core.arrays import Floats, Ints
from unshuffle._runtime.parallel import in_blocks, parallel_map
from unshuffle.similarity import _scan
from unshuffle.similarity._cells import cut_into_cells, nearest_centres
from unshuffle.similarity._neighbours import Neighbours, nearest_neighbours

_MAX_TREE_DIMENSIONS = 4
_EXACT_WORK = 1e10  # points² × features; a tenth of a second
_CELL_SIZES = 128, 512  # between them a third of √n, so that pairs of cells stay few
_COMPARED = 4096  # points, for each query
_SHORTLIST = 8  # times the probes
_TREE_BLOCK = 8192
_LARGEST = 1e15  # in units of the usual spread; squares must fit into float32
_NEW = -1  # the id of every new point


class NeighbourIndex(ABC):
    """Holds the rows of X in the order `order`, which keeps neighbours close in memory.

    All row numbers, given and returned, count in that order. Each distance is up to 0.1% too long,
    by a factor that is fixed for the pair, so that ties fall the same way in any units.
    """

    order: Ints
    n_jobs: int | None

    @abstractmethod
    def neighbours(self, count: int) -> Neighbours:
        """The nearest other points to each point."""

    @abstractmethod
    def query(self, X: Floats, count: int) -> Neighbours:
        """The nearest points to each row of X. No row's answer depends on the others."""


def neighbour_index(X: Floats, seed: int = 0, n_jobs: int | None = None) -> NeighbourIndex:
    """Exact in few dimensions and for few points; otherwise a fixed effort for each point."""
    if X.shape[1] <= _MAX_TREE_DIMENSIONS:
        return _Tree(X, n_jobs)
    return _InvertedFile(X, seed, n_jobs)


class _Tree(NeighbourIndex):
    def __init__(self, X: Floats, n_jobs: int | None) -> None:
        self._tree = KDTree(X, 16, compact_nodes=False, balanced_tree=False, copy_data=True)
        self.order = self._tree.indices
        self.n_jobs = n_jobs
        self._place = np.empty(len(X), np.int32)
        self._place[self.order] = np.arange(len(X))

    def neighbours(self, count: int) -> Neighbours:
        indices, distances = self._search(self._tree.data[self.order], self.order, count + 1)
        return Neighbours(indices[:, 1:].copy(), distances[:, 1:].copy())

    def query(self, X: Floats, count: int) -> Neighbours:
        return self._search(X, np.full(len(X), _NEW), count)

    def _search(self, X: Floats, ids: Ints, count: int) -> Neighbours:
        def search(rows: slice) -> tuple[Ints, Floats]:
            near, lengths = self._sorted(X[rows], ids[rows], count + 1)
            tied = np.flatnonzero(lengths[:, -1] < lengths[:, -2:][:, 0] * (1 + 2 * _scan.JITTER))
            near = near[:, :count]
            lengths = lengths[:, :count]
            more_near, more_lengths = self._sorted(X[rows][tied], ids[rows][tied], 4 * count)
            near[tied] = more_near[:, :count]
            lengths[tied] = more_lengths[:, :count]
            return self._place[near], lengths

        parts = in_blocks(search, len(X), _TREE_BLOCK, self.n_jobs)
        indices, distances = zip(*parts, strict=True)
        return Neighbours(np.vstack(indices), np.vstack(distances))

    def _sorted(self, X: Floats, ids: Ints, count: int) -> tuple[Ints, Floats]:
        count = min(count, self._tree.n)
        lengths, near = self._tree.query(X, count)
        lengths = lengths.reshape(len(X), count)
        near = near.reshape(len(X), count)
        _scan.break_ties(ids, near, lengths)
        return near, lengths


class _InvertedFile(NeighbourIndex):
    """An inverted-file index. A point chooses the cells to search among those near its own."""

    def __init__(self, X: Floats, seed: int, n_jobs: int | None) -> None:
        sample = X[:: 1 + len(X) // 200]
        self._origin = np.sort(sample, axis=0)[len(sample) // 2]
        spreads = np.abs(sample - self._origin).max(axis=1)
        self._unit = float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0
        self.n_jobs = n_jobs
        self._exact = len(X) * X.size <= _EXACT_WORK
        points = self._to_float32(X)
        self._points = points
        size = int(np.clip(np.sqrt(len(X)) / 3, *_CELL_SIZES))
        self._probes = _COMPARED // size
        cells = cut_into_cells(points, size, seed, n_jobs)
        self.order = np.concatenate(cells)
        starts = np.cumsum([0, *map(len, cells)])
        self._panels, self._centres = _scan.as_panels(points, starts, self.order, n_jobs)
        self._shortlists = np.arange(len(cells))[:, None]
        others = min(_SHORTLIST * self._probes, len(cells) - 1)
        if others:
            count = len(cells) - 1 if self._exact else others
            near = nearest_neighbours(self._centres.astype(float), count, n_jobs).indices
            self._shortlists = np.hstack([self._shortlists, near])

    def neighbours(self, count: int) -> Neighbours:
        return self._search(self._points, self.order, self.order, self._panels.starts, count)

    def query(self, X: Floats, count: int) -> Neighbours:
        points = self._to_float32(X)
        centres = self._centres.astype(float)
        blocks = np.array_split(points, 1 + len(points) // 128)
        homes = np.concatenate([nearest_centres(block, centres) for block in blocks])
        order = homes.argsort(kind="stable")
        starts = np.searchsorted(homes[order], np.arange(len(centres) + 1))
        found = self._search(points, order, np.full(len(X), _NEW), starts, count)
        places = order.argsort()
        return Neighbours(found.indices[places], found.distances[places])

    def _to_float32(self, X: Floats) -> Floats:
        points = np.empty(X.shape, np.float32)

        def reduce(rows: slice) -> None:
            block = X[rows] - self._origin
            block /= self._unit
            points[rows] = block.clip(-_LARGEST, _LARGEST, out=block)

        in_blocks(reduce, len(X), 1 + 2**17 // X.shape[1], self.n_jobs)
        return points

    def _search(
        self, points: Floats, order: Ints, ids: Ints, starts: Ints, count: int
    ) -> Neighbours:
        """In that `order`, the points from `starts[cell]` on lie in that cell."""
        indices = np.zeros((len(points), count), np.int32)
        distances = np.empty((len(points), count))
        sizes = np.diff(self._panels.starts)

        def search(homes: Ints) -> None:
            for home in homes:
                rows = slice(starts[home], starts[home + 1])
                cells = self._shortlists[home]
                queries = points.take(order[rows], axis=0)
                if sizes[cells].sum() <= 8 * count:
                    cells = np.arange(len(sizes))
                # Enough cells that even the smallest hold `count` others.
                probed = max(self._probes, int(np.sum(np.sort(sizes[cells]).cumsum() <= count)) + 1)
                if self._exact or len(cells) <= probed:
                    probes = np.ones((len(cells), len(queries)), bool)
                else:
                    centres = self._centres[cells] - self._centres[home]
                    scores = centres @ (self._centres[home] - queries).T
                    scores += 0.5 * np.einsum("ij,ij->i", centres, centres)[:, None]
                    probes = _scan.nearest_cells(scores, probed)
                found = _scan.Found(
                    indices[rows], np.full((len(queries), count), np.inf, np.float32)
                )
                _scan.scan(queries, ids[rows], cells, probes, self._panels, found)
                distances[rows] = np.sqrt(found.squares, dtype=float) * self._unit

        homes = np.flatnonzero(np.diff(starts))
        list(parallel_map(search, np.array_split(homes, 1 + len(homes) // 4), self.n_jobs))
        return Neighbours(indices, distances)
