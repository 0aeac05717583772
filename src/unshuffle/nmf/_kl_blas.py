"""The Kullback-Leibler updates as matrix products, which win at high ranks."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.nmf._kl_kernel import FLOOR


class BlasProblem:
    def __init__(self, X: Floats, unit: float) -> None:
        self.shape, self.unit = X.shape, unit
        self.X = np.ascontiguousarray(X / unit, dtype=np.float32)

    def start(self, weights: Floats, components: Floats) -> "BlasRun":
        return BlasRun(self, weights, components)


class BlasRun:
    def __init__(self, problem: BlasProblem, weights: Floats, components: Floats) -> None:
        self._X, self._unit = problem.X, problem.unit
        self._now = self._before = weights.astype(np.float32), components.astype(np.float32)
        self._buffer = np.empty_like(self._X)

    def advance(self, momenta: Floats) -> None:
        for momentum in momenta:
            W, H = (
                now * np.clip(now / before, 0.5, 2) ** momentum
                for now, before in zip(self._now, self._before, strict=True)
            )
            H = np.maximum(H * (W.T @ self._ratios(W, H)) / W.sum(axis=0)[:, None], FLOOR)
            W = np.maximum(W * (self._ratios(W, H) @ H.T) / H.sum(axis=1), FLOOR)
            self._before, self._now = self._now, (W, H)

    def objective(self) -> float:
        W, H = self._now
        terms = np.maximum(self._ratios(W, H), 1e-30, out=self._buffer)
        np.log(terms, out=terms)
        terms -= 1
        terms *= self._X
        terms += W @ H
        return max(float(terms.sum(dtype=np.float64)), 0.0) * self._unit

    def factors(self) -> tuple[Floats, Floats]:
        W, H = self._now
        return W.astype(np.float64) * self._unit, H.astype(np.float64)

    def _ratios(self, W: Floats, H: Floats) -> Floats:
        return np.divide(self._X, np.matmul(W, H, out=self._buffer), out=self._buffer)
