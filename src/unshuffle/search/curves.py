"""Principal curves, which stand for a gradient or a trajectory."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Sparse
from unshuffle.search import thresholds
from unshuffle.search.views import View

GRID = np.linspace(-1, 1, 401)


class Bends(NamedTuple):
    degree: int
    components: int  # the curve stays within this many leading components


class Curve(NamedTuple):
    """A polynomial path through the scores, and the scatter around it."""

    coefficients: Floats  # (degree + 1, components)
    scatter: Floats  # (components, components); its Gram matrix is that of the residuals

    @property
    def largest_residual(self) -> float:
        return float(np.linalg.norm(self.scatter, 2) ** 2)

    def at(self, places: Floats) -> Floats:
        """The points of the path, which runs from -1 to 1."""
        return legvander(places, len(self.coefficients) - 1) @ self.coefficients

    @property
    def steps(self) -> Floats:
        """The length of the path from each place of GRID to the next."""
        return np.linalg.norm(np.diff(self.at(GRID), axis=0), axis=1)


def leading_scores(view: View) -> Floats:
    return view.scores[: thresholds.MOST_PAIRED, : thresholds.TESTED_COMPONENTS]


def accounting_curve(view: View) -> Curve | None:
    """The closest curve, if it leaves no more than features without any correlation would show.

    It could be threaded through any cloud, so it keeps out of most components of mere noise.
    """
    scores = leading_scores(view)
    if view.many_features and view.signal >= thresholds.TESTED_COMPONENTS:
        return None
    curve = winding_curve(scores, Bends(degree_for(view), view.signal + 2))
    noise = thresholds.NOISE_MARGIN * view.noise * len(scores) / len(view.scores)
    # No polynomial fits a strong curve fully.
    misfit = thresholds.CURVE_MISFIT * float(np.sum(scores[:, 0] ** 2))
    return curve if curve.largest_residual <= max(noise, misfit) else None


def degree_for(view: View) -> int:
    """In a few dimensions, only a stiff curve can fail to fit."""
    return thresholds.CURVE_DEGREE if view.many_features else 3


def gentle_curve(scores: Floats) -> Curve:
    """A cubic in the rank along the first component."""
    return _fit(scores, scores[:, 0], Bends(min(3, len(scores) // 4), scores.shape[1]))


def winding_curve(scores: Floats, bends: Bends) -> Curve:
    """The closest principal curve (Hastie and Stuetzle 1989) from three first orderings."""
    bends = bends._replace(degree=min(bends.degree, max(2, len(scores) // 5)))
    curves = []
    for order in _orderings(scores[:, : bends.components]):
        for _ in range(2):
            path = _fit(scores, order, bends).at(GRID)
            order = cdist(scores, path).argmin(axis=1) + _ranks(order) / 2
        curves.append(_fit(scores, order, bends))
    return min(curves, key=_misfit)


def _misfit(curve: Curve) -> float:
    return float(np.sum(curve.scatter**2))


def _orderings(scores: Floats) -> list[Floats]:
    """Along the first axis, along the spanning tree's longest path, and around a horseshoe."""
    if scores.shape[1] == 1:
        return [scores[:, 0]]
    tree = _spanning_tree(scores[:, :4])
    one_end = dijkstra(tree, directed=False, indices=0).argmax()
    from_one = dijkstra(tree, directed=False, indices=one_end)
    from_other = dijkstra(tree, directed=False, indices=from_one.argmax())
    x, y = (scores[:, :2] / scores[:, :2].std(axis=0)).T
    angles = np.arctan2(y, x)
    around = np.sort(angles)
    opening = around[(np.diff(around, append=around[0] + 2 * np.pi).argmax() + 1) % len(around)]
    return [x, from_one - from_other, (angles - opening) % (2 * np.pi)]


def _spanning_tree(points: Floats) -> Sparse:
    """By Prim's algorithm. SciPy's would sort all pairs, which takes ten times as long."""
    n = len(points)
    distances = cdist(points, points)
    distances += 1e-6 * distances.max()  # an edge of length 0 would be none
    to_tree = np.full(n, np.inf)
    order = np.zeros(n, np.int32)
    outside = np.zeros(n)  # infinite for a point in the tree
    for step in range(1, n):
        last = order[step - 1]
        outside[last] = np.inf
        np.minimum(to_tree, distances[last], out=to_tree)
        order[step] = (to_tree + outside).argmin()
    ranks = order.argsort()
    parents = np.where(ranks[:, None] > ranks, distances, np.inf)[1:].argmin(axis=1)
    children = np.arange(1, n, dtype=np.int32)
    return csr_array((distances[children, parents], (children, parents.astype(np.int32))), (n, n))


def _fit(scores: Floats, order: Floats, bends: Bends) -> Curve:
    basis = legvander(_ranks(order), bends.degree)
    coefficients = np.linalg.lstsq(basis, scores)[0]
    coefficients[:, bends.components :] = 0
    return Curve(coefficients, np.linalg.qr(scores - basis @ coefficients).R)


def _ranks(order: Floats) -> Floats:
    return (order.argsort(kind="stable").argsort() + 0.5) / len(order) * 2 - 1
