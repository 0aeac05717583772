"""Pieces of any shape with empty space between them, such as nested rings.

Two samples are linked if each is among the other's k nearest. The *isolation* of a table is the
largest k that leaves two pieces of over k samples. Chance leaves the widest holes where samples lie
along a thin line, so that is the null for every shape.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.neighbors import KDTree

from unshuffle._core.arrays import Floats, Ints
from unshuffle.search.evidence import ALPHA, DRAWS, Comparison
from unshuffle.similarity import nearest_neighbours

_MOST_SAMPLES = 5000
_MOST_NEIGHBOURS = 30  # chance leaves no such hole among the most samples
_MOST_MISPLACED = 0.05  # of a piece


class Pieces(NamedTuple):
    labels: Ints
    non_convex: bool  # the nearest centre does not tell them apart


def find_pieces(points: Floats, rng: np.random.Generator) -> tuple[Comparison, Pieces | None]:
    """The isolation beside its null, and the pieces if it is significant."""
    some = points[np.sort(rng.permutation(len(points))[:_MOST_SAMPLES])]
    most = min(_MOST_NEIGHBOURS, len(some) // 2)
    tree = _tree_of_ranks(some, most)
    apart = {k: parts for k in range(1, most + 1) if (parts := _pieces_at(tree, k)).max() > 0}
    drawn = np.array([_isolation_of_line(len(some), rng) for _ in range(DRAWS)]).clip(max=most)
    steps = np.array([points.shape[1]])
    observed = np.array([max(apart, default=0.0)], float)
    comparison = Comparison("isolation", "thin line", steps, observed, drawn[:, None])
    if 2 * comparison.p_value > ALPHA:
        return comparison, None
    # Each further piece must pass a higher bar, or one long piece in forty would be broken.
    parts = apart[min((k for k in apart if k > drawn.max()), default=max(apart))]
    some = some[parts >= 0]
    parts = parts[parts >= 0]
    labels = parts[_nearest(points, some)]
    return comparison, Pieces(labels, _are_non_convex(some, parts))


def _tree_of_ranks(points: Floats, most: int) -> csr_array:
    """Its edges up to rank k join what the links among k neighbours join."""
    n = len(points)
    near = nearest_neighbours(points, most).indices
    ranks = np.tile(np.arange(1.0, most + 1), n)
    starts = np.arange(n + 1, dtype=np.int32) * most  # the tree takes only 32-bit indices
    graph = csr_array((ranks, near.ravel().astype(np.int32), starts), (n, n))
    return minimum_spanning_tree(graph.maximum(graph.T) * (graph.minimum(graph.T) > 0))


def _pieces_at(tree: csr_array, k: int) -> Ints:
    """Those of over k samples; the others get -1."""
    parts = connected_components(tree - tree * (tree > k), directed=False)[1]
    large = np.bincount(parts) > k
    return np.where(large, large.cumsum() - 1, -1)[parts]


def _isolation_of_line(n: int, rng: np.random.Generator) -> float:
    """A hole is bridged once both of its ends have used up the samples that are nearer to them."""
    places = rng.exponential(size=n).cumsum()
    holes = np.diff(places)
    ends = np.arange(n - 1)
    before = ends - np.searchsorted(places, places[:-1] - holes)
    after = np.searchsorted(places, places[1:] + holes) - ends - 2
    return float(np.minimum(np.maximum(before, after), np.minimum(ends, ends[::-1])).max())


def _are_non_convex(points: Floats, labels: Ints) -> bool:
    centres = np.array([points[labels == piece].mean(axis=0) for piece in np.unique(labels)])
    misplaced = _nearest(points, centres) != labels
    return bool((np.bincount(labels, misplaced) > _MOST_MISPLACED * np.bincount(labels)).any())


def _nearest(points: Floats, among: Floats) -> Ints:
    return KDTree(among).query(points, return_distance=False)[:, 0]
