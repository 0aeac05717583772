"""Ward's tree of a few hundred points, by the chain of nearest neighbours (Murtagh 1983).

The search builds hundreds of these. SciPy's `linkage` holds the GIL, and the distances of all
pairs; the centres of the clusters are enough.
"""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import renumbered

_MARGIN = 1 - 1e-12


class Merges(NamedTuple):
    """The cheapest first. A cluster goes by the number of one of its points."""

    gone: Ints
    kept: Ints

    def cut(self, k: int) -> Ints:
        """The labels, from 0, when k clusters are left."""
        n = len(self.gone) + 1
        count = max(n - k, 0)
        heads = np.arange(n)
        heads[self.gone[:count]] = self.kept[:count]
        for _ in range(n.bit_length()):  # each round doubles the steps up the tree
            heads = heads[heads]
        return renumbered(heads)


def ward_merges(points: Floats) -> Merges:
    n = len(points)
    centres = np.array(points.T, np.float64, order="C")
    chain, gone, kept = np.zeros((3, n), np.int64)
    costs = np.empty(n - 1)
    _merge(centres, np.ones(n), np.arange(n), chain, np.empty(n), gone, kept, costs)
    order = costs.argsort(kind="stable")
    return Merges(gone[order], kept[order])


@kernel
def _merge(
    centres: Floats,
    sizes: Floats,
    names: Ints,
    chain: Ints,
    rises: Floats,
    gone: Ints,
    kept: Ints,
    costs: Floats,
) -> None:
    """`centres` has a column for each cluster. Those that are left fill the first columns."""
    d, left = centres.shape
    length = 0
    for merge in range(len(costs)):
        length += length == 0  # an empty chain starts again at the last cluster made
        while True:
            last = chain[length - 1]
            size = sizes[last]
            for j in range(left):
                rises[j] = 0.0
            for v in range(d):
                own = centres[v, last]
                for j in range(left):
                    step = centres[v, j] - own
                    rises[j] += step * step
            for j in range(left):
                rises[j] *= sizes[j] * size / (sizes[j] + size)
            rises[last] = np.inf
            nearest = 0
            least = np.inf
            for j in range(left):
                if rises[j] < least:
                    least = rises[j]
                    nearest = j
            # The margin ends a cycle among ties, which rounding could otherwise keep going.
            if length > 1 and not least < _MARGIN * rises[chain[length - 2]]:
                break
            chain[length] = nearest
            length += 1

        length -= 2
        other = chain[length]
        low = last if last < other else other
        high = last + other - low
        gone[merge] = names[high]
        kept[merge] = names[low]
        costs[merge] = rises[other]
        share = sizes[high] / (sizes[low] + sizes[high])
        left -= 1
        for v in range(d):
            centres[v, low] += share * (centres[v, high] - centres[v, low])
            centres[v, high] = centres[v, left]
        sizes[low] += sizes[high]
        sizes[high] = sizes[left]
        names[high] = names[left]
        for link in range(length):
            if chain[link] == last or chain[link] == other:  # only rounding puts one in twice
                length = link
                break
            if chain[link] == left:
                chain[link] = high
        chain[length] = low
