"""Null models: data without groups that are otherwise like the user's.

A null is drawn in the space of the leading principal components. Each draw has orthonormal
columns; the test gives them the data's own variances, so the correlation between features that
those variances stand for is kept exactly.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats
from unshuffle.search.views import Views

TESTED_COMPONENTS = 10
_MOST_SOURCES = 4
_GRID = np.linspace(-1, 1, 401)

Draw = Callable[[int, np.random.Generator], Floats]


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


def null_models(views: Views) -> dict[str, dict[str, Draw]]:
    """The nulls of each statistic by name, the cloud first."""
    focused = views.focused[:, :TESTED_COMPONENTS]
    wide = views.wide[:, :TESTED_COMPONENTS]
    separation = _always(focused)
    gap = _always(wide)
    signal = _components_above_noise(views)
    if signal >= 2 and views.many_features:
        sources = min(signal + 1, _MOST_SOURCES)
        separation["blend"] = partial(draw_blend, focused.shape, sources)

    if signal >= 1 and wide.shape[1] >= 2:
        # A winding curve can be threaded through any cloud. So it keeps out of most components
        # that hold only noise, and it is a fair null only if it accounts for the data, leaving
        # no more than features without any correlation show.
        degree = 9 if views.many_features else 3
        curve = winding_curve(wide, Bends(degree, signal + 2))
        if curve.largest_residual <= views.noise[0]:
            gap["winding curve"] = partial(draw_curve, curve, len(wide))
            if signal >= 2:  # separation feels even the faintest bends, so it meets them all
                curve = winding_curve(focused, Bends(degree, TESTED_COMPONENTS))
                separation["winding curve"] = partial(draw_curve, curve, len(focused))
    return {"separation": separation, "gap": gap}


def _always(scores: Floats) -> dict[str, Draw]:
    return {
        "cloud": partial(draw_cloud, scores.shape),
        "gentle curve": partial(draw_curve, gentle_curve(scores), len(scores)),
    }


def _components_above_noise(views: Views) -> int:
    squares = np.sum(views.wide**2, axis=0)
    if not views.many_features:
        return len(squares)
    # Shuffling turns signal into noise, so its spectrum is scaled to meet the data's at the end.
    last = min(len(squares), len(views.noise)) - 1
    return int(np.sum(squares > views.noise[0] * squares[last] / views.noise[last] * (1 + 1e-9)))


def draw_cloud(shape: tuple[int, ...], count: int, rng: np.random.Generator) -> Floats:
    """One cloud: Gaussian, but uniform along its two longest axes, as gradients would make it."""
    draws = rng.standard_normal((count, *shape))
    draws[:, :, :2] = rng.random(draws[:, :, :2].shape)
    return _orthonormal(draws)


def draw_blend(
    shape: tuple[int, ...], sources: int, count: int, rng: np.random.Generator
) -> Floats:
    """Samples that mix a few sources in any proportions, and so fill a simplex evenly."""
    draws = rng.standard_normal((count, *shape))
    axes = min(sources - 1, shape[1])
    mixed = rng.dirichlet(np.ones(sources), draws.shape[:2]) @ rng.normal(
        size=(count, sources, axes)
    )
    draws[:, :, :axes] = np.linalg.svd(mixed - mixed.mean(axis=1, keepdims=True), False)[0]
    return _orthonormal(draws)


def draw_curve(curve: Curve, n: int, count: int, rng: np.random.Generator) -> Floats:
    """Samples strewn along `curve` with no gaps between them, and scattered around it."""
    degree = len(curve.coefficients) - 1
    d = curve.coefficients.shape[1]
    steps = np.linalg.norm(np.diff(legvander(_GRID, degree) @ curve.coefficients, axis=0), axis=1)
    # Even spacing by length fills the gaps between groups; a share by rank keeps uneven density.
    mass = np.cumsum(0.7 * steps / steps.sum() + 0.3 / len(steps))
    places = np.interp(rng.random((count, n)), np.r_[0, mass], _GRID)
    draws = legvander(places, degree) @ curve.coefficients
    draws += _orthonormal(rng.standard_normal((count, n, d))) @ curve.scatter
    draws -= draws.mean(axis=1, keepdims=True)
    return np.linalg.svd(draws, full_matrices=False)[0]


def gentle_curve(scores: Floats) -> Curve:
    """A cubic in the rank along the first component."""
    return _fit(scores, scores[:, 0], Bends(min(3, len(scores) // 4), scores.shape[1]))


def winding_curve(scores: Floats, bends: Bends) -> Curve:
    """The closest principal curve (Hastie and Stuetzle 1989) from three first orderings."""
    bends = bends._replace(degree=min(bends.degree, max(2, len(scores) // 5)))
    curves = []
    for order in _orderings(scores[:, : bends.components]):
        for _ in range(2):
            path = legvander(_GRID, bends.degree) @ _fit(scores, order, bends).coefficients
            order = cdist(scores, path).argmin(axis=1) + _ranks(order) / 2
        curves.append(_fit(scores, order, bends))
    return min(curves, key=_misfit)


def _misfit(curve: Curve) -> float:
    return float(np.sum(curve.scatter**2))


def _orderings(scores: Floats) -> list[Floats]:
    """Along the first axis, along the spanning tree's longest path, and around a horseshoe."""
    if scores.shape[1] == 1:
        return [scores[:, 0]]
    distances = cdist(scores[:, :4], scores[:, :4])
    walks = shortest_path(minimum_spanning_tree(distances + 1e-6 * distances.max()), directed=False)
    one_end, other_end = np.unravel_index(walks.argmax(), walks.shape)
    x, y = (scores[:, :2] / scores[:, :2].std(axis=0)).T
    angles = np.arctan2(y, x)
    around = np.sort(angles)
    opening = around[(np.diff(around, append=around[0] + 2 * np.pi).argmax() + 1) % len(around)]
    return [x, walks[one_end] - walks[other_end], (angles - opening) % (2 * np.pi)]


def _fit(scores: Floats, order: Floats, bends: Bends) -> Curve:
    basis = legvander(_ranks(order), bends.degree)
    coefficients = np.linalg.lstsq(basis, scores)[0]
    coefficients[:, bends.components :] = 0
    return Curve(coefficients, np.linalg.qr(scores - basis @ coefficients).R)


def _ranks(order: Floats) -> Floats:
    return (order.argsort(kind="stable").argsort() + 0.5) / len(order) * 2 - 1


def _orthonormal(draws: Floats) -> Floats:
    basis, triangle = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True))
    return basis * np.sign(np.diagonal(triangle, axis1=1, axis2=2))[:, None, :]
