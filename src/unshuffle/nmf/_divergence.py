"""Lee and Seung's (2001) rule for the Kullback-Leibler divergence, and its two half-steps."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle.nmf._loop import FLOOR, Factors, Rule, RuleRun, extrapolate_by_ratio
from unshuffle.nmf._ratios import Ratios, SparseRatios


class DivergenceRule(NamedTuple):
    ratios: Ratios

    def step(self, weights: Floats, components: Floats) -> Factors:
        weights = new_weights(self.ratios, weights, components, components.sum(axis=1))
        numerator = self.ratios.component_numerator(weights, components)
        return weights, np.maximum(components * numerator / weights.sum(axis=0)[:, None], FLOOR)

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.ratios.divergence(weights, components)


def multiplicative_run(rule: Rule, start: Factors) -> RuleRun:
    return RuleRun(rule, start, np.float32, extrapolate_by_ratio)


def new_weights(
    ratios: Ratios, weights: Floats, components: Floats, cost: Floats | float
) -> Floats:
    """`cost` is what a unit of each weight adds to the objective's linear terms."""
    return np.maximum(weights * ratios.weight_numerator(weights, components) / cost, FLOOR)


def new_unit_components(ratios: Ratios, weights: Floats, components: Floats) -> Floats:
    """The step for components that are held to sum to 1."""
    return unit_sum(np.maximum(components * ratios.component_numerator(weights, components), FLOOR))


def unit_sum(components: Floats) -> Floats:
    return np.maximum(components / components.sum(axis=1, keepdims=True), FLOOR)


def divergence_weights(
    X: Any, components: Floats, *, max_iter: int = 1000, tol: float = 1e-6
) -> Floats:
    """Solve for the weights on fixed `components`.

    Each sample stops by itself, so that its weights do not depend on the other samples.
    """
    sums = components.sum(axis=1)
    totals = X @ np.ones(X.shape[1])
    components = components / sums[:, None]
    unconverged = np.flatnonzero(totals > 0)
    shares = np.full((X.shape[0], len(components)), 1 / len(components))
    ratios = SparseRatios(X, 1.0) if sparse.issparse(X) else None
    for _ in range(max_iter):
        if not len(unconverged):
            break
        before = shares[unconverged]
        if ratios:
            numerator = ratios.weight_numerator(shares, components)[unconverged]
        else:
            numerator = X[unconverged] / (before @ components) @ components.T
        shares[unconverged] = np.maximum(before * numerator / totals[unconverged, None], FLOOR)
        unconverged = unconverged[np.abs(shares[unconverged] - before).max(axis=1) > tol]
    return shares * totals[:, None] / sums
