"""Simulated cells: each has one identity programme, and some have activities on top of it."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment


def cells(rng, identities, activities, n=2000, genes=3000, depth=3000, dispersion=0.0, fold=6.0):
    """Counts, and the true shares. All programmes share a baseline, and raise their own genes."""
    k = identities + activities
    programmes = np.tile(rng.lognormal(0, 1, genes), (k, 1))
    own = rng.permutation(genes)[: k * min(100, genes // k)].reshape(k, -1)
    for programme, raised in zip(programmes, own, strict=True):
        programme[raised] *= fold * rng.lognormal(0, 0.4, len(raised))
    programmes /= programmes.sum(axis=1, keepdims=True)

    shares = np.zeros((n, k))
    active = rng.uniform(0.1, 0.7, (n, activities)) * (rng.random((n, activities)) < 0.3)
    active *= 0.85 / np.maximum(active.sum(axis=1, keepdims=True), 0.85)
    shares[:, identities:] = active
    types = rng.choice(identities, n, p=rng.dirichlet(np.full(identities, 8)))
    shares[np.arange(n), types] = 1 - active.sum(axis=1)

    blocks = []
    for some in np.array_split(shares, 1 + n // 2000):
        rates = depth * rng.lognormal(0, 0.35, (len(some), 1)) * (some @ programmes)
        if dispersion:
            rates *= rng.gamma(1 / dispersion, dispersion, rates.shape)
        blocks.append(sparse.csr_array(rng.poisson(rates).astype(np.float32)))
    return sparse.vstack(blocks, "csr"), shares


def matched(truth, found):
    """For each true column, the found one that is paired with it, and their correlation."""
    k = truth.shape[1]
    correlations = np.nan_to_num(np.corrcoef(truth.T, np.asarray(found).T)[:k, k:])
    rows, columns = linear_sum_assignment(-correlations)
    return columns, correlations[rows, columns]
