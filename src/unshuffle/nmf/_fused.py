"""Lays a matrix and its factors out for the Kullback-Leibler kernels."""

import math

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.lanes import WIDTH
from unshuffle.nmf._fused_kernel import kl_steps, kl_terms, long_numerator, short_numerator
from unshuffle.nmf._loop import FLOOR, Factors

MAX_FUSED_RANK = 24  # beyond this the factors spill out of the registers and BLAS is faster


class FusedRatios:
    """The `Ratios` of a dense matrix at a low rank."""

    def __init__(self, X: Floats, unit: float) -> None:
        self.long = max(X.shape)
        self.long_samples = X.shape[0] > X.shape[1]
        self.blocks = _in_blocks(X if self.long_samples else X.T, unit=unit, padding=0.0)

    def laid_out(self, weights: Floats, components: Floats) -> Factors:
        """The factor along the longer side in blocks, and the other."""
        long, short = (weights, components.T) if self.long_samples else (components.T, weights)
        return _in_blocks(long, unit=1.0, padding=FLOOR), np.array(short, np.float32, order="C")

    def from_blocks(self, W: Floats) -> Floats:
        return W.transpose(1, 0, 2).reshape(W.shape[1], -1)[:, : self.long]

    def weight_numerator(self, weights: Floats, components: Floats) -> Floats:
        return self._numerator(weights, components, long=self.long_samples).T

    def component_numerator(self, weights: Floats, components: Floats) -> Floats:
        return self._numerator(weights, components, long=not self.long_samples)

    def divergence(self, weights: Floats, components: Floats) -> float:
        return self.divergence_of_blocks(*self.laid_out(weights, components))

    def divergence_of_blocks(self, W: Floats, H: Floats) -> float:
        terms = aligned((len(W), WIDTH))
        kl_terms(self.blocks, W, H, terms, (0,) * H.shape[1])
        return max(float(terms.sum(dtype=np.float64)), 0.0)

    def _numerator(self, weights: Floats, components: Floats, *, long: bool) -> Floats:
        W, H = self.laid_out(weights, components)
        if long:
            long_numerator(self.blocks, W, H, W, (0,) * H.shape[1])
            return self.from_blocks(W)
        sums = np.zeros((*H.shape, WIDTH), np.float32)
        short_numerator(self.blocks, W, H, sums, (0,) * H.shape[1])
        return sums.sum(axis=2).T


class FusedRun:
    """Lee and Seung's rule with both halves in one pass. The longer side is updated first."""

    def __init__(self, ratios: FusedRatios, start: Factors) -> None:
        self._ratios = ratios
        self._W, self._H = ratios.laid_out(*start)
        n, k = self._H.shape
        self._rank = (0,) * k
        self._W_before = aligned(self._W.shape)
        self._H_before = self._H.copy()
        self._W_before[:] = self._W
        self._sums = aligned((n + 1, k, WIDTH))
        self._inverse = aligned((k,))

    def advance(self, momenta: Floats) -> None:
        factors = self._W, self._H, self._W_before, self._H_before
        kl_steps(self._ratios.blocks, *factors, momenta, self._sums, self._inverse, self._rank)

    def objective(self) -> float:
        return self._ratios.divergence_of_blocks(self._W, self._H)

    def factors(self) -> Factors:
        long = self._ratios.from_blocks(self._W).astype(float)
        short = self._H.astype(float)
        return (long.T, short.T) if self._ratios.long_samples else (short, long)


def _in_blocks(rows: Floats, *, unit: float, padding: float) -> Floats:
    """Turn (long, short) into float32 (blocks, short, WIDTH), divided by `unit`."""
    whole, rest = divmod(len(rows), WIDTH)
    blocks = aligned((math.ceil(len(rows) / WIDTH), rows.shape[1], WIDTH))
    body = rows[: whole * WIDTH].reshape(whole, WIDTH, rows.shape[1]).transpose(0, 2, 1)
    np.divide(body, unit, out=blocks[:whole])
    if rest:
        blocks[whole, :, :rest] = rows[-rest:].T / unit
        blocks[whole, :, rest:] = padding
    return blocks


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty float32 array whose vectors do not straddle cache lines."""
    size = math.prod(shape)
    buffer = np.empty(size + WIDTH, np.float32)
    skip = -(buffer.ctypes.data // 4) % WIDTH
    return buffer[skip : skip + size].reshape(shape)
