"""Lays a matrix and its factors out for the Kullback-Leibler kernels."""

import math

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.lanes import WIDTH
from unshuffle.nmf._kl_blas import BlasProblem
from unshuffle.nmf._kl_kernel import FLOOR, kl_steps, kl_terms

MAX_FUSED_RANK = 24  # beyond this the factors spill out of the registers and BLAS is faster


def kl_problem(X: Floats, k: int) -> "FusedProblem | BlasProblem":
    """Scale a non-negative matrix to mean 1 and lay it out, once for all starts at rank `k`."""
    unit = float(X.mean(dtype=np.float64)) or 1.0
    return FusedProblem(X, unit) if k <= MAX_FUSED_RANK else BlasProblem(X, unit)


class FusedProblem:
    def __init__(self, X: Floats, unit: float) -> None:
        self.shape, self.unit = X.shape, unit
        self.long_samples = X.shape[0] > X.shape[1]
        self.blocks = _in_blocks(X if self.long_samples else X.T, unit=unit, padding=0.0)

    def start(self, weights: Floats, components: Floats) -> "FusedRun":
        return FusedRun(self, weights, components)


class FusedRun:
    """One start on its way to a local minimum. The start's overall scale does not matter."""

    def __init__(self, problem: FusedProblem, weights: Floats, components: Floats) -> None:
        self._problem = problem
        long, short = (weights, components.T) if problem.long_samples else (components.T, weights)
        n, k = short.shape
        self._rank = (0,) * k
        self._W = _in_blocks(long, unit=1.0, padding=FLOOR)
        self._H = np.array(short, dtype=np.float32, order="C")
        self._W_before, self._H_before = _aligned(self._W.shape), self._H.copy()
        self._W_before[:] = self._W
        self._scratch = _aligned((n + 1, k, WIDTH)), _aligned((k,))
        self._terms = _aligned((len(self._W), WIDTH))

    def advance(self, momenta: Floats) -> None:
        factors = self._W, self._H, self._W_before, self._H_before
        kl_steps(self._problem.blocks, *factors, momenta, *self._scratch, self._rank)

    def objective(self) -> float:
        kl_terms(self._problem.blocks, self._W, self._H, self._terms, self._rank)
        return max(float(self._terms.sum(dtype=np.float64)), 0.0) * self._problem.unit

    def factors(self) -> tuple[Floats, Floats]:
        """Return weights (samples, k) and components (k, features) in the matrix's own units."""
        long = self._W.transpose(0, 2, 1).reshape(-1, len(self._rank))[: max(self._problem.shape)]
        weights, loadings = (long, self._H) if self._problem.long_samples else (self._H, long)
        return weights.astype(np.float64) * self._problem.unit, loadings.T.astype(np.float64, "C")


def kl_weights(X: Floats, components: Floats, *, max_iter: int = 1000, tol: float = 1e-6) -> Floats:
    """Solve for the weights on fixed `components`, whose rows sum to 1.

    Each sample stops by itself, so that its weights do not depend on the other samples.
    """
    totals = X.sum(axis=1, keepdims=True, dtype=np.float64)
    profiles = X / np.where(totals > 0, totals, 1)
    shares = np.full((len(X), len(components)), 1 / len(components))
    moving = np.flatnonzero(totals > 0)
    for _ in range(max_iter):
        before = shares[moving]
        shares[moving] = before * (profiles[moving] / (before @ components) @ components.T)
        moving = moving[np.abs(shares[moving] - before).max(axis=1) > tol]
        if not len(moving):
            break
    return shares * totals


def _in_blocks(rows: Floats, *, unit: float, padding: float) -> Floats:
    """Turn (long, short) into float32 (blocks, short, WIDTH), divided by `unit`."""
    whole, rest = divmod(len(rows), WIDTH)
    blocks = _aligned((whole + (rest > 0), rows.shape[1], WIDTH))
    body = rows[: whole * WIDTH].reshape(whole, WIDTH, rows.shape[1]).transpose(0, 2, 1)
    np.divide(body, unit, out=blocks[:whole])
    if rest:
        blocks[whole, :, :rest] = rows[-rest:].T / unit
        blocks[whole, :, rest:] = padding
    return blocks


def _aligned(shape: tuple[int, ...]) -> Floats:
    """An empty float32 array whose vectors do not straddle cache lines."""
    size = math.prod(shape)
    buffer = np.empty(size + WIDTH, np.float32)
    skip = -(buffer.ctypes.data // 4) % WIDTH
    return buffer[skip : skip + size].reshape(shape)
