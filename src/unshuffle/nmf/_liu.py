"""Liu's sparse NMF."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_number
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._divergence import (
    divergence_weights,
    multiplicative_run,
    new_unit_components,
    new_weights,
    unit_sum,
)
from unshuffle.nmf._loop import Factors
from unshuffle.nmf._ratios import Ratios, ratios_of
from unshuffle.nmf._solvers import Starter


class LiuRule(NamedTuple):
    ratios: Ratios
    penalty: float

    def step(self, weights: Floats, components: Floats) -> Factors:
        components = unit_sum(components)
        weights = new_weights(self.ratios, weights, components, 1 + self.penalty)
        return weights, new_unit_components(self.ratios, weights, components)

    def objective(self, weights: Floats, components: Floats) -> float:
        return self.ratios.divergence(weights, components) + self.penalty * weights.sum(dtype=float)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class LiuNMF(Factoriser):
    """NMF that minimises the Kullback-Leibler divergence plus an L1 penalty on the weights.

    With components that sum to 1, the penalty only divides the weights by 1 + penalty, so the
    clusters are those of `NMF`.

    Parameters
    ----------
    penalty : float, default=0.1
        The factor on the sum of the weights.

    References
    ----------
    Liu, Zheng and Lu (2003).

    Examples
    --------
    >>> from unshuffle.nmf import LiuNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = LiuNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    penalty: float = 0.1
    least_squares = False

    def _starter(self, X: Any, unit: float) -> Starter:
        check_number("penalty", self.penalty)
        rule = LiuRule(ratios_of(X, unit, self.n_clusters), float(self.penalty))
        return partial(multiplicative_run, rule)

    def _weights(self, X: Any, components: Floats) -> Floats:
        return divergence_weights(X, components) / (1 + self.penalty)
