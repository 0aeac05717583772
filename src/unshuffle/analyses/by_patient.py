"""Tests of association among samples of which several come from one patient.

Two variables can go together between patients, which is tested on each patient's means, or within
them. The statistic of each is the largest standardised covariance of two indicators or ranks, as
in the conditional tests of Strasser and Weber (1999).
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.labels import indicators
from unshuffle._core.seeds import stream

_SHUFFLES = 20_000
_ENOUGH_HITS = 200
_LEAST_EXPECTED = 5  # in a cell of a table, for the normal approximation
_ROUNDING = 1e-9


def patient_codes(patients: pd.Series | None, name: str, samples: pd.Index) -> Ints | None:
    """A number for each sample's patient, or None if the samples count singly for this column.

    They do if no patient has several, and for the column that names the patients.
    """
    if patients is None or name == patients.name:
        return None
    codes = pd.factorize(patients.reindex(samples))[0]
    is_unknown = codes < 0
    codes[is_unknown] = codes.max() + 1 + np.arange(is_unknown.sum())
    return codes if codes.max() + 1 < len(codes) else None


def first_samples(patients: Ints) -> Ints:
    return np.unique(patients, return_index=True)[1]


def varies_within(values: Floats | Ints, patients: Ints) -> bool:
    return bool(np.any(values != values[first_samples(patients)][patients]))


def p_by_patient(
    first: Floats | Ints, second: Floats | Ints, patients: Ints, seed: int
) -> tuple[str, float]:
    """The name of the test and its p-value. Floats are quantities, and integers categories."""
    between = _between(_means(first, patients), _means(second, patients), seed)
    within = _within(_scores(first), _scores(second), patients)
    if within is None:
        return "permutation, by patient", 1.0 if between is None else between
    if between is None:
        return "Cochran-Mantel-Haenszel, by patient", within
    return "permutation and Cochran-Mantel-Haenszel, by patient", min(1.0, 2 * min(between, within))


def _scores(values: Floats | Ints) -> Sparse:
    """A column of ranks, or an indicator for each category. One serves for two categories."""
    if values.dtype.kind == "f":
        return sparse.csr_array(pd.DataFrame(values).rank(pct=True).to_numpy())
    columns = indicators(values.astype(int))
    return columns[:, :1] if columns.shape[1] == 2 else columns


def _means(values: Floats | Ints, patients: Ints) -> Floats:
    """By patient, the rank of the mean or the share of each category. Standardised, if varying."""
    if values.dtype.kind == "f":
        means = pd.DataFrame(values).groupby(patients).mean().rank().to_numpy()
    else:
        means = _sums(_scores(values), patients) / np.bincount(patients)[:, None]
    means = means[:, np.ptp(means, axis=0) > _ROUNDING]
    return (means - means.mean(axis=0)) / means.std(axis=0)


def _sums(scores: Sparse, patients: Ints) -> Floats:
    return (indicators(patients).T @ scores).toarray()


def _between(first: Floats, second: Floats, seed: int) -> float | None:
    """Shuffle whole patients. None if they are all alike on either side."""
    if not first.size or not second.size:
        return None
    n = len(first)
    products = np.abs(first.T @ second)
    if n >= _LEAST_EXPECTED * np.max(first**2) * np.max(second**2):
        return _bonferroni(products * np.sqrt(n - 1) / n)

    narrow, wide = sorted((first, second), key=np.size)
    observed = products.max() * (1 - _ROUNDING)
    rng = stream(seed, "patients")
    batch = int(np.clip(2_000_000 // (narrow.size + products.size), 10, 1000))
    drawn = hits = 0
    while drawn < min(_SHUFFLES, 100 * batch) and hits < _ENOUGH_HITS:
        orders = rng.permuted(np.tile(np.arange(n), (batch, 1)), axis=1)
        shuffled = narrow.T[:, orders] @ wide
        hits += int(np.sum(np.abs(shuffled).max(axis=(0, 2)) >= observed))
        drawn += batch
    return (hits + 1) / (drawn + 1)


def _within(first: Sparse, second: Sparse, patients: Ints) -> float | None:
    """Cochran, Mantel and Haenszel's test with patients as strata. None if none varies in both."""
    sizes = np.bincount(patients)[:, None]
    sums = [_sums(scores, patients) for scores in (first, second)]
    squares = [
        _sums(scores.power(2), patients) - total**2 / sizes
        for scores, total in zip((first, second), sums, strict=True)
    ]
    squares = [np.where(each > _ROUNDING * sizes, each, 0) for each in squares]
    excess = (first.T @ second).toarray() - (sums[0] / sizes).T @ sums[1]
    variances = (squares[0] / np.maximum(sizes - 1, 1)).T @ squares[1]
    varies = variances > 0
    return _bonferroni(excess[varies] / np.sqrt(variances[varies])) if varies.any() else None


def _bonferroni(z: Floats) -> float:
    return min(1.0, float(2 * z.size * ndtr(-np.abs(z).max())))
