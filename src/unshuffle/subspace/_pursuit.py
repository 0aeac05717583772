"""Self-expression by greedy pursuit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.parameters import check_count, check_number
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import runs_of, spread_map
from unshuffle.subspace._base import Samples, SelfExpressive

_BLOCK = 64
_EXPLAINED = 1e-10  # a gain in squared length under which a sample needs no further atom


def pursue(
    rows: Floats,
    subsets: Mask,
    n_atoms: int,
    damping: float,
    rounds: int,
    tol: float,
    n_jobs: int | None,
) -> tuple[Sparse, int]:
    """The consensus of damped pursuits, one for each row of `subsets`; and its rounds."""
    n_atoms = min(n_atoms, max(rows.shape[1] - 1, 1))  # any more would rebuild any sample at all
    gram = rows.astype(float) @ rows.T.astype(float)

    def work(some: slice) -> tuple[Sparse, int]:
        consensus = np.zeros((some.stop - some.start, len(gram)))
        steps = [
            _consensus_pursuit(
                gram, some.start + place, subsets, n_atoms, damping, rounds, tol, row
            )
            for place, row in enumerate(consensus)
        ]
        return sparse.csr_array(consensus), max(steps)

    blocks, steps = zip(*spread_map(work, runs_of(len(gram), _BLOCK), n_jobs), strict=True)
    return sparse.vstack(blocks, "csr"), max(steps)


@kernel
def _consensus_pursuit(
    gram: Floats,
    own: int,
    subsets: Mask,
    n_atoms: int,
    damping: float,
    rounds: int,
    tol: float,
    consensus: Floats,
) -> int:
    """Fill `consensus` with the coefficients of the sample `own`; return the rounds taken."""
    n = len(gram)
    mean = np.empty(n)
    correlations = np.empty(n)
    free = np.empty(n, np.bool_)
    chosen = np.empty(n_atoms, np.int64)
    weights = np.empty(n_atoms)
    factor = np.empty((n_atoms, n_atoms))
    for step in range(rounds):
        mean[:] = 0
        for subset in range(len(subsets)):
            for atom in range(n):
                free[atom] = subsets[subset, atom] and atom != own
                correlations[atom] = gram[own, atom]
            count = 0
            while count < n_atoms:
                best = -1
                most = -np.inf
                for atom in range(n):
                    agreed = consensus[atom]
                    gain = correlations[atom] ** 2 + damping * agreed * (
                        2 * correlations[atom] - agreed
                    )
                    if gain > most and free[atom]:
                        best = atom
                        most = gain
                if best < 0 or abs(most) < _EXPLAINED:
                    break
                chosen[count] = best
                free[best] = False
                if not _extend_cholesky(gram, damping, chosen, count, factor):
                    break
                count += 1
                for place in range(count):
                    weights[place] = gram[own, chosen[place]] + damping * consensus[chosen[place]]
                _solve_cholesky(factor, count, weights)
                for atom in range(n):
                    correlations[atom] = gram[own, atom]
                for place in range(count):
                    weight = weights[place]
                    other = chosen[place]
                    for atom in range(n):
                        correlations[atom] -= weight * gram[other, atom]
            for place in range(count):
                mean[chosen[place]] += weights[place] / len(subsets)
        change = size = 0.0
        for atom in range(n):
            change += (mean[atom] - consensus[atom]) ** 2
            size += mean[atom] ** 2
            consensus[atom] = mean[atom]
        if change <= tol**2 * size:
            return step + 1
    return rounds


@kernel
def _extend_cholesky(
    gram: Floats, damping: float, chosen: Ints, count: int, factor: Floats
) -> bool:
    """Add a row to the Cholesky factor, unless the new atom depends on the others."""
    for column in range(count + 1):
        value = gram[chosen[count], chosen[column]] + damping * (column == count)
        for inner in range(column):
            value -= factor[count, inner] * factor[column, inner]
        if column == count and value < 1e-12:
            return False
        factor[count, column] = (
            np.sqrt(value) if column == count else value / factor[column, column]
        )
    return True


@kernel
def _solve_cholesky(factor: Floats, count: int, values: Floats) -> None:
    """Solve in place, by forward and back substitution."""
    for row in range(count):
        for column in range(row):
            values[row] -= factor[row, column] * values[column]
        values[row] /= factor[row, row]
    for row in range(count - 1, -1, -1):
        for column in range(row + 1, count):
            values[row] -= factor[column, row] * values[column]
        values[row] /= factor[row, row]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class PursuitSubspace(SelfExpressive):
    """Sparse subspace clustering by orthogonal matching pursuit (SSC-OMP).

    Each sample, scaled to unit length, greedily picks a few others that reconstruct it. Spectral
    clustering cuts the graph of the coefficients.
    Do not centre X: the subspaces pass through the origin.

    Parameters
    ----------
    n_atoms : int, default=5
        The most samples that reconstruct each one; about the dimension of the subspaces.

    References
    ----------
    You, Robinson and Vidal (2016).

    Examples
    --------
    Samples from two planes in ten dimensions:

    >>> import numpy as np
    >>> from unshuffle.subspace import PursuitSubspace
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)) for n in (30, 20)])
    >>> model = PursuitSubspace(n_clusters=2).fit(X)
    >>> model.labels_.tolist() == [0] * 30 + [1] * 20
    True
    """

    n_atoms: int = 5

    def _check_parameters(self, n: int, p: int) -> None:
        super()._check_parameters(n, p)
        check_count("n_atoms", self.n_atoms, 1, 1000)

    def _coefficients(self, samples: Samples) -> Sparse:
        everyone = np.ones((1, len(samples.rows)), bool)
        coefficients, _ = pursue(
            samples.rows, everyone, self.n_atoms, damping=0.0, rounds=1, tol=0.0, n_jobs=self.n_jobs
        )
        return coefficients


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class StochasticSubspace(PursuitSubspace):
    """Stochastic sparse subspace clustering (S3COMP-C).

    Matching pursuits on random subsets of the samples are pulled towards their mean, which gives
    a better connected graph than one pursuit does.
    Do not centre X: the subspaces pass through the origin.

    Parameters
    ----------
    n_subsets : int, default=15
        The number of random subsets.
    dropout : float, default=0.3
        The fraction of the samples that each subset leaves out; below 1.
    damping : float, default=0.05
        The penalty on a subset's departure from the consensus.
    max_iter : int, default=10
        The most rounds of consensus; 1 gives plain S3COMP.
    tol : float, default=0.01
        A sample is done when a round changes its coefficients by no more than this fraction.

    Attributes
    ----------
    n_iter_ : int
        The most rounds that a sample took.

    Notes
    -----
    The defaults are ours, as the paper's settings were not available.

    References
    ----------
    Chen, Li and You (2020). The defaults are ours.

    Examples
    --------
    Samples from two planes in ten dimensions:

    >>> import numpy as np
    >>> from unshuffle.subspace import StochasticSubspace
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)) for n in (30, 20)])
    >>> model = StochasticSubspace(n_clusters=2).fit(X)
    >>> model.labels_.tolist() == [0] * 30 + [1] * 20
    True
    """

    n_subsets: int = 15
    dropout: float = 0.3
    damping: float = 0.05
    max_iter: int = 10
    tol: float = 0.01

    def _check_parameters(self, n: int, p: int) -> None:
        super()._check_parameters(n, p)
        check_count("n_subsets", self.n_subsets, 1, 10_000)
        check_count("max_iter", self.max_iter, 1, 10_000)
        if check_number("dropout", self.dropout, 0, 1) == 1:
            raise InputError("A dropout of 1 leaves no samples. Give a lower one.")
        check_number("damping", self.damping)
        check_number("tol", self.tol)

    def _coefficients(self, samples: Samples) -> Sparse:
        draws = stream(samples.seed, "dropout").random((self.n_subsets, len(samples.rows)))
        coefficients, self.n_iter_ = pursue(
            samples.rows,
            draws >= self.dropout,
            self.n_atoms,
            damping=float(self.damping),
            rounds=self.max_iter,
            tol=float(self.tol),
            n_jobs=self.n_jobs,
        )
        return coefficients
