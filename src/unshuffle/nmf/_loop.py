"""Momentum and stopping, written once for every variant.

Here X ≈ weights @ components, and X has been divided by its mean.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from unshuffle._core.arrays import Floats

CHECK_EVERY = 10
MAX_MOMENTUM = 0.95
DAMPING = 0.7  # of the most momentum, after each rise of the objective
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
    """An update rule: one iteration, and the objective that it lowers."""

    def step(self, weights: Floats, components: Floats) -> Factors: ...
    def objective(self, weights: Floats, components: Floats) -> float: ...


class Factorisation(NamedTuple):
    weights: Floats
    components: Floats
    objective: float
    n_iter: int


class RuleRun:
    """Follows a Rule. `extrapolate` applies momentum to one factor; with None there is none."""

    def __init__(
        self,
        rule: Rule,
        start: Factors,
        dtype: type,
        extrapolate: Callable[[Floats, Floats, float], Floats] | None,
    ) -> None:
        self._rule = rule
        self._extrapolate = extrapolate
        self._now: Factors = start[0].astype(dtype, order="C"), start[1].astype(dtype, order="C")
        self._before = self._now

    def advance(self, momenta: Floats) -> None:
        for momentum in momenta.tolist():
            weights, components = self._now
            if momentum and self._extrapolate:
                weights = self._extrapolate(weights, self._before[0], momentum)
                components = self._extrapolate(components, self._before[1], momentum)
            self._before = self._now
            self._now = self._rule.step(weights, components)

    def objective(self) -> float:
        return self._rule.objective(*self._now)

    def factors(self) -> Factors:
        return self._now[0].astype(np.float64), self._now[1].astype(np.float64)


def extrapolate_by_ratio(now: Floats, before: Floats, momentum: float) -> Floats:
    """Times (now / before)^momentum, in its Padé approximation and kept between ½ and 2."""
    both = now + before
    change = (now - before) * momentum
    gain = both + change
    both -= change
    gain /= both
    np.minimum(gain, 2, out=gain)
    np.maximum(gain, 0.5, out=gain)
    gain *= now
    return gain


def extrapolate_by_difference(now: Floats, before: Floats, momentum: float) -> Floats:
    ahead = now - before
    ahead *= momentum
    ahead += now
    return np.maximum(ahead, FLOOR, out=ahead)


class Stopping(NamedTuple):
    """Iterate until CHECK_EVERY steps change the objective by less than the share `tol`."""

    max_iter: int
    tol: float
    momentum: bool
    most_momentum: float = MAX_MOMENTUM


class Descent:
    """The momentum and the stopping of one start, on the CPU or on a GPU."""

    def __init__(self, stopping: Stopping) -> None:
        self._stopping = stopping
        self._since_restart = 0
        self._most_momentum = stopping.most_momentum
        self.objective = np.inf
        self.n_iter = 0
        self.ended = False

    def next_momenta(self) -> Floats:
        """One for each step up to the next check. Those steps now count as taken."""
        steps = min(CHECK_EVERY, self._stopping.max_iter - self.n_iter)
        self.n_iter += steps
        if not self._stopping.momentum:
            return np.zeros(steps, np.float32)
        momenta = _NESTEROV[self._since_restart : self._since_restart + steps]
        return np.minimum(momenta, np.float32(self._most_momentum))

    @property
    def needs_objective(self) -> bool:
        max_iter, tol, momentum, _ = self._stopping
        return bool(tol != 0 or momentum or self.n_iter == max_iter)

    def record(self, objective: float) -> None:
        before = self.objective
        self.objective = objective
        tol = self._stopping.tol
        converged = abs(before - objective) < tol * abs(objective) or (tol > 0 and objective == 0)
        self.ended = converged or self.n_iter == self._stopping.max_iter
        # Momentum has no proof of descent, so it starts again whenever the objective rises. It is
        # then held lower, or the same overshoot could follow every restart.
        if objective > before:
            self._most_momentum *= DAMPING
            self._since_restart = 0
        else:
            self._since_restart = min(
                self._since_restart + CHECK_EVERY, len(_NESTEROV) - CHECK_EVERY
            )


def descend(run: Run, stopping: Stopping) -> Factorisation:
    descent = Descent(stopping)
    while not descent.ended:
        run.advance(descent.next_momenta())
        if descent.needs_objective:
            descent.record(run.objective())
    return Factorisation(*run.factors(), descent.objective, descent.n_iter)
