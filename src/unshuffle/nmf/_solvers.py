"""The two plain solvers, and fits of them that need no estimator.

`discover` factorises in passing, and importing scikit-learn would take longer than that does.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.matrices import stored
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.nmf._divergence import DivergenceRule, multiplicative_run
from unshuffle.nmf._fused import FusedRatios, FusedRun
from unshuffle.nmf._loop import (
    Factorisation,
    Factors,
    RuleRun,
    Run,
    Stopping,
    descend,
    extrapolate_by_difference,
)
from unshuffle.nmf._ratios import ratios_of
from unshuffle.nmf._squares import HalsRule, Squares, narrowed
from unshuffle.nmf._starts import nndsvd_start, random_start
from unshuffle.nmf._thin_products import fastest_squares

Starter = Callable[[Factors], Run]  # sets the solver up at some initial factors


def divergence_starter(X: Any, unit: float, k: int, *, momentum: bool) -> Starter:
    ratios = ratios_of(X, unit, k)
    if momentum and isinstance(ratios, FusedRatios):
        return partial(FusedRun, ratios)
    return partial(multiplicative_run, DivergenceRule(ratios))


def hals_starter(X: Any, unit: float, k: int) -> Starter:
    return starter_on(fastest_squares(X, unit, k))


def starter_on(squares: Squares) -> Starter:
    """HALS in float32."""
    rule = HalsRule(squares)
    return lambda start: RuleRun(
        rule, rule.squares.rescaled(start), np.float32, extrapolate_by_difference
    )


def unit_of(X: Any) -> float:
    """The mean absolute value, by which X is divided for a fit."""
    values = stored(X)
    if values.size and values.min() < 0:
        values = np.abs(values)
    return float(values.sum(dtype=np.float64)) / X.shape[0] / X.shape[1] or 1.0


def best_divergence_fit(
    X: Floats, k: int, n_starts: int, stopping: Stopping, seed: int, n_jobs: int | None
) -> Factorisation:
    """What `NMF` finds for X over its mean, from random starts."""
    start_at = divergence_starter(X, unit_of(X), k, momentum=stopping.momentum)
    shape = X.shape

    def solve(number: int) -> tuple[Any, ...]:
        return tuple(descend(start_at(random_start(shape, k, stream(seed, number))), stopping))

    fits = (Factorisation(*fit) for fit in resumable_map(solve, range(n_starts), n_jobs))
    return _with_unit_sums(min(fits, key=lambda fit: fit.objective))


def least_squares_fits(
    X: Floats, ranks: Sequence[int], stopping: Stopping, n_jobs: int | None
) -> list[Factorisation]:
    """What `FrobeniusNMF` finds for X over its mean at each rank, from one NNDSVD."""
    unit = unit_of(X)
    start_at = starter_on(Squares(X, unit, np.float32))  # a first run has enough to compile
    weights, components = nndsvd_start(X / unit, max(ranks))

    def solve(k: int) -> tuple[Any, ...]:
        return tuple(narrowed(descend(start_at((weights[:, :k], components[:k])), stopping)))

    return [_with_unit_sums(Factorisation(*fit)) for fit in resumable_map(solve, ranks, n_jobs)]


def _with_unit_sums(fit: Factorisation) -> Factorisation:
    sums = np.maximum(fit.components.sum(axis=1), 1e-300)
    return fit._replace(weights=fit.weights * sums, components=fit.components / sums[:, None])
