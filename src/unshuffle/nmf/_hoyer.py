"""Hoyer's two sparse methods. Both move a factor down its gradient and project it back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_number
from unshuffle.metrics import sparseness
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._loop import FLOOR, Factorisation, Factors, RuleRun, extrapolate_by_difference
from unshuffle.nmf._nnls import nnls
from unshuffle.nmf._plain import FrobeniusNMF
from unshuffle.nmf._solvers import Starter
from unshuffle.nmf._squares import (
    Squares,
    least_squares_weights,
    multiplied_components,
    multiplied_weights,
    refitted,
    unit_length,
)


class ProjectedDescent:
    """Steps on one factor, (k, length). The step is halved until the error falls, then grows."""

    def __init__(self, project: Callable[[Floats], Floats]) -> None:
        self.project = project
        self._step_size = 1.0

    def __call__(self, factor: Floats, gram: Floats, products: Floats) -> Floats:
        gradient = gram @ factor - products
        scale = np.trace(gram) + 1e-300
        for _ in range(20):
            moved = self.project(factor - self._step_size / scale * gradient)
            change = moved - factor
            if np.sum(change * (2 * gradient + gram @ change)) <= 0:
                self._step_size = min(1.2 * self._step_size, 1e6)
                return moved
            self._step_size /= 2
        self._step_size = 1.0
        return factor


class SparseCodingRule:
    """As published: a projected gradient step, then a multiplicative one."""

    def __init__(self, squares: Squares, penalty: float) -> None:
        self._squares = squares
        self._penalty = penalty
        self._descend = ProjectedDescent(lambda factor: unit_length(np.maximum(factor, FLOOR)))

    def step(self, weights: Floats, components: Floats) -> Factors:
        products = self._squares.with_weights(weights)
        components = self._descend(unit_length(components), weights.T @ weights, products)
        return multiplied_weights(self._squares, weights, components, self._penalty), components

    def objective(self, weights: Floats, components: Floats) -> float:
        return self._squares.error(weights, components) / 2 + self._penalty * weights.sum()


class ExactSparseCodingRule(SparseCodingRule):
    """The same objective, with each component and then all weights set to their best."""

    def step(self, weights: Floats, components: Floats) -> Factors:
        gram = weights.T @ weights
        components = unit_length(components)
        np.fill_diagonal(gram, 0)
        targets = self._squares.with_weights(weights)
        for row, target, overlaps in zip(components, targets, gram, strict=True):
            residual = np.maximum(target - overlaps @ components, 0)
            if residual.any():
                row[:] = residual / np.linalg.norm(residual)
        products = self._squares.with_components(components) - self._penalty
        return nnls(components @ components.T, products, weights), components


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SparseCodingNMF(Factoriser):
    """Non-negative sparse coding, which explains each sample by few components.

    It minimises half the squared error plus an L1 penalty on the weights.

    Parameters
    ----------
    penalty : float, default=0.1
        The factor on the sum of the weights, for X divided by its mean and components of length 1.
    solver : {"exact", "gradient"}, default="exact"
        Exact updates, or the paper's projected gradient steps, which are far slower and ignore
        `momentum`.

    References
    ----------
    Hoyer (2002).

    Examples
    --------
    >>> from unshuffle.nmf import SparseCodingNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = SparseCodingNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    penalty: float = 0.1
    solver: str = "exact"
    _penalties = "penalty"

    def _starter(self, X: Any, unit: float) -> Starter:
        check_number("penalty", self.penalty)
        if self.solver not in ("exact", "gradient"):
            raise InputError(f"solver must be 'exact' or 'gradient', not {self.solver!r}.")
        squares = Squares(X, unit)

        def start_at(start: Factors) -> RuleRun:
            start = squares.rescaled((start[0], unit_length(start[1].astype(float))))
            if self.solver == "gradient":
                return RuleRun(SparseCodingRule(squares, self.penalty), start, np.float64, None)
            rule = ExactSparseCodingRule(squares, self.penalty)
            return RuleRun(rule, start, np.float64, extrapolate_by_difference)

        return start_at

    def _weights(self, X: Any, components: Floats) -> Floats:
        return nnls(components @ components.T, X @ components.T - self.penalty)


def with_sparseness(factor: Floats, target: float) -> Floats:
    """For each row, the nearest non-negative one of length 1 that has this sparseness.

    That is the row less a threshold, clipped at zero and rescaled. Sorting finds the threshold at
    once, where Hoyer's projection reaches the same point in rounds.
    """
    size = factor.shape[1]
    l1_norm = np.sqrt(size) - target * (np.sqrt(size) - 1)
    # Equal entries could not be told apart by any threshold.
    factor = factor + (np.ptp(factor, axis=1, keepdims=True) + 1e-6) * np.linspace(1e-7, 0, size)
    factor = factor - factor.max(axis=1, keepdims=True)
    ordered = -np.sort(-factor, axis=1)
    count = np.arange(1, size + 1)
    means = ordered.cumsum(axis=1) / count
    scatters = np.maximum((ordered**2).cumsum(axis=1) - count * means**2, 1e-300)
    squares_left = np.maximum(1 - l1_norm**2 / count, 0)
    gains = np.sqrt(squares_left / scatters)
    # The support is the largest in which the smallest entry stays positive.
    possible = (count >= l1_norm**2 - 1e-9) & (
        l1_norm / count + gains * (ordered - means) >= -1e-12
    )
    last = size - 1 - possible[:, ::-1].argmax(axis=1)
    at_last = np.arange(len(factor)), last, None
    shifted = l1_norm / (last[:, None] + 1) + gains[at_last] * (factor - means[at_last])
    return np.where(factor >= ordered[at_last], np.maximum(shifted, 0), 0)


def _descent_at(target: float | None) -> ProjectedDescent | None:
    return None if target is None else ProjectedDescent(partial(_nearest, target=target))


class SparsenessRule:
    """A factor with a target takes a projected gradient step; a free one, a multiplicative step."""

    def __init__(
        self, squares: Squares, of_weights: float | None, of_components: float | None
    ) -> None:
        self._squares = squares
        self._weight_descent = _descent_at(of_weights)
        self._component_descent = _descent_at(of_components)

    def feasible(self, weights: Floats, components: Floats) -> Factors:
        if self._weight_descent:
            weights = self._weight_descent.project(weights.T).T
        if self._component_descent:
            components = self._component_descent.project(components)
        return weights, components

    def step(self, weights: Floats, components: Floats) -> Factors:
        squares = self._squares
        if self._component_descent:
            products = squares.with_weights(weights)
            components = self._component_descent(components, weights.T @ weights, products)
        else:
            components = multiplied_components(squares, weights, components)
        if self._weight_descent:
            products = squares.with_components(components).T
            weights = self._weight_descent(weights.T, components @ components.T, products).T
        else:
            weights = multiplied_weights(squares, weights, components)
        return weights, components

    def objective(self, weights: Floats, components: Floats) -> float:
        return self._squares.error(weights, components)


def _nearest(factor: Floats, target: float) -> Floats:
    direction = with_sparseness(factor, target)
    return direction * np.maximum(np.sum(direction * factor, axis=1, keepdims=True), FLOOR)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SparsenessNMF(Factoriser):
    """Least-squares NMF with the sparseness of the components, the weights or both held fixed.

    Sparseness runs from 0, for a vector of equal entries, to 1, for one with a single non-zero.

    Parameters
    ----------
    momentum : bool, default=True
        Ignored by this method.
    component_sparseness : float, "auto" or None, default="auto"
        That of each component across the features; None leaves it free. "auto" is a tenth more
        than in an unconstrained fit, since a value far from that fits badly.
    weight_sparseness : float or None, default=None
        That of each component's weights across the samples; None leaves it free. It holds for
        `weights_` only, since `transform` treats samples one by one.

    References
    ----------
    Hoyer (2004).

    Examples
    --------
    >>> from unshuffle.nmf import SparsenessNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = SparsenessNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    component_sparseness: Any = "auto"
    weight_sparseness: float | None = None
    _penalties = "the sparseness"

    def _starter(self, X: Any, unit: float) -> Starter:
        of_components = self.component_sparseness
        if of_components == "auto":
            free = FrobeniusNMF(self.n_clusters, init="nndsvd", tol=1e-3).fit(X).components_
            of_components = float(np.clip(1.1 * sparseness(free.astype(float)).mean(), 0, 0.99))
        if of_components is not None:
            check_number("component_sparseness", of_components, 0, 1)
        if self.weight_sparseness is not None:
            check_number("weight_sparseness", self.weight_sparseness, 0, 1)
        squares = Squares(X, unit)

        def start_at(start: Factors) -> RuleRun:
            rule = SparsenessRule(squares, self.weight_sparseness, of_components)
            feasible = rule.feasible(*squares.rescaled(start))
            return RuleRun(rule, squares.rescaled(feasible), np.float64, None)

        return start_at

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)

    def _set_attributes(self, fit: Factorisation, X: Any) -> Self:
        if self.weight_sparseness is None:
            fit = refitted(fit, X, self._unit)
        return super()._set_attributes(fit, X)

    def fit_transform(self, X: ArrayLike, y: object = None, **data: Any) -> Floats:
        """Factorise X and return its weights as `transform` gives them."""
        return self.fit(X).transform(X)
