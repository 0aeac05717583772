"""Starts, momentum, stopping and restarts, written once for every NMF objective."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.parallel import parallel_map
from unshuffle._core.seeds import stream

CHECK_EVERY = 10
MAX_MOMENTUM = 0.95

_STEPS = np.arange(400)
_NESTEROV = np.minimum(_STEPS / (_STEPS + 3), MAX_MOMENTUM).astype(np.float32)


class Run(Protocol):
    def advance(self, momenta: Floats) -> None: ...
    def objective(self) -> float: ...
    def factors(self) -> tuple[Floats, Floats]: ...


class Problem(Protocol):
    shape: tuple[int, ...]

    def start(self, weights: Floats, components: Floats) -> Run: ...


class Factorisation(NamedTuple):
    """X ≈ weights @ components, with each component summing to 1."""

    weights: Floats
    components: Floats
    objective: float
    n_iter: int

    @property
    def labels(self) -> Ints:
        return self.weights.argmax(axis=1)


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
        if abs(before - objective) < tol * objective or (tol > 0 and objective == 0):
            break
        # Momentum has no proof of descent, so it starts again whenever the objective rises.
        streak = 0 if objective > before else min(streak + steps, len(_NESTEROV) - CHECK_EVERY)
    weights, components = run.factors()
    mass = components.sum(axis=1)
    return Factorisation(weights * mass, components / mass[:, None], objective, n_iter)


def restarts(
    problem: Problem,
    k: int,
    *,
    n_init: int,
    max_iter: int,
    tol: float,
    momentum: bool,
    seed: int,
    n_jobs: int | None,
) -> Iterator[Factorisation]:
    """Yield one factorisation per random start, in an order that `n_jobs` does not affect."""
    n_samples, n_features = problem.shape

    def solve(start: int) -> Factorisation:
        draws = 1 - stream(seed, start).random((k, n_samples + n_features), np.float32)
        run = problem.start(draws[:, :n_samples].T, draws[:, n_samples:])
        return descend(run, max_iter=max_iter, tol=tol, momentum=momentum)

    return parallel_map(solve, range(n_init), n_jobs)
