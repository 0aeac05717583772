"""Gao and Church's sparse NMF."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle.nmf._baseline import AboveBaseline
from unshuffle.nmf._loop import Factors, RuleRun
from unshuffle.nmf._solvers import Starter
from unshuffle.nmf._squares import Squares, multiplied_components, unit_length


def clipped_ridge(products: Floats, components: Floats, penalty: float) -> Floats:
    gram = components @ components.T + max(penalty, 1e-12) * np.eye(len(components))
    return np.maximum(np.linalg.solve(gram, products.T).T, 0)


class GaoChurchRule(NamedTuple):
    squares: Squares
    penalty: float

    def step(self, weights: Floats, components: Floats) -> Factors:
        components = unit_length(multiplied_components(self.squares, weights, components))
        return self.weights_on(components), components

    def weights_on(self, components: Floats) -> Floats:
        return clipped_ridge(self.squares.with_components(components), components, self.penalty)

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.squares.error(weights, components) + self.penalty * float(np.sum(weights**2))


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class GaoChurchNMF(AboveBaseline):
    """Sparse NMF that minimises the squared error plus a ridge penalty on the weights.

    The weights are a ridge regression whose negative values are set to zero. That is not an
    exact minimum, so the objective can rise.

    Parameters
    ----------
    momentum : bool, default=True
        Ignored by this method.
    penalty : float, default=0.01
        The factor on the sum of squared weights, for components of length 1.

    References
    ----------
    Gao and Church (2005).

    Examples
    --------
    >>> from unshuffle.nmf import GaoChurchNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = GaoChurchNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    penalty: float = 0.01

    def _starter(self, X: Any, unit: float) -> Starter:
        check_number("penalty", self.penalty)
        rule = GaoChurchRule(Squares(X, unit), self.penalty)

        def start_at(start: Factors) -> RuleRun:
            components = unit_length(start[1].astype(float))
            return RuleRun(rule, (rule.weights_on(components), components), np.float64, None)

        return start_at

    def _weights(self, X: Any, components: Floats) -> Floats:
        return clipped_ridge(X @ components.T, components, self.penalty)
