"""NMF as Lee and Seung defined it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.devices import check_device
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._runtime.parallel import resumable_map
from unshuffle.nmf._base import Batch, Factoriser
from unshuffle.nmf._divergence import divergence_weights
from unshuffle.nmf._loop import (
    Factorisation,
    RuleRun,
    Stopping,
    extrapolate_by_ratio,
)
from unshuffle.nmf._solvers import Starter, divergence_starter, hals_starter
from unshuffle.nmf._squares import LeeSeungRule, Squares, least_squares_weights, narrowed


@dataclass(eq=False, repr=False, kw_only=True)
class _OnAnyDevice(Factoriser):
    """A `Factoriser` that can also run on a GPU.

    Parameters
    ----------
    device : {"cpu", "cuda"}, default="cpu"
        "cuda" fits all starts as one batch on an NVIDIA GPU, and needs the extra of that name.
    """

    device: str = "cpu"

    def _cuda_solver(self) -> str:
        raise NotImplementedError

    def _check_parameters(self, shape: tuple[int, ...]) -> None:
        super()._check_parameters(shape)
        check_device(self.device)

    def _batches(
        self, X: Any, starter: Callable[[Any, float], Starter], numbers: range, stopping: Stopping
    ) -> Iterator[Batch]:
        if self.device == "cpu":
            return super()._batches(X, starter, numbers, stopping)
        starts = self._starts(X)

        def solve(some: range) -> Batch:
            from unshuffle.nmf._cuda import factorisations  # imports CUDA

            solver = self._cuda_solver()
            fits = factorisations(
                X, self._unit, self.n_clusters, solver, starts, some, stopping, self.n_jobs
            )
            return self._as_batch(fits)

        return resumable_map(solve, [numbers], 1, spread=False)


@documented
@dataclass(eq=False, repr=False)
class NMF(_OnAnyDevice):
    """Non-negative matrix factorisation under the Kullback-Leibler divergence.

    It finds X ≈ weights_ @ components_, and puts each sample in the cluster of its dominant
    component. The usual choice for counts and intensities. X may be sparse.

    The multiplicative updates run in float32. The first fit at each `n_clusters` compiles a
    kernel, which is then cached.

    References
    ----------
    Lee and Seung (2001), for the updates.

    Brunet et al. (2004), for clustering by metagenes.

    Examples
    --------
    >>> from unshuffle.nmf import NMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = NMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.predict([[0, 0, 9]]).tolist()
    [1]
    """

    least_squares = False

    def _cuda_solver(self) -> str:
        return "kl"

    def _starter(self, X: Any, unit: float) -> Starter:
        return divergence_starter(X, unit, self.n_clusters, momentum=self.momentum)

    def _weights(self, X: Any, components: Floats) -> Floats:
        return divergence_weights(X, components)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class FrobeniusNMF(_OnAnyDevice):
    """Non-negative matrix factorisation that minimises the sum of squared errors.

    It finds X ≈ weights_ @ components_, and puts each sample in the cluster of its dominant
    component. It suits noise of constant variance; features with large values dominate the fit.

    Parameters
    ----------
    solver : {"hals", "mu"}, default="hals"
        Hierarchical alternating least squares, or multiplicative updates.

    References
    ----------
    Cichocki and Phan (2009), and Gillis and Glineur (2012), for HALS.

    Lee and Seung (2001), for the multiplicative updates.

    Examples
    --------
    >>> from unshuffle.nmf import FrobeniusNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = FrobeniusNMF(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> round(model.score(X), 2)
    0.99
    """

    solver: str = "hals"

    def _check_parameters(self, shape: tuple[int, ...]) -> None:
        super()._check_parameters(shape)
        if self.solver not in ("hals", "mu"):
            raise InputError(f"solver must be 'hals' or 'mu', not {self.solver!r}.")

    def _cuda_solver(self) -> str:
        return self.solver

    def _starter(self, X: Any, unit: float) -> Starter:
        if self.solver == "mu":
            rule = LeeSeungRule(Squares(X, unit))
            return lambda start: RuleRun(rule, start, np.float64, extrapolate_by_ratio)
        return hals_starter(X, unit, self.n_clusters)

    def _finished(self, fit: Factorisation) -> Factorisation:
        return narrowed(fit) if self.solver == "hals" else fit

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)
