"""Pieces of any shape with empty space between them, such as nested rings.

Two samples are linked if each is among the other's k nearest. The *isolation* of a table is the
largest k that leaves two pieces of over k samples. Chance leaves the widest holes where samples lie
along a thin line, so that is the null for every shape.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from unshuffle._core.arrays import Floats, Ints
from unshuffle.search import thresholds
from unshuffle.search.gaps import centres_of
from unshuffle.search.separation import Parts
from unshuffle.similarity import nearest_neighbours

_MOST_NEIGHBOURS = 30  # chance leaves no such hole among the most samples
_DRAWS = 199


def isolated_parts(points: Floats, rng: np.random.Generator) -> Parts | None:
    """The pieces, if their isolation is significant. The `points` are in random order."""
    some = points[: thresholds.MOST_RESAMPLED]
    most = min(_MOST_NEIGHBOURS, len(some) // 2)
    tree = _tree_of_ranks(some, most)
    apart = {k: parts for k in range(1, most + 1) if (parts := _pieces_at(tree, k)).max() > 0}
    drawn = np.array([_isolation_of_line(len(some), rng) for _ in range(_DRAWS)]).clip(max=most)
    p_value = (1 + np.sum(drawn >= max(apart, default=0))) / (1 + _DRAWS)
    if p_value > thresholds.ALPHA / 2:
        return None
    # Each further piece must pass a higher bar, or one long piece in forty would be broken.
    parts = apart[min((k for k in apart if k > drawn.max()), default=max(apart))]
    some = some[parts >= 0]
    parts = parts[parts >= 0]
    labels = parts[_nearest(points, some)]
    return Parts(labels, float(p_value), "isolation", _are_non_convex(some, parts))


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
    """Whether the nearest centre misplaces more than a twentieth of any piece."""
    misplaced = _nearest(points, centres_of(points, labels)) != labels
    return bool((np.bincount(labels, misplaced) > np.bincount(labels) / 20).any())


def _nearest(points: Floats, among: Floats) -> Ints:
    return KDTree(among).query(points)[1]
