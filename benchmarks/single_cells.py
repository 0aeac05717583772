"""Sparse counts like those of single cells, with or without kinds of cell."""

import numpy as np
from scipy import sparse
from scipy.optimize import brentq

UNEVEN = (25, 18, 12, 10, 8, 6, 5, 4, 3, 2.5, 2, 1.5, 1, 0.7, 0.5, 0.3, 0.2)
_ON_PATH = 400


def single_cells(
    n,
    p,
    shares=(1,),
    *,
    density=0.1,
    markers=40,
    fold=6,
    depth=0.5,
    burst=1.3,
    programmes=0,
    path=None,
    seed=0,
):
    """A CSR matrix of float32, and each cell's kind.

    Each kind has `markers` genes raised `fold` times. `depth` is the standard deviation of the log
    depth, and reads come in bursts of mean size `burst`. Each of the `programmes` moves 100 genes
    by a skewed activity. Along a `path`, genes peak in turn, each for that share of its length.
    """
    rng = np.random.default_rng(seed)
    base = rng.lognormal(0, 1.5, p)
    base *= brentq(lambda level: np.mean(-np.expm1(-level * base)) - density, 1e-6, 1e3)

    def genes(count):
        return rng.choice(p, min(count, p), replace=False, p=np.sqrt(base) / np.sqrt(base).sum())

    logs = np.tile(np.log(base), (len(shares), 1)).astype(np.float32)
    for kind in logs if len(shares) > 1 else ():
        kind[genes(markers)] += np.log(fold)
    moves = np.zeros((programmes, p), np.float32)
    for move in moves:
        move[genes(100)] = rng.normal(0.3, 0.15, 100)
    on_path = genes(_ON_PATH)
    peaks = rng.random(len(on_path))
    kinds = rng.choice(len(shares), n, p=np.divide(shares, sum(shares)))

    parts = []
    for some in np.array_split(kinds, 1 + n * p // 2_000_000):
        rates = logs[some] + rng.normal(0, depth, (len(some), 1)).astype(np.float32)
        if programmes:
            rates += rng.exponential(1, (len(some), programmes)).clip(max=5) @ moves
        if path:
            rates[:, on_path] += 2.5 * np.exp(
                -0.5 * ((rng.random((len(some), 1)) - peaks) / path) ** 2
            )
        parts.append(_reads(np.exp(rates), burst, rng))
    return sparse.vstack(parts, format="csr"), kinds


def donor_cells(n, p, shares, *, donors=4, shared=0.5, by_kind=0.7, evenness=2, seed=0):
    """Counts, each cell's kind, and its donor. A kind has 40 genes raised fivefold.

    A donor moves the log rates of a fifth of the genes with a standard deviation of `shared`, and
    in each kind another fifth by `by_kind`. The lower `evenness`, the more donors differ in kinds.
    """
    rng = np.random.default_rng(seed)
    k = len(shares)
    logs = np.tile(rng.normal(-2, 1.3, p), (donors, k, 1))
    for kind in range(k if k > 1 else 0):
        logs[:, kind, rng.choice(p, 40, replace=False)] += np.log(5)
    for spread, shape in ((shared, (donors, 1, p)), (by_kind, (donors, k, p))):
        logs += rng.normal(0, spread, shape) * (rng.random(shape) < 0.2)
    make_up = np.array(shares) * rng.dirichlet(np.full(k, evenness), donors)
    make_up /= donors * make_up.sum(axis=1, keepdims=True)
    donor, kinds = np.divmod(rng.choice(donors * k, n, p=make_up.ravel()), k)
    depths = rng.normal(0, 0.4, n) + rng.normal(0, 0.2, donors)[donor]
    parts = [
        _reads(np.exp(logs[donor[some], kinds[some]] + depths[some, None]), 1.3, rng)
        for some in np.array_split(np.arange(n), 1 + n * p // 2_000_000)
    ]
    return sparse.vstack(parts, format="csr"), kinds, donor


def _reads(rates, burst, rng):
    """One Poisson process over all cells of the matrix, which spends nothing on the zeros."""
    ends = rates.ravel().cumsum(dtype=float)
    hits = np.searchsorted(ends, np.sort(rng.random(rng.poisson(ends[-1]))) * ends[-1])
    sizes = rng.geometric(1 / burst, len(hits)).astype(np.float32)
    return sparse.csr_array((sizes, np.divmod(hits.astype(np.int32), rates.shape[1])), rates.shape)
