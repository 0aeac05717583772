"""Null models: data without groups that are otherwise like the user's.

A null is drawn in the space of the leading principal components. Each draw has orthonormal
columns; the test gives them the data's own variances, so the correlation between features that
those variances stand for is kept exactly.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.search import thresholds
from unshuffle.search.curves import (
    GRID,
    Bends,
    Curve,
    accounting_curve,
    degree_for,
    gentle_curve,
    winding_curve,
)
from unshuffle.search.views import View

Draw = Callable[[int, np.random.Generator], Floats]

_FEW_SOURCES = 4


def null_models(scores: Floats, view: View) -> dict[str, Draw]:
    """By name, the cloud first. `scores` are of the first samples of the `view`."""
    n = len(scores)
    nulls: dict[str, Draw] = {
        "cloud": partial(draw_cloud, scores.shape),
        "gentle curve": partial(draw_curve, gentle_curve(scores), n),
    }
    if view.many_features and view.signal >= 2:
        # As many sources as account for the data, or a few if the tested components cannot.
        accounts = view.signal <= 1.5 * thresholds.TESTED_COMPONENTS
        sources = min(view.signal, scores.shape[1]) + 1 if accounts else _FEW_SOURCES
        nulls["blend"] = partial(draw_blend, scores.shape, sources)
    if view.signal >= 2 and accounting_curve(view):
        curve = winding_curve(scores, Bends(degree_for(view), scores.shape[1]))
        nulls["winding curve"] = partial(draw_curve, curve, n)
    return nulls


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
    d = curve.coefficients.shape[1]
    steps = curve.steps
    # Even spacing by length fills the gaps between groups, and half by rank keeps uneven density.
    mass = np.cumsum(steps / steps.sum() + 1 / len(steps)) / 2
    places = np.interp(rng.random((count, n)), np.r_[0, mass], GRID)
    draws = curve.at(places)
    draws += _orthonormal(rng.standard_normal((count, n, d))) @ curve.scatter
    draws -= draws.mean(axis=1, keepdims=True)
    return np.linalg.svd(draws, full_matrices=False)[0]


def _orthonormal(draws: Floats) -> Floats:
    basis, triangle = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True))
    return basis * np.sign(np.diagonal(triangle, axis1=1, axis2=2))[:, None, :]
