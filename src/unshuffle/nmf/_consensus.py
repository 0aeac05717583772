"""Consensus NMF: the components that many starts agree on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_above
from unshuffle._core.seeds import as_seed, stream
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.nmf._agreement import MAX_DISTANCE, consensus, judged_rows
from unshuffle.nmf._base import Batch
from unshuffle.nmf._loop import Factorisation, Factors, Stopping
from unshuffle.nmf._low_rank import MOST_MOMENTUM, LowRankSquares, dimensions, low_rank
from unshuffle.nmf._plain import _OnAnyDevice
from unshuffle.nmf._solvers import Starter, hals_starter, starter_on, unit_of
from unshuffle.nmf._squares import Squares, least_squares_weights, narrowed, refitted
from unshuffle.nmf._starts import half_normal_start

_MOST_POOLED = 250_000_000  # numbers, in the components of all starts


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class ConsensusNMF(_OnAnyDevice):
    """The consensus of many least-squares factorisations, as in cNMF.

    The components of all starts are pooled. Those without near neighbours are dropped, the rest
    are clustered, and each cluster's median is a component. The weights then follow by
    non-negative least squares. X may be sparse, and stays so on the CPU.

    It takes X as it is. `unshuffle.decompose` also chooses and scales the genes, and the rank.

    Parameters
    ----------
    init : {"random", "nndsvd", "ica"} or (weights, components), default="random"
        The initial factors. The random ones are half-normal draws, as in cNMF. NNDSVD and given
        factors are one start, which leaves nothing to take a consensus of.
    n_init : int, default=100
        The number of starts.
    max_iter : int, default=1000
    tol : float, default=1e-4
    max_distance : float, default=0.5
        A component of unit length is dropped if its mean distance to its nearest others, 0.3 for
        each start, is this or more. 2 keeps all, as does a value that would leave under a quarter.
    compress : bool, default=True
        On the CPU, run the starts on the leading 2 × n_clusters + 20 singular vectors of X, which
        is several times faster. The weights are always fitted to X itself.

    Attributes
    ----------
    stability_ : ndarray of shape (n_clusters,)
        For each component, the share of starts that found it.
    n_iter_ : int
        The most iterations that a start took.

    References
    ----------
    Kotliar et al. (2019).

    Examples
    --------
    >>> from unshuffle.nmf import ConsensusNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = ConsensusNMF(2, n_init=20, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.stability_.tolist()
    [1.0, 1.0]
    """

    n_init: int = 100
    max_iter: int = 1000
    tol: float = 1e-4
    max_distance: float = MAX_DISTANCE
    compress: bool = True

    def _check_parameters(self, shape: tuple[int, ...]) -> None:
        super()._check_parameters(shape)
        check_above("max_distance", self.max_distance, 0)
        if self.n_init * self.n_clusters * shape[1] > _MOST_POOLED:
            raise InputError(
                f"The components of {self.n_init:,} starts would hold over {_MOST_POOLED:,} "
                "numbers. Use fewer starts or fewer features."
            )

    def _cuda_solver(self) -> str:
        return "hals"

    def _starter(self, X: Any, unit: float) -> Starter:
        if not self.compress or min(X.shape) <= 2 * dimensions(self.n_clusters):
            return hals_starter(X, unit, self.n_clusters)
        return starter_on(LowRankSquares(low_rank(X, unit, self.n_clusters)))

    def _starts(self, X: Any) -> Callable[[int], Factors]:
        if str(self.init) != "random":
            return super()._starts(X)
        shape, k, seed = X.shape, self.n_clusters, as_seed(self.random_state)
        return lambda number: half_normal_start(shape, k, stream(seed, number))

    def _as_batch(self, fits: Iterable[Factorisation]) -> Batch:
        """The components of every start, and no weights."""
        labels, components, n_iter = [], [], 0
        for fit in map(narrowed, fits):
            labels.append(self._dominant_components(fit).astype(np.int32))
            components.append(fit.components.astype(np.float32))
            n_iter = max(n_iter, fit.n_iter)
        return np.array(labels), np.empty(0), np.array(components), 0.0, n_iter

    def _fit(self, X: Any, starter: Callable[[Any, float], Starter]) -> Self:
        self._check_parameters(X.shape)
        self._unit = unit_of(X)
        stopping = Stopping(self.max_iter, self.tol, self.momentum, MOST_MOMENTUM)
        with one_blas_thread():
            batches = self._batches(X, starter, self._start_numbers(), stopping)
            labels, _, found, _, n_iter = zip(*batches, strict=True)
            judged = Squares(X[judged_rows(X.shape[0])], self._unit, np.float32)
            agreed = consensus(np.concatenate(found), judged, self.max_distance)
            fit = Factorisation(np.empty(0), agreed.components, 0.0, max(n_iter))
            self._set_attributes(refitted(fit, X, self._unit), X)
        self.start_labels_ = np.vstack(labels)
        self.stability_ = agreed.stability[self._order]
        return self

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)
