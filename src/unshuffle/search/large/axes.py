"""The principal axes of a large matrix, learnt from many samples and applied to all."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import components_of_gram
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import HIGHLY_VARIABLE, Block, Rows, highly_variable

_LEADING = 500
_MOST_AXES = 50
_FEWEST_AXES = 3
_CLIP = 10  # standard deviations
_ABOVE_NOISE = 1.08
_SAMPLES_AT_ONCE = 8192


class Axes(NamedTuple):
    features: Ints  # columns of the prepared values
    factors: Floats  # which give them unit variance
    origin: Floats
    loadings: Floats  # (features, axes)

    def standardised(self, block: Block) -> Floats:
        values = block.columns(self.features, self.factors)
        values -= self.origin
        if len(self.features) < MANY_FEATURES:  # a clipped tail would pile up, as a group does
            return values
        return values.clip(-_CLIP, _CLIP, out=values)

    @property
    def leading(self) -> Ints:
        """The features that carry most of the axes."""
        order = np.argsort(-np.sum(self.loadings**2, axis=1), kind="stable")
        return np.sort(self.features[order[:_LEADING]])

    def points(self, block: Block) -> Floats:
        return self.standardised(block) @ self.loadings

    def of(self, rows: Rows) -> Floats:
        return np.vstack(list(rows.map(lambda block, _: self.points(block))))


def fit_axes(rows: Rows, most_features: int = HIGHLY_VARIABLE) -> tuple[Axes, int]:
    """Also how many of the axes stand above noise."""
    (offsets,), (variances,) = rows.moments(np.zeros(len(rows), int))
    features = highly_variable(
        offsets + rows.preparation.means, variances, rows.preparation.scale, most_features
    )
    p = len(features)
    spreads = np.sqrt(variances[features])
    origin = (offsets[features] / spreads).astype(np.float32)
    axes = Axes(features, 1 / spreads, origin, np.eye(min(p, MANY_FEATURES), dtype=np.float32))
    if p < MANY_FEATURES:
        return axes, p

    def products(block: Block, _: slice) -> tuple[Floats, Floats, float]:
        values = axes.standardised(block)
        # Small libraries are noisy, and would otherwise have the largest say.
        weights = np.maximum(np.einsum("ij,ij->i", values, values) / p, 0.5) ** -0.5
        values *= weights[:, None]
        return values.T @ values, weights @ values, float(weights @ weights)

    gram = np.zeros((p, p), np.float32)
    sums = np.zeros(p)
    mass = 0.0
    for first in range(0, len(rows), _SAMPLES_AT_ONCE):
        some = rows.some(np.arange(first, min(first + _SAMPLES_AT_ONCE, len(rows))))
        for its_gram, its_sums, its_mass in some.map(products):
            gram += its_gram
            sums += its_sums
            mass += its_mass
    gram -= np.outer(sums, sums) / mass
    # Clipping shrinks the rarest features. They are not blown up again in full.
    scales = np.sqrt(np.maximum(np.diag(gram), 0.5 * np.median(np.diag(gram))))
    gram /= np.outer(scales, scales)
    values, vectors = components_of_gram(gram, min(_MOST_AXES, p))
    # Past this edge (Marchenko and Pastur 1967), uncorrelated features put no eigenvalue.
    edge = (1 + np.sqrt(p / len(rows))) ** 2
    signal = 0
    left = np.diag(gram).copy()
    for value, vector in zip(values, vectors.T, strict=True):
        # Noise is measured on the features that the axes explain least, which would come next.
        if value <= _ABOVE_NOISE * edge * np.quantile(left, 0.8):
            break
        signal += 1
        left -= value * vector**2
    loadings = vectors[:, : max(signal, _FEWEST_AXES)] * scales.mean() / scales[:, None]
    return axes._replace(loadings=np.ascontiguousarray(loadings, np.float32)), signal
