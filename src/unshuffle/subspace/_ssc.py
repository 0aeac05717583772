"""Sparse subspace clustering, whole and in random blocks."""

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
from unshuffle.subspace._admm import Problem, cold_state, iterate, pose, sliced_state
from unshuffle.subspace._base import Samples, SelfExpressive

_BAND = 128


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

    def _posed(self, samples: Samples, members: Ints) -> Problem:
        X = samples.X[samples.firsts[members]].astype(float)
        return pose(X / (np.abs(X).max() or 1), self.alpha, self.errors, self.affine)

    def _in_bands(self, solve: Callable[[Ints], tuple[Floats, int]], n: int) -> Sparse:
        def work(rows: slice) -> tuple[Sparse, int]:
            coefficients, steps = solve(np.arange(rows.start, rows.stop))
            return sparse.csr_array(coefficients, dtype=float), steps

        size = max(-(-n // (2 * -(-n // (2 * _BAND)))), 32)  # an even number of equal bands
        bands, steps = zip(*spread_map(work, runs_of(n, size), self.n_jobs), strict=True)
        self.n_iter_ = max(steps)
        return sparse.vstack(bands, "csr")

    def _coefficients(self, samples: Samples) -> Sparse:
        problem = self._posed(samples, np.arange(len(samples.rows)))

        def solve(own: Ints) -> tuple[Floats, int]:
            state = cold_state(problem, len(own))
            return state.coefficients, iterate(problem, state, own, self.max_iter, self.tol)

        return self._in_bands(solve, len(samples.rows))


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
        if (cells := 3 * (self.n_blocks + 1) * n * p) > 8 * MAX_CELLS:
            raise InputError(
                f"The blocks would take {cells * 4 / 1e9:,.0f} GB of memory; the limit is 8 GB."
            )

    def _coefficients(self, samples: Samples) -> Sparse:
        n = len(samples.rows)
        blocks = draw_blocks(n, self.n_blocks, self.block_share, stream(samples.seed, "blocks"))
        warm = self.warm_steps is not None and min(map(len, blocks)) < n
        posed = parallel_map(
            lambda members: self._posed(samples, members),
            [*blocks, *[np.arange(n)] * warm],
            self.n_jobs,
        )
        parts = list(posed)

        def solve(own: Ints) -> tuple[Floats, int]:
            total = np.zeros((len(own), n))
            whole = cold_state(parts[-1], len(own))
            steps = 0
            if warm:
                steps = iterate(parts[-1], whole, own, -(-2 * self.max_iter // 3), self.tol)
            for members, part in zip(blocks, parts, strict=False):
                _, rows, places = np.intersect1d(own, members, True, True)
                if not len(rows):
                    continue
                state = (
                    sliced_state(whole, parts[-1], part, rows, members)
                    if warm
                    else cold_state(part, len(rows))
                )
                most = self.warm_steps if warm and self.warm_steps else self.max_iter
                steps = max(steps, iterate(part, state, places, most, self.tol))
                total[np.ix_(rows, members)] += state.coefficients
            return total / len(blocks), steps

        return self._in_bands(solve, n)


def draw_blocks(n: int, count: int, share: float, rng: np.random.Generator) -> list[Ints]:
    """Independent subsets. A sample that is in none joins one of them."""
    members = np.zeros((count, n), bool)
    for block in members:
        block[rng.permutation(n)[: max(round(share * n), 2)]] = True
    missed = np.flatnonzero(~members.any(axis=0))
    members[rng.integers(count, size=len(missed)), missed] = True
    return [np.flatnonzero(block) for block in members]
