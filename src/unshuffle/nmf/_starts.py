"""The initial factors."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import leading_svd
from unshuffle._core.errors import InputError
from unshuffle.nmf._loop import FLOOR, Factors

STARTS = ("random", "nndsvd", "ica")
_MOST_BY_GRAM = 200  # samples or features, up to which the Gram matrix gives the quickest SVD
_ZERO_FILL = 0.01  # of a factor's mean: a zero would stay zero under multiplicative updates


def random_start(shape: tuple[int, ...], k: int, rng: np.random.Generator) -> Factors:
    draws = 1 - rng.random((k, sum(shape)), np.float32)
    return draws[:, : shape[0]].T, draws[:, shape[0] :]


def half_normal_start(shape: tuple[int, ...], k: int, rng: np.random.Generator) -> Factors:
    """From these, HALS reaches the better minima more often than from uniform draws."""
    draws = np.abs(rng.standard_normal((k, sum(shape)), np.float32)) + FLOOR
    return draws[:, : shape[0]].T, draws[:, shape[0] :]


def nndsvd_start(X: Any, k: int) -> Factors:
    """Boutsidis and Gallopoulos (2008): of each singular pair, the sign with the larger norm."""
    left, singular_values, right = _leading_svd(X, k)
    weights = np.zeros((X.shape[0], k))
    components = np.zeros((k, X.shape[1]))
    for a, value in enumerate(singular_values):
        parts = [(np.maximum(s * left[:, a], 0), np.maximum(s * right[a], 0)) for s in (1, -1)]
        u, v = max(parts, key=lambda part: np.linalg.norm(part[0]) * np.linalg.norm(part[1]))
        if u.any() and v.any():
            balance = np.sqrt(np.linalg.norm(v) / np.linalg.norm(u))
            weights[:, a] = value**0.5 * u * balance
            components[a] = value**0.5 * v / balance
    return _zeros_filled(weights), _zeros_filled(components)


def ica_start(X: Any, k: int, rng: np.random.Generator) -> Factors:
    """Independent sources across the features, each turned to have its long tail upward."""
    from sklearn.decomposition import FastICA  # slow to import

    _, singular_values, axes = _leading_svd(X, k)
    axes = axes[singular_values > 1e-6 * singular_values[0]]
    weights = rng.uniform(0, _ZERO_FILL, (X.shape[0], k))
    components = rng.uniform(0, _ZERO_FILL, (k, X.shape[1]))
    # Whitened here, since FastICA would divide by the length of a direction that holds nothing.
    _, spreads, whitened = np.linalg.svd(
        axes - axes.mean(axis=1, keepdims=True), full_matrices=False
    )
    whitened = whitened[spreads > 1e-6] * np.sqrt(X.shape[1])
    if count := len(whitened):
        ica = FastICA(whiten=False, random_state=int(rng.integers(2**31 - 1)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a start need not have converged
            sources = ica.fit_transform(whitened.T).T
        sources *= np.where(np.sum(sources**3, axis=1) < 0, -1, 1)[:, None]
        components[:count] = np.maximum(sources, 0)
        weights[:, :count] = np.maximum(X @ np.linalg.pinv(components[:count]), 0)
    return _zeros_filled(weights), _zeros_filled(components)


def given_start(init: Any, shape: tuple[int, ...], k: int, unit: float) -> Factors:
    """Check the user's factors, which are in the units of the data."""
    wanted = (shape[0], k), (k, shape[1])
    factors = [np.asarray(f, float) for f in init] if isinstance(init, tuple | list) else []
    if tuple(factor.shape for factor in factors) != wanted:
        raise InputError(
            f"init must be one of {', '.join(STARTS)}, or weights of shape {wanted[0]} and "
            f"components of shape {wanted[1]}."
        )
    if not all(np.isfinite(factor).all() and factor.min() >= 0 for factor in factors):
        raise InputError("The factors in init must be finite and not negative.")
    return np.maximum(factors[0] / unit, FLOOR), np.maximum(factors[1], FLOOR)


def _leading_svd(X: Any, k: int) -> tuple[Floats, Floats, Floats]:
    if min(X.shape) > _MOST_BY_GRAM or sparse.issparse(X):
        return leading_svd(X, k)
    if len(X) > X.shape[1]:
        right, singular_values, left = _leading_svd(X.T, k)
        return left.T, singular_values, right.T
    eigenvalues, eigenvectors = np.linalg.eigh(X @ X.T)
    squares = eigenvalues[::-1][:k]
    left = eigenvectors[:, ::-1][:, :k]
    singular_values = np.sqrt(np.maximum(squares, 1e-14 * squares[0] + 1e-300))
    return left, singular_values, (left / singular_values).T @ X


def _zeros_filled(factor: Floats) -> Floats:
    return np.maximum(factor, _ZERO_FILL * (factor.mean() or 1))
