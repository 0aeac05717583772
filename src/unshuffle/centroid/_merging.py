"""Ward's merging of points that have weights, which SciPy's does not take."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel


def ward_groups(points: Floats, weights: Floats, k: int) -> Ints:
    """Merge the cheapest pair until k groups are left; return each point's, from 0."""
    if len(points) <= k:
        return np.arange(len(points))
    kept, absorbed, costs = _merges(points.copy(), weights.astype(float))
    groups = np.arange(len(points))
    for merge in np.argsort(costs, kind="stable")[: len(points) - k][::-1]:
        groups[absorbed[merge]] = groups[kept[merge]]
    return np.unique(groups, return_inverse=True)[1]


@kernel
def _merges(points: Floats, weights: Floats) -> tuple[Ints, Ints, Floats]:
    """The nearest-neighbour chain algorithm. An absorbed point gets weight 0."""
    n = len(points)
    kept = np.empty(n - 1, np.intp)
    absorbed = np.empty(n - 1, np.intp)
    costs = np.empty(n - 1)
    chain = np.zeros(n, np.intp)
    heights = np.zeros(n)
    links = np.full(n, np.inf)  # the cost between each member of the chain and the one before
    chained = np.zeros(n, np.bool_)
    top = done = 0
    while done < n - 1:
        last = chain[top]
        least = links[top]
        partner = -1
        chained[last] = True
        for other in range(n):
            if weights[other] > 0 and not chained[other]:
                square = 0.0
                for v in range(points.shape[1]):
                    square += (points[last, v] - points[other, v]) ** 2
                cost = square * weights[last] * weights[other] / (weights[last] + weights[other])
                if cost < least:
                    least = cost
                    partner = other
        if partner >= 0:
            top += 1
            chain[top] = partner
            links[top] = least
            continue
        keeper = chain[top - 1]
        weights[keeper] += weights[last]
        for v in range(points.shape[1]):
            points[keeper, v] += (points[last, v] - points[keeper, v]) * (
                weights[last] / weights[keeper]
            )
        weights[last] = 0.0
        chained[keeper] = False
        heights[keeper] = max(least, heights[keeper], heights[last])  # despite rounding
        kept[done] = keeper
        absorbed[done] = last
        costs[done] = heights[keeper]
        done += 1
        top = max(top - 2, 0)
    return kept, absorbed, costs
