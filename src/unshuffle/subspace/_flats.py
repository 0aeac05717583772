"""Fitting the subspaces themselves, where there are many samples and few dimensions.

Subspaces that overlap mislead any graph along their intersections; a model of each does not.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, digamma, logsumexp, softmax

from unshuffle._core.arrays import Floats, Ints

_MOST_FEATURES = 64
_MOST_STEPS = 60
_THINNEST = 1e-6  # of a subspace's widest variance
_VARIANCE_DROP = 10  # from the last direction of a subspace to the first outside it
_MOST_RESIDUAL = 0.2  # the share of the variance that may lie outside
_SLACK = 0.5  # in log density
_ISOTROPY = 6  # the most ratio of variances outside, where noise is alike in every direction


class Mixture(NamedTuple):
    log_likelihood: float  # per sample, up to a constant
    whiteners: Floats  # one matrix for each cluster


def can_fit(rows: Floats, labels: Ints) -> bool:
    sizes = np.bincount(labels)
    width = rows.shape[1]
    return 1 < width <= _MOST_FEATURES and len(sizes) > 1 and sizes.min() >= 2 * width


def log_densities(rows: Floats, whiteners: Floats) -> tuple[Floats, Floats]:
    """Of unit rows under each angular Gaussian; also their squared Mahalanobis lengths."""
    squares = np.column_stack([np.square(rows @ each).sum(axis=1) for each in whiteners]) + 1e-300
    volumes = np.linalg.slogdet(whiteners.transpose(0, 2, 1) @ whiteners)[1] / 2
    return volumes - whiteners.shape[2] / 2 * np.log(squares), squares


def responsibilities(rows: Floats, whiteners: Floats) -> Floats:
    """The probability of each cluster, for each unit row."""
    densities, _ = log_densities(rows, whiteners)
    return softmax(densities, axis=1)


def fit_flats(rows: Floats, labels: Ints) -> Mixture | None:
    """A mixture of angular Gaussians (Tyler 1987) by EM from `labels`.

    None unless every cluster turns out thin in some directions.
    """
    sizes, axes = np.linalg.eigh(rows.T.astype(float) @ rows)
    span = axes[:, sizes > 1e-10 * sizes[-1]]
    rows = rows @ span
    shares = np.eye(labels.max() + 1)[labels]
    squares: Floats = np.ones(shares.shape)
    fit = -np.inf
    for _ in range(_MOST_STEPS):
        if shares.sum(axis=0).min() < 2 * rows.shape[1] or rows.shape[1] < 2:
            return None
        variances, axes = np.linalg.eigh(
            [(rows.T * weights) @ rows for weights in (shares / squares).T]
        )
        variances = np.maximum(variances / variances[:, -1:], _THINNEST)
        whiteners = axes / np.sqrt(variances)[:, None]
        densities, squares = log_densities(rows, whiteners)
        before = fit
        fit = float(logsumexp(densities, axis=1).mean())
        shares = softmax(densities, axis=1)
        if fit - before < 1e-3:
            break
    residual = variances.cumsum(axis=1)[:, :-1] / variances.sum(axis=1, keepdims=True)
    thin = (variances[:, 1:] >= _VARIANCE_DROP * variances[:, :-1]) & (residual <= _MOST_RESIDUAL)
    thin &= variances[:, :-1] <= _ISOTROPY * variances[:, :1]
    none_empty = len(set(shares.argmax(axis=1))) == len(whiteners)
    flat = (
        thin.any(axis=1).all()
        and fit - np.log(len(whiteners)) > _neighbour_log_density(rows) - _SLACK
    )
    return Mixture(fit, span @ whiteners) if none_empty and flat else None


def _neighbour_log_density(rows: Floats) -> float:
    """The mean log density by the nearest neighbours, which on a curved set no subspace matches."""
    cosines = np.abs(rows[:: 1 + len(rows) // 300] @ rows.T)
    third = np.partition(cosines, -4, axis=1)[:, -4]
    caps = betainc((rows.shape[1] - 1) / 2, 0.5, np.clip(1 - third**2, _THINNEST, 1))
    return float(digamma(3) - np.log(len(rows)) - np.log(caps).mean())
