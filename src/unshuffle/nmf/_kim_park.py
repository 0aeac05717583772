"""Kim and Park's sparse NMF."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_number
from unshuffle.nmf._baseline import AboveBaseline
from unshuffle.nmf._loop import Factors, RuleRun, extrapolate_by_difference
from unshuffle.nmf._nnls import nnls
from unshuffle.nmf._solvers import Starter
from unshuffle.nmf._squares import Squares, unit_length


class KimParkRule(NamedTuple):
    """Each penalty is a matrix that is added to the Gram matrix of that factor's least squares."""

    squares: Squares
    on_weights: Floats
    on_components: Floats
    weights_first: bool

    def step(self, weights: Floats, components: Floats) -> Factors:
        if self.weights_first:
            weights = self._best_weights(weights, components)
            components = self._best_components(weights, components)
        else:
            components = self._best_components(weights, components)
            weights = self._best_weights(weights, components)
        return weights, components

    def objective(self, weights: Floats, components: Floats) -> float:
        of_weights = self.on_weights * (weights.T @ weights)
        of_components = self.on_components * (components @ components.T)
        return self.squares.error(weights, components) + float(np.sum(of_weights + of_components))

    def _best_weights(self, weights: Floats, components: Floats) -> Floats:
        gram = components @ components.T + self.on_weights
        return nnls(gram, self.squares.with_components(components), weights)

    def _best_components(self, weights: Floats, components: Floats) -> Floats:
        gram = weights.T @ weights + self.on_components
        return nnls(gram, self.squares.with_weights(weights).T, components.T).T


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KimParkNMF(AboveBaseline):
    """Sparse NMF by alternating non-negative least squares, with exact zeros in one factor.

    It minimises the squared error, plus a squared L1 penalty on the sparse factor and a ridge
    penalty on the other.

    Parameters
    ----------
    sparse : {"weights", "components"}, default="weights"
        The factor that is made sparse: SNMF/R or SNMF/L.
    beta : float, default=0.01
        The penalty on the squared sum of each sample's weights, or of each feature's loadings.
    eta : float or None, default=None
        Its square is the ridge penalty on the other factor. None takes the largest value of X.

    References
    ----------
    Kim and Park (2007).

    Examples
    --------
    >>> from unshuffle.nmf import KimParkNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = KimParkNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    sparse: str = "weights"
    beta: float = 0.01
    eta: float | None = None
    _penalties = "beta or eta"

    def _starter(self, X: Any, unit: float) -> Starter:
        if self.sparse not in ("weights", "components"):
            raise InputError(f"sparse must be 'weights' or 'components', not {self.sparse!r}.")
        check_number("beta", self.beta)
        eta = X.max() if self.eta is None else check_number("eta", self.eta)
        k = self.n_clusters
        lasso = np.full((k, k), float(self.beta))
        ridge = (float(eta) / unit) ** 2 * np.eye(k)
        squares = Squares(X, unit)
        if self.sparse == "weights":
            rule = KimParkRule(squares, on_weights=lasso, on_components=ridge, weights_first=True)
        else:
            rule = KimParkRule(squares, on_weights=ridge, on_components=lasso, weights_first=False)
        self._penalty = rule.on_weights

        def start_at(start: Factors) -> RuleRun:
            weights = unit_length(start[0].astype(float).T).T
            components = unit_length(start[1].astype(float))
            return RuleRun(rule, (weights, components), np.float64, extrapolate_by_difference)

        return start_at

    def _weights(self, X: Any, components: Floats) -> Floats:
        return nnls(components @ components.T + self._penalty, X @ components.T)
