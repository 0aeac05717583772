"""Sparse subspace clustering, whole and in random blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.parameters import check_above, check_count, check_number
from unshuffle._core.seeds import stream
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import parallel_map, runs_of, spread_map
from unshuffle.subspace._admm import Problem, iterate, make_problem, sliced_state, zero_state
from unshuffle.subspace._base import Samples, SelfExpressive

_BATCH_ROWS = 128


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SparseSubspace(SelfExpressive):
    """Sparse subspace clustering (SSC).

    ADMM finds the coefficients of least L1 norm that reconstruct each sample from the others, and
    spectral clustering cuts their graph. Do not centre X, unless `affine` is set.

    The defaults are the paper's settings for faces. Those for motion are `errors="noise"`,
    `affine=True` and `alpha=800`.

    Parameters
    ----------
    alpha : float, default=20.0
        The cost of reconstruction errors relative to coefficients; above 1.
    errors : {"outliers", "noise", "both"}, default="outliers"
        A few large errors in each sample, small ones everywhere, or both.
    affine : bool, default=False
        Whether the subspaces may miss the origin.
    max_iter : int, default=150
        The most ADMM iterations. As published, this usually ends the fit, and raises no warning.
    tol : float, default=2e-4
        ADMM stops earlier once the norm of its primal residual is this small.

    Attributes
    ----------
    n_iter_ : int
        The most iterations that one run of ADMM took.

    References
    ----------
    Elhamifar and Vidal (2013), "Sparse subspace clustering: algorithm, theory, and applications".

    Examples
    --------
    Samples from two planes in ten dimensions:

    >>> import numpy as np
    >>> from unshuffle.subspace import SparseSubspace
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)) for n in (30, 20)])
    >>> model = SparseSubspace(n_clusters=2).fit(X)
    >>> model.labels_.tolist() == [0] * 30 + [1] * 20
    True
    """

    alpha: float = 20.0
    errors: str = "outliers"
    affine: bool = False
    max_iter: int = 150
    tol: float = 2e-4

    def _check_parameters(self, n: int, p: int) -> None:
        super()._check_parameters(n, p)
        check_above("alpha", self.alpha, 1, 1e6)
        check_choice("errors", self.errors, ("outliers", "noise", "both"))
        check_scalar(self.affine, "affine", (bool, np.bool_))
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)

    def _lift(self, X: Floats) -> Floats:
        if not self.affine:
            return np.zeros(0)
        origin = np.median(X, axis=0)
        return np.append(origin, np.abs(X - origin).max(axis=1).mean() or 1)

    def _problem(self, samples: Samples, members: Ints) -> Problem:
        X = samples.X[samples.firsts[members]].astype(float)
        return make_problem(X / (np.abs(X).max() or 1), self.alpha, self.errors, self.affine)

    def _in_batches(self, solve: Callable[[Ints], tuple[Floats, int]], n: int) -> Sparse:
        def work(rows: slice) -> tuple[Sparse, int]:
            coefficients, steps = solve(np.arange(rows.start, rows.stop))
            return sparse.csr_array(coefficients, dtype=float), steps

        n_batches = 2 * math.ceil(n / (2 * _BATCH_ROWS))  # even, to share among threads
        size = max(math.ceil(n / n_batches), 32)
        batches, steps = zip(*spread_map(work, runs_of(n, size), self.n_jobs), strict=True)
        self.n_iter_ = max(steps)
        return sparse.vstack(batches, "csr")

    def _coefficients(self, samples: Samples) -> Sparse:
        problem = self._problem(samples, np.arange(len(samples.rows)))

        def solve(own: Ints) -> tuple[Floats, int]:
            state = zero_state(problem, len(own))
            steps = iterate(problem, state, own, self.max_iter, self.tol)
            return state.coefficients, steps

        return self._in_batches(solve, len(samples.rows))


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class BlockSubspace(SparseSubspace):
    """Sparse subspace clustering in random blocks.

    It solves the problem of `SparseSubspace` on random subsets of the samples, and cuts the graph
    of the mean coefficients. Do not centre X, unless `affine` is set.

    Parameters
    ----------
    n_blocks : int, default=8
        The number of subsets.
    block_share : float, default=0.85
        The fraction of the samples in each.
    warm_steps : int or None, default=45
        The iterations of each block, which starts from the result of two thirds of `max_iter`
        iterations on all samples. None solves each from zero, which takes over twice as long.

    Notes
    -----
    It follows the paper's abstract and tables. The independent subsets, the mean of signed
    coefficients and the warm start are our choices. It gains little over `SparseSubspace`.

    References
    ----------
    After Zhang, Zheng, Zhang and Zhou (2022), "Sparse subspace clustering method based on random
    blocking".

    Examples
    --------
    Samples from two planes in ten dimensions:

    >>> import numpy as np
    >>> from unshuffle.subspace import BlockSubspace
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)) for n in (30, 20)])
    >>> model = BlockSubspace(n_clusters=2).fit(X)
    >>> model.labels_.tolist() == [0] * 30 + [1] * 20
    True
    """

    n_blocks: int = 8
    block_share: float = 0.85
    warm_steps: int | None = 45

    def _check_parameters(self, n: int, p: int) -> None:
        super()._check_parameters(n, p)
        check_count("n_blocks", self.n_blocks, 1, 1000)
        check_above("block_share", self.block_share, 0, 1)
        if self.warm_steps is not None:
            check_count("warm_steps", self.warm_steps)
        cells = 3 * (self.n_blocks + 1) * n * p
        if cells > 8 * MAX_CELLS:
            raise InputError(
                f"The blocks would take {cells * 4 / 1e9:,.0f} GB of memory; the limit is 8 GB."
            )

    def _coefficients(self, samples: Samples) -> Sparse:
        n = len(samples.rows)
        blocks = draw_blocks(n, self.n_blocks, self.block_share, stream(samples.seed, "blocks"))
        warm = self.warm_steps is not None and min(map(len, blocks)) < n
        # A warm start needs one more problem, the last, on all samples.
        subsets = [*blocks, np.arange(n)] if warm else blocks
        problems = list(
            parallel_map(lambda some: self._problem(samples, some), subsets, self.n_jobs)
        )
        block_steps = self.warm_steps if warm and self.warm_steps else self.max_iter

        def solve(own: Ints) -> tuple[Floats, int]:
            total = np.zeros((len(own), n))
            whole = zero_state(problems[-1], len(own))
            steps = 0
            if warm:
                steps = iterate(
                    problems[-1], whole, own, math.ceil(2 * self.max_iter / 3), self.tol
                )
            for members, problem in zip(blocks, problems, strict=False):
                _, rows, places = np.intersect1d(
                    own, members, assume_unique=True, return_indices=True
                )
                if not len(rows):
                    continue
                if warm:
                    state = sliced_state(whole, problems[-1], problem, rows, members)
                else:
                    state = zero_state(problem, len(rows))
                steps = max(steps, iterate(problem, state, places, block_steps, self.tol))
                total[np.ix_(rows, members)] += state.coefficients
            return total / len(blocks), steps

        return self._in_batches(solve, n)


def draw_blocks(n: int, count: int, share: float, rng: np.random.Generator) -> list[Ints]:
    """Independent subsets. A sample that is in none joins one of them."""
    members = np.zeros((count, n), bool)
    for block in members:
        block[rng.permutation(n)[: max(round(share * n), 2)]] = True
    missed = np.flatnonzero(~members.any(axis=0))
    members[rng.integers(count, size=len(missed)), missed] = True
    return [np.flatnonzero(block) for block in members]
