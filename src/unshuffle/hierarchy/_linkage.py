"""Trees in SciPy's linkage format."""

from collections import deque

import numpy as np

from unshuffle._core.arrays import Floats, Ints


def linkage_of_splits(labels: Ints, parents: list[int], heights: Floats) -> Floats:
    """Split j took cluster j + 1 out of `parents[j]`. A cluster's own samples join at height 0."""
    n = len(labels)
    pairs: list[tuple[int, int]] = []
    roots = []
    for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        nodes = deque(rows.tolist())  # in rounds, since SciPy draws deep trees by recursion
        while len(nodes) > 1:
            pairs.append((nodes.popleft(), nodes.popleft()))
            nodes.append(n + len(pairs) - 1)
        roots.append(nodes[0])
    for parent in reversed(parents):
        pairs.append((roots[parent], roots.pop()))
        roots[parent] = n + len(pairs) - 1
    rising = np.zeros(n - 1)
    for row, height in enumerate(heights[::-1], n - len(parents) - 1):
        # A cut goes by height, so an earlier split must stand higher.
        rising[row] = max(height, rising[row - 1] * (1 + 1e-9))
    return linkage_of_merges(pairs, rising)


def linkage_of_merges(pairs: list[tuple[int, int]], heights: Floats) -> Floats:
    """Add the size of each merged cluster, which is the fourth column of SciPy's format."""
    n = len(pairs) + 1
    sizes = [1] * n
    for left, right in pairs:
        sizes.append(sizes[left] + sizes[right])
    return np.column_stack([np.reshape(pairs, (-1, 2)), heights, sizes[n:]]).astype(float)
