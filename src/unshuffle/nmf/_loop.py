"""Momentum, stopping and restarts, written once for every variant.

Here X ≈ weights @ components, and X has been divided by its mean.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.parallel import parallel_map

CHECK_EVERY = 10
MAX_MOMENTUM = 0.95
FLOOR = 1e-12  # keeps every product of two factors clear of slow denormal numbers

_STEPS = np.arange(400)
_NESTEROV = np.minimum(_STEPS / (_STEPS + 3), MAX_MOMENTUM).astype(np.float32)

Factors = tuple[Floats, Floats]  # weights (samples, k) and components (k, features)


class Run(Protocol):
    """One start on its way to a local minimum."""

    def advance(self, momenta: Floats) -> None: ...
    def objective(self) -> float: ...
    def factors(self) -> Factors: ...


class Rule(Protocol):
    """All that most variants are: one iteration, and what it lowers."""

    def step(self, weights: Floats, components: Floats) -> Factors: ...
    def objective(self, weights: Floats, components: Floats) -> float: ...


class Factorisation(NamedTuple):
    weights: Floats
    components: Floats
    objective: float
    n_iter: int


class RuleRun:
    """Follows a Rule. `ahead` applies momentum to one factor; with None there is none."""

    def __init__(
        self,
        rule: Rule,
        start: Factors,
        dtype: type,
        ahead: Callable[[Floats, Floats, float], Floats] | None,
    ) -> None:
        self._rule, self._ahead = rule, ahead
        self._now: Factors = start[0].astype(dtype, order="C"), start[1].astype(dtype, order="C")
        self._before = self._now

    def advance(self, momenta: Floats) -> None:
        for momentum in momenta.tolist():
            weights, components = self._now
            if momentum and self._ahead:
                weights = self._ahead(weights, self._before[0], momentum)
                components = self._ahead(components, self._before[1], momentum)
            self._before, self._now = self._now, self._rule.step(weights, components)

    def objective(self) -> float:
        return self._rule.objective(*self._now)

    def factors(self) -> Factors:
        return self._now[0].astype(np.float64), self._now[1].astype(np.float64)


def ahead_by_ratio(now: Floats, before: Floats, momentum: float) -> Floats:
    """Times (now / before)^momentum, in its Padé approximation and kept between ½ and 2."""
    both, change = now + before, (now - before) * momentum
    gain = both + change
    both -= change
    gain /= both
    np.minimum(gain, 2, out=gain)
    np.maximum(gain, 0.5, out=gain)
    gain *= now
    return gain


def ahead_by_difference(now: Floats, before: Floats, momentum: float) -> Floats:
    return np.maximum(now + momentum * (now - before), FLOOR)


def descend(run: Run, *, max_iter: int, tol: float, momentum: bool) -> Factorisation:
    """Iterate until CHECK_EVERY steps change the objective by less than the share `tol`."""
    objective, n_iter, streak = np.inf, 0, 0
    while n_iter < max_iter:
        steps = min(CHECK_EVERY, max_iter - n_iter)
        run.advance(_NESTEROV[streak : streak + steps] if momentum else np.zeros(steps, np.float32))
        n_iter += steps
        if tol == 0 and not momentum and n_iter < max_iter:
            continue
        before, objective = objective, run.objective()
        if abs(before - objective) < tol * abs(objective) or (tol > 0 and objective == 0):
            break
        # Momentum has no proof of descent, so it starts again whenever the objective rises.
        streak = 0 if objective > before else min(streak + steps, len(_NESTEROV) - CHECK_EVERY)
    return Factorisation(*run.factors(), objective, n_iter)


def restarts(
    run_of: Callable[[int], Run],
    *,
    n_init: int,
    max_iter: int,
    tol: float,
    momentum: bool,
    n_jobs: int | None,
) -> Iterator[Factorisation]:
    """Yield one factorisation per start, in an order that `n_jobs` does not affect."""

    def solve(start: int) -> Factorisation:
        return descend(run_of(start), max_iter=max_iter, tol=tol, momentum=momentum)

    return parallel_map(solve, range(n_init), n_jobs)
