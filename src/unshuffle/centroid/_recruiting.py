"""Moving border nodes between clusters of a graph, each of which stays connected."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.jit import kernel
from unshuffle._core.labels import group_sums
from unshuffle._runtime.context import current_context

_WINDOW = 256  # nodes, within which the neighbours of one that leaves must reach each other
_LEAST_GAIN = 1e-9  # of what a node costs where it is, so that rounding moves none


def recruit(X: Floats, graph: Sparse, start: Ints, toll: float, max_iter: int) -> tuple[Ints, int]:
    """Return the labels, and the passes over all nodes.

    A move must lower the squared error, and by more than `toll` for each link that it adds to the
    borders.
    """
    labels = start.astype(np.intp)
    sizes = np.bincount(labels)
    sums = np.ascontiguousarray(group_sums(X, labels))
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        current_context().check()
        if not _one_pass(X, graph.indptr, graph.indices, labels, sums, sizes, toll):
            break
    return labels, n_iter


@kernel
def _one_pass(
    X: Floats, starts: Ints, ends: Ints, labels: Ints, sums: Floats, sizes: Ints, toll: float
) -> int:
    """Offer each node to the clusters beside it, by Hartigan's rule; return how many moved."""
    links = np.zeros(len(sizes), np.intp)
    seen = np.full(len(X), -1)
    queue = np.empty(len(X), np.intp)
    moved = 0
    for node in range(len(X)):
        own = labels[node]
        neighbours = ends[starts[node] : starts[node + 1]]
        for other in neighbours:
            links[labels[other]] += 1
        best = own
        if links[own] < len(neighbours) and sizes[own] > 1:
            saved = _cost(X[node], sums[own], sizes[own], -1) * (1 - _LEAST_GAIN)
            most = 0.0
            for other in neighbours:
                rival = labels[other]
                if rival != own:
                    fall = saved - _cost(X[node], sums[rival], sizes[rival], 1)
                    gain = fall - toll * (links[own] - links[rival])
                    if fall > 0 and gain > most:
                        best, most = rival, gain
        for other in neighbours:
            links[labels[other]] = 0
        if best != own and _is_spare(node, starts, ends, labels, seen, queue):
            labels[node] = best
            sizes[own] -= 1
            sizes[best] += 1
            for feature in range(X.shape[1]):
                sums[own, feature] -= X[node, feature]
                sums[best, feature] += X[node, feature]
            moved += 1
    return moved


@kernel
def _cost(values: Floats, total: Floats, size: int, change: int) -> float:
    """By how much a cluster's squared error differs once it has gained (1) or lost (-1) a node."""
    square = 0.0
    for feature in range(len(values)):
        square += (values[feature] - total[feature] / size) ** 2
    return square * size / (size + change)


@kernel
def _is_spare(node: int, starts: Ints, ends: Ints, labels: Ints, seen: Ints, queue: Ints) -> bool:
    """Whether a breadth-first search that avoids `node` joins its neighbours in its cluster."""
    own = labels[node]
    wanted = -2 - node  # the mark of such a neighbour until it is reached
    missing = -1
    for other in ends[starts[node] : starts[node + 1]]:
        if labels[other] == own:
            seen[other] = wanted
            queue[0] = other
            missing += 1
    if missing <= 0:
        return True
    seen[node] = seen[queue[0]] = node
    head, tail = 0, 1
    while missing > 0 and head < tail and head < _WINDOW:
        for other in ends[starts[queue[head]] : starts[queue[head] + 1]]:
            if labels[other] == own and seen[other] != node:
                missing -= seen[other] == wanted
                seen[other] = node
                queue[tail] = other
                tail += 1
        head += 1
    return missing == 0
