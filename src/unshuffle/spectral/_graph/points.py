"""Points as the vertices of a graph."""

from functools import cached_property

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._runtime.parallel import in_blocks
from unshuffle.similarity import Neighbours, neighbour_index
from unshuffle.spectral._graph.distinct import distinct_rows
from unshuffle.spectral._graph.edges import Edges, as_matrix, neighbour_edges
from unshuffle.spectral._graph.kernels import MIN_WEIGHT, all_pairs, pairs_within
from unshuffle.spectral._graph.spanning import spanning_tree

AFFINITIES = ("neighbours", "radius", "gaussian", "self-tuning")
_GLOBAL_WIDTH = 1.5  # of the global Gaussian, in squares of the median scale
_LOCAL_WEIGHT = 0.1  # the most that an edge weighs by its local scale alone
_NOT_MUTUAL = 0.1  # the share of its weight that an edge keeps if only one end chose it
_TREE_WEIGHT = 0.1  # likewise, for an edge of the spanning tree, mutual or not
_FLOOR = 3e-4  # about the least that such an edge weighs
_HEAVY_DUPLICATION = 3  # times the median number of copies: a heavily duplicated point
_SELF_TUNING_RANK = 7
_SAME = 1e-9  # of the local scale
_BLOCK = 2**15


class PointCloud:
    """The distinct rows of X, in an order of their own, with their neighbours.

    Attributes
    ----------
    distinct : ndarray of shape (size, n_features)
        The rows, sorted, in multiples of `unit` so that no square overflows.
    rank : ndarray of shape (size,)
        Each vertex's row there.
    vertex_of : ndarray of shape (n_samples,)
    """

    def __init__(self, X: Floats, n_neighbors: int, seed: int, n_jobs: int | None) -> None:
        firsts, inverse = distinct_rows(X)
        self.unit = 2.0 ** int(np.frexp(max(X.max(), -X.min()))[1] - 1)
        self.distinct = np.empty((len(firsts), X.shape[1]))

        def copy(rows: slice) -> None:
            np.divide(X[firsts[rows]], self.unit, self.distinct[rows], dtype=float)

        in_blocks(copy, len(firsts), 1 + 4 * _BLOCK // X.shape[1], n_jobs)
        self._index = neighbour_index(self.distinct, seed, n_jobs)
        self.size = len(firsts)
        self.rank = self._index.order
        places = np.empty(self.size, np.intp)
        places[self.rank] = np.arange(self.size)
        self.vertex_of = places[inverse]
        self._count = min(n_neighbors, self.size - 1)
        self._n_jobs = n_jobs

    def graph(self, affinity: str = "neighbours", bandwidth: float | None = None) -> Sparse:
        """Always connected. `bandwidth` is in the units of X."""
        if self.size == 1:
            return sparse.csr_array((1, 1))
        if affinity == "neighbours":
            return self._neighbour_graph
        if bandwidth:
            bandwidth = float(np.clip(bandwidth / self.unit, 1e-100, 1e100))
        return self._kernel_graph(affinity, bandwidth)

    def links(self, X: Floats) -> tuple[Sparse, Ints]:
        """The edges of new points to the vertices, and the vertex that each equals, or -1."""
        count = max(self._count, 1)
        indices, lengths = self._index.query(self.in_units(X), count)
        scales = self._scales[indices]
        local = lengths**2 / (np.maximum(lengths.mean(axis=1, keepdims=True), 1e-100) * scales)
        weights = np.maximum(self._weights(lengths, local), MIN_WEIGHT / (1 + local))
        starts = np.arange(len(X) + 1) * count
        links = sparse.csr_array((weights.ravel(), indices.ravel(), starts), (len(X), self.size))
        return links, np.where(lengths[:, 0] <= _SAME * scales[:, 0], indices[:, 0], -1)

    def in_units(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.divide(X, self.unit, dtype=float).clip(-1e50, 1e50)

    def median_distance(self, rank: int) -> float:
        """The median distance to the neighbour of that rank, in the units of X."""
        sample = self.distinct[:: 1 + self.size // 200]
        lengths = self._index.query(sample, min(max(rank, 1) + 1, self.size)).distances[:, -1]
        return max(float(np.median(lengths)), 1e-100) * self.unit

    def drop_caches(self) -> None:
        """Drop what only the fit needs."""
        _ = self._median_scale  # `links` needs it, so compute it while the neighbours are here
        for name in ("_near", "_tree_graph", "_neighbour_graph"):
            vars(self).pop(name, None)

    @cached_property
    def _near(self) -> Neighbours:
        return self._index.neighbours(self._count)

    @cached_property
    def _scales(self) -> Floats:
        if self.size == 1:
            return np.ones(1)
        scales = np.maximum(self._near.distances.mean(axis=1), 1e-100)
        # A heavily duplicated point is dense, however far the next distinct point is.
        return np.where(self._heavily_duplicated, np.minimum(scales, np.median(scales)), scales)

    @cached_property
    def _median_scale(self) -> float:
        return float(np.median(self._scales))

    def _weights(self, lengths: Floats, local: Floats) -> Floats:
        """The global bandwidth finds dips in density; the local one keeps sparse regions whole."""
        overall = lengths**2 / (_GLOBAL_WIDTH * self._median_scale**2)
        return np.exp(-np.minimum(overall, local - np.log(_LOCAL_WEIGHT)))

    def _locally_scaled(self, edges: Edges) -> Floats:
        return edges.lengths**2 / (self._scales[edges.heads] * self._scales[edges.tails])

    @cached_property
    def _neighbour_graph(self) -> Sparse:
        edges, mutual = neighbour_edges(self._near, self._n_jobs)
        chosen, bridges = spanning_tree(self.distinct, self.rank, edges)

        def weigh(rows: slice) -> None:
            block = edges.at(rows)
            on_tree = chosen[rows]
            local = self._locally_scaled(block)
            weights = np.maximum(self._weights(block.lengths, local), MIN_WEIGHT)
            weights *= np.where(mutual[rows], 1, _NOT_MUTUAL)
            weights[on_tree] = np.maximum(weights[on_tree], _tree_weight(local[on_tree]))
            block.lengths[:] = weights  # in place: fresh memory costs more than the arithmetic

        in_blocks(weigh, len(mutual), _BLOCK, self._n_jobs)
        bridges.lengths[:] = _tree_weight(self._locally_scaled(bridges))
        return self._with_copies(as_matrix(self.size, edges, bridges, n_jobs=self._n_jobs))

    def _kernel_graph(self, affinity: str, bandwidth: float | None) -> Sparse:
        farthest = np.maximum(self._near.distances[:, -1], 1e-100)
        points = self.distinct[self.rank]
        if affinity == "radius":
            graph = pairs_within(points, bandwidth or float(np.quantile(farthest, 0.9)))
        elif affinity == "gaussian":
            width = np.sqrt(2) * (bandwidth or float(np.median(farthest)))
            graph = all_pairs(points, np.full(self.size, width))
        else:
            near = self._index.neighbours(min(_SELF_TUNING_RANK, self.size - 1))
            graph = all_pairs(points, np.maximum(near.distances[:, -1], 1e-100))
        return self._with_copies(graph.maximum(self._tree_graph))

    @cached_property
    def _tree_graph(self) -> Sparse:
        """The spanning tree, just strong enough for the solver to see."""
        edges, _ = neighbour_edges(self._near, self._n_jobs)
        tree = spanning_tree(self.distinct, self.rank, edges).with_chosen(edges)
        weights = 1e-4 * _tree_weight(self._locally_scaled(tree))
        return as_matrix(self.size, (tree.heads, tree.tails, weights))

    def _with_copies(self, graph: Sparse) -> Sparse:
        """Weight edges by the copies of their ends. Heavily duplicated points also get a loop."""
        if self.size == len(self.vertex_of):
            return graph
        roots = np.sqrt(self._copies)
        graph.data *= np.repeat(roots, np.diff(graph.indptr)) * roots[graph.indices]
        loops = np.where(self._heavily_duplicated, 2.0 * (self._copies - 1), 0)
        return graph + sparse.diags_array(loops, format="csr")

    @cached_property
    def _copies(self) -> Ints:
        return np.bincount(self.vertex_of)

    @cached_property
    def _heavily_duplicated(self) -> Mask:
        return self._copies > max(self._count / 2, _HEAVY_DUPLICATION * np.median(self._copies))


def _tree_weight(local: Floats) -> Floats:
    """It decays slowly with length: the widest gap is cut first, but outliers stay attached."""
    return np.maximum(_TREE_WEIGHT * np.exp(-local), _FLOOR / (1 + np.minimum(local, 1e16)) ** 0.25)
