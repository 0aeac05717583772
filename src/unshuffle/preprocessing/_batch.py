"""Removing known batches and covariates from prepared values."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.centring import leading_svd
from unshuffle.preprocessing._protection import protected_effects

_SIGNAL_AXES = 10
_MOST_COMPARED = 1500
_CLEARLY_CLOSER = 0.75
_PRIOR_SAMPLES = 1  # the weight of the plain fit, which decides where batches share no state


class Adjusted(NamedTuple):
    values: Floats
    effects: Floats  # (columns of the design, features); the centred design times this was removed
    unbalanced: bool  # the batches differ in their make-up, and that difference was kept
    protected: bool = False  # a protected column has an effect within batches, and that was kept


def remove_effects(
    values: Floats,
    design: Floats,
    missing: Mask | None,
    batches: Ints,
    protected: Floats | None = None,
    states: Floats | None = None,
) -> Adjusted:
    """Subtract the least-squares fit of `design` from each feature, and keep its mean.

    If one batch is richer in a group than another, that fit takes a part of the group's signal
    with it and pulls the group apart. So a second fit spares the directions in which samples vary
    within batches, and is used if it brings the `batches` clearly closer together.

    There is no need for that if the make-up is known: the effects of the `protected` columns are
    kept, and given each sample's shares in some `states`, the fit is made within those.
    """
    design = design - design.mean(axis=0)
    # The columns of a category are collinear, which rounding hides from the default tolerance.
    solver = np.linalg.pinv(design, rtol=1e-9)
    if states is not None:
        solver = _within_states(design, solver, states)
    solver = solver.astype(values.dtype)
    design = design.astype(values.dtype)
    means = values.mean(axis=0)
    centred = values - means
    if missing is not None and missing.any():
        for _ in range(20):  # a filled cell must not carry its batch's shift
            level = centred.mean(axis=0)
            centred = np.where(missing, level + design @ (solver @ centred), centred)
    effects = solver @ centred
    protects = False
    if protected is not None and protected.any():
        own = protected_effects(centred, design, protected)
        effects -= (solver @ protected @ own).astype(values.dtype)
        protects = bool(own.any())
    left = centred - design @ effects
    if protects or states is not None:
        return Adjusted(left + means, effects, unbalanced=False, protected=protects)

    axes = _signal_axes(left)
    scores = left @ axes.T
    along = effects @ axes.T
    # An axis from few samples is askew, and sees only a part of what lies along the true one.
    closeness = {
        (count, gain): _apart((scores + gain * design @ along)[:, :count], batches)
        / _apart(scores[:, :count], batches)
        for count in range(1, len(axes) + 1)
        for gain in (1, 1.4)
    }
    if min(closeness.values(), default=1) >= _CLEARLY_CLOSER:
        return Adjusted(left + means, effects, unbalanced=False)
    count, gain = min(closeness, key=closeness.__getitem__)
    spared = gain * along[:, :count] @ axes[:count]
    return Adjusted(left + design @ spared + means, effects - spared, unbalanced=True)


def _within_states(design: Floats, plain: Floats, states: Floats) -> Floats:
    """The matrix that gives the effects from the values, when each state has its own mean."""
    states = states / states.sum(axis=1, keepdims=True, dtype=np.float64)
    make_up = states.T @ design / (states.sum(axis=0)[:, None] + 1e-12)
    within = design - states @ make_up
    information = within.T @ design + _PRIOR_SAMPLES * np.eye(design.shape[1])
    return np.linalg.solve(information, within.T + _PRIOR_SAMPLES * plain)


def _signal_axes(X: Floats) -> Floats:
    """The principal axes that stand well above the later ones."""
    count = min(_SIGNAL_AXES, min(X.shape) // 2)
    if count < 2:
        return np.empty((0, X.shape[1]), X.dtype)
    _, lengths, axes = leading_svd(X, count)
    return axes[lengths > 1.25 * lengths[-1]]


def _apart(points: Floats, batches: Ints) -> float:
    """The mean distance from a sample to the nearest of another batch."""
    some = np.random.default_rng(0).permutation(len(points))[:_MOST_COMPARED]
    distances = cdist(points[some], points[some])
    distances[batches[some, None] == batches[some]] = np.inf
    return float(distances.min(axis=1).mean()) + 1e-12
