"""NMF as Lee and Seung defined it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle.nmf._base import Factoriser, Starter
from unshuffle.nmf._divergence import DivergenceRule, divergence_weights, multiplicative_run
from unshuffle.nmf._fused import FusedRatios, FusedRun
from unshuffle.nmf._loop import Factorisation, RuleRun, ahead_by_difference, ahead_by_ratio
from unshuffle.nmf._ratios import ratios_of
from unshuffle.nmf._squares import HalsRule, LeeSeungRule, Squares, least_squares_weights, tightened


@dataclass(eq=False, repr=False)
class NMF(Factoriser):
    """NMF under the Kullback-Leibler divergence (Lee and Seung 2001; Brunet et al. 2004).

    The updates run in float32. The first fit at each `n_clusters` compiles a kernel, which is then
    cached. See `Factoriser` for the parameters and attributes.
    """

    least_squares = False

    def _starter(self, X: Any, unit: float) -> Starter:
        ratios = ratios_of(X, unit, self.n_clusters)
        if self.momentum and isinstance(ratios, FusedRatios):
            return partial(FusedRun, ratios)
        return partial(multiplicative_run, DivergenceRule(ratios))

    def _weights(self, X: Any, components: Floats) -> Floats:
        return divergence_weights(X, components)


@dataclass(eq=False, repr=False, kw_only=True)
class FrobeniusNMF(Factoriser):
    """NMF that minimises the sum of squared errors. See `Factoriser` for the rest.

    Parameters
    ----------
    solver : {"hals", "mu"}, default="hals"
        Hierarchical alternating least squares, or Lee and Seung's (2001) multiplicative updates.
    """

    solver: str = "hals"

    def _starter(self, X: Any, unit: float) -> Starter:
        if self.solver not in ("hals", "mu"):
            raise InputError(f"solver must be 'hals' or 'mu', not {self.solver!r}.")
        if self.solver == "mu":
            rule = LeeSeungRule(Squares(X, unit))
            return lambda start: RuleRun(rule, start, np.float64, ahead_by_ratio)
        hals = HalsRule(Squares(X, unit, np.float32))
        return lambda start: RuleRun(
            hals, hals.squares.levelled(start), np.float32, ahead_by_difference
        )

    def _finished(self, fit: Factorisation) -> Factorisation:
        return tightened(fit) if self.solver == "hals" else fit

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)
