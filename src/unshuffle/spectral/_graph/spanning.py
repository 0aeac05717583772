"""A spanning tree of points: the minimum forest of the neighbour graph, joined by bridges."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle.similarity import neighbour_index
from unshuffle.spectral._graph.edges import Edges, neighbour_edges

_NO_EDGE = 2**63 - 1
_MAX_SAMPLED = 1000
_MAX_REFINED = 100_000  # points, summed over all bridges


class Tree(NamedTuple):
    chosen: Mask  # of the given edges
    bridges: Edges

    def with_chosen(self, edges: Edges) -> Edges:
        """The whole tree."""
        forest = edges.at(self.chosen)
        return Edges(
            np.append(forest.heads, self.bridges.heads),
            np.append(forest.tails, self.bridges.tails),
            np.append(forest.lengths, self.bridges.lengths),
        )


def spanning_tree(points: Floats, rows: Ints, edges: Edges) -> Tree:
    """Vertex v lies at `points[rows[v]]`."""
    chosen = np.zeros(len(edges.heads), bool)
    parts = np.arange(len(rows), dtype=np.int32)
    _boruvka(edges, chosen, parts, np.empty((3, len(chosen)), np.int32))
    if not parts.any():
        return Tree(chosen, edges.at(slice(0)))
    vertices = np.empty(len(points), np.int32)
    vertices[rows] = np.arange(len(rows))
    heads, tails = _bridges(points, parts[vertices]).T
    lengths = np.linalg.norm(points[heads] - points[tails], axis=1)
    return Tree(chosen, Edges(vertices[heads], vertices[tails], lengths))


@kernel
def _boruvka(edges: Edges, chosen: Mask, parts: Ints, spare: Ints) -> None:
    """Mark the minimum spanning forest, and number its trees from 0 in `parts`."""
    heads, tails, lengths = edges
    spare_heads = spare[0]
    spare_tails = spare[1]
    edge_ids = spare[2]
    size = len(parts)
    live = len(heads)
    for edge in range(live):
        edge_ids[edge] = edge
    while live:
        best = np.full(size, _NO_EDGE)  # an edge's length above its number, to compare both at once
        for edge in range(live):
            key = np.int64(np.float32(lengths[edge_ids[edge]]).view(np.int32)) << 32 | edge
            for end in (heads[edge], tails[edge]):
                best[end] = min(best[end], key)
        parents = np.arange(size, dtype=np.int32)
        for part in range(size):
            if best[part] != _NO_EDGE:
                edge = best[part] & 0xFFFFFFFF
                other = heads[edge] + tails[edge] - part
                chosen[edge_ids[edge]] = True
                if best[other] != best[part] or other < part:
                    parents[part] = other
        merged = np.full(size, -1, np.int32)
        count = 0
        for part in range(size):
            root = np.int32(part)
            while parents[root] != root:
                parents[root] = parents[parents[root]]
                root = parents[root]
            if merged[root] < 0:
                merged[root] = count
                count += 1
            merged[part] = merged[root]
        for point in range(len(parts)):
            parts[point] = merged[parts[point]]
        kept = 0
        for edge in range(live):
            head = merged[heads[edge]]
            tail = merged[tails[edge]]
            spare_heads[kept] = head
            spare_tails[kept] = tail
            edge_ids[kept] = edge_ids[edge]
            kept += head != tail
        heads = spare_heads
        tails = spare_tails
        size = count
        live = kept


def _bridges(points: Floats, parts: Ints) -> Ints:
    """Short edges that join the parts: the shortest, among up to a thousand points."""
    sizes = np.bincount(parts)
    members = np.split(parts.argsort(kind="stable"), np.cumsum(sizes)[:-1])
    step = -(-len(points) // _MAX_SAMPLED)
    sample = np.concatenate([rows[::step] for rows in members])
    if len(sizes) > _MAX_SAMPLED:
        ends = _joined_by_neighbours(points, np.array([rows[0] for rows in members]))
    else:
        ends = sample[_prim(points[sample], parts[sample])]
    if step > 1:
        most = max(_MAX_REFINED // len(ends), 10)
        sides = [rows[:: 1 + len(rows) // most] for rows in members]
        ends = np.array(
            [_shorten_bridge(points, a, sides[parts[a]], sides[parts[b]]) for a, b in ends]
        )
    return ends


def _prim(points: Floats, parts: Ints) -> Ints:
    """Prim's method, a whole part at a time."""
    gaps = np.full(len(points), np.inf)
    sources = np.zeros(len(points), int)
    outside = np.ones(len(points), bool)
    newest = 0
    ends = []
    for _ in range(parts.max()):
        inside = np.flatnonzero(parts == parts[newest])
        outside[inside] = False
        rest = np.flatnonzero(outside)
        lengths = cdist(points[rest], points[inside])
        closer = lengths.min(axis=1) < gaps[rest]
        gaps[rest[closer]] = lengths[closer].min(axis=1)
        sources[rest[closer]] = inside[lengths[closer].argmin(axis=1)]
        newest = rest[gaps[rest].argmin()]
        ends.append((sources[newest], newest))
    return np.array(ends)


def _joined_by_neighbours(points: Floats, rows: Ints) -> Ints:
    index = neighbour_index(points[rows])
    edges, _ = neighbour_edges(index.neighbours(5), 1)
    heads, tails, _ = spanning_tree(points[rows], index.order, edges).with_chosen(edges)
    return rows[index.order[np.column_stack([heads, tails])]]


def _shorten_bridge(points: Floats, start: int, own: Ints, other: Ints) -> tuple[int, int]:
    """From `start` to the nearest point on the other side, and back, twice."""
    here = points[own]
    there = points[other]
    at = points[start]
    for _ in range(2):
        tail = cdist([at], there, "sqeuclidean").argmin()
        head = cdist([there[tail]], here, "sqeuclidean").argmin()
        at = here[head]
    return own[head], other[tail]
