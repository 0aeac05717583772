"""The two low-dimensional views in which groups are looked for.

The *focused* view weights the most variable features, where subtypes of real cohorts show best.
The *wide* view gives thousands of features a nearly equal say, so that a small group, or one
marked by quiet features, is not lost. Features are chosen by variance alone, which favours no
grouping of the samples over another and so leaves the test for groups valid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import principal_scores
from unshuffle.data.scales import EXPRESSION_SCALES, MANY_FEATURES
from unshuffle.preprocessing import most_variable, standardised

FOCUS = (125, 250, 500, 1000)  # each of these top sets of features gets the same total weight
WIDE = {"binary": 20_000}
WIDE_BY_DEFAULT = 5000
COMPONENTS = 20
_CHUNK = 256
_USUAL_WIDTH = 2.8  # in standard deviations; nearly every sample of one mode is wider


class Views(NamedTuple):
    focused: Floats  # principal component scores, (samples, at most COMPONENTS)
    wide: Floats
    noise: Floats  # the sums of squares of the wide components once each feature is shuffled
    many_features: bool


def build_views(
    values: Floats, scale: str, rng: np.random.Generator | None, focus: Sequence[int] = FOCUS
) -> Views:
    """Only the test needs the noise, and gives an `rng` for it."""
    tamed = without_spikes(values[:, most_variable(values, 2 * wide_count(scale))], scale)
    tamed = tamed[:, most_variable(tamed, wide_count(scale))]
    many = tamed.shape[1] >= MANY_FEATURES
    wide = standardised(tamed, scale)
    wide = evenly_noisy(wide) if many else wide / local_spread(wide)
    noise = np.empty(0)
    if rng is not None:
        noise = np.sum(principal_scores(rng.permuted(wide, axis=0), COMPONENTS) ** 2, axis=0)
    plain = principal_scores(wide, COMPONENTS)
    wide_scores = sharpened(plain, wide) if many else plain
    if scale not in EXPRESSION_SCALES:
        return Views(plain, wide_scores, noise, many)

    focused = tamed[:, : focus[-1]] - tamed[:, : focus[-1]].mean(axis=0)
    focused *= focus_weights(focused.var(axis=0), focus)
    focused = evenly_noisy(focused) if many else focused
    return Views(principal_scores(focused, COMPONENTS), wide_scores, noise, many)


def focus_weights(variances: Floats, focus: Sequence[int]) -> Floats:
    """What to multiply features by, so that each top set in `focus` has the same total variance."""
    rank = np.arange(len(variances))
    return np.sqrt(sum((rank < top) / variances[:top].sum() for top in focus))


def wide_count(scale: str) -> int:
    return WIDE.get(scale, WIDE_BY_DEFAULT)


def local_spread(X: Floats) -> Floats:
    """Per feature, 1 or the share of its spread that it really occupies.

    Scaling to unit variance squeezes just the features that separate groups. This undoes that,
    from Vasicek's (1976) estimate of the entropy, which does not count the gaps between modes.
    """
    n = len(X)
    window = max(2, int(np.sqrt(len(X)) / 2))
    ordered = np.sort(X, axis=0)
    spans = (ordered[window:] - ordered[:-window]) * n / window
    continuous = (spans > 0).all(axis=0) & (n >= 30)
    width = np.exp(np.log(np.where(continuous, spans, 1)).mean(axis=0))
    return np.where(continuous, np.clip(width / (_USUAL_WIDTH * X.std(axis=0)), 0.3, 1), 1)


def without_spikes(values: Floats, scale: str) -> Floats:
    """Pull in cells far beyond the range that a feature has without its few most extreme ones."""
    if scale == "binary" or len(values) < 12:
        return values
    skip = 2 if len(values) < 150 else 4
    ordered = np.sort(values, axis=0)
    low, high = ordered[skip], ordered[-1 - skip]
    margin = np.where(high > low, 0.3 * (high - low), ordered[-1] - ordered[0])
    return np.clip(values, low - margin, high + margin)


def evenly_noisy(X: Floats) -> Floats:
    """Divide each sample by its own noise level, so that noisy samples take no component.

    The noise is what a ridge regression on the other samples leaves. A sample of a distinct group
    is explained by its fellows and keeps its distance; one that is merely loud does not.
    """
    n = len(X)
    chunks = [np.arange(first, n, -(-n // _CHUNK)) for first in range(-(-n // _CHUNK))]
    noise = np.linalg.norm(X - X.mean(axis=0), axis=1)
    for _ in range(2):
        noise = np.maximum(noise, 0.2 * np.median(noise) + 1e-6 * noise.max())
        even = (X - np.average(X, axis=0, weights=noise**-2).astype(X.dtype)) / noise[:, None]
        for rows in chunks:
            gram = (even[rows] @ even[rows].T).astype(np.float64)
            # Centring makes any sample predictable from the rest; this takes that away again.
            pull = 1 / noise[rows]
            gram += np.outer(pull, pull) / (pull @ pull) * np.trace(gram)
            ridge = 0.5 * np.trace(gram) / 2 / min(len(rows), X.shape[1])
            inverse = solve(gram + ridge * np.eye(len(rows)), np.eye(len(rows)), assume_a="pos")
            left = np.sqrt(np.maximum(1 / np.diag(inverse) - ridge, 1e-12))
            noise[rows] *= left / np.median(left)
    # Quiet samples are not blown up: that would turn low noise into a signal.
    excess = np.log(np.maximum(noise / np.median(noise), 0.7))
    # A slight excess is chance, or the signal of a faint group, and is left alone.
    noise = np.exp(excess * -np.expm1(-((excess / 0.1) ** 2)))
    even = (X - np.average(X, axis=0, weights=noise**-2).astype(X.dtype)) / noise[:, None]
    return even - even.mean(axis=0)


def balanced(scores: Floats) -> Floats:
    """Shrink the lead of the first components, which in real cohorts are often technical."""
    return scores / np.sqrt(np.linalg.norm(scores, axis=0))


_MOST_COMPONENTS = 6
_MUTED_BELOW = 2.5  # robust standard deviations of a loading


def sharpened(scores: Floats, X: Floats) -> Floats:
    """Return the principal `scores` of X with the same lengths and cleaner leading directions."""
    count = min(scores.shape[1], max(2, len(X) // 6), _MOST_COMPONENTS)
    lengths = np.linalg.norm(scores, axis=0)
    leading = scores[:, :count] / lengths[:count]
    loadings = _varimax(X.T @ leading / lengths[:count])
    for _ in range(3):
        sizes = np.abs(loadings)
        noise = np.median(sizes, axis=0) / 0.6745 + 1e-6 * sizes.max()
        axes = X @ (loadings * (sizes**2 / (sizes**2 + (_MUTED_BELOW * noise) ** 2)) ** 2)
        axes = _nearest_orthonormal(axes / np.linalg.norm(axes, axis=0))
        loadings = X.T @ axes
    turned_back = axes @ _nearest_orthonormal(axes.T @ leading)
    basis, triangle = np.linalg.qr(np.column_stack([turned_back, scores[:, count:]]))
    return basis * np.copysign(lengths, np.diag(triangle))


def _varimax(loadings: Floats) -> Floats:
    """Kaiser's (1958) rotation, after which each column has few large entries."""
    rotated = loadings
    for _ in range(30):
        squares = rotated**2
        gradient = loadings.T @ (rotated * (squares - squares.mean(axis=0)))
        rotated = loadings @ _nearest_orthonormal(gradient)
    return rotated


def _nearest_orthonormal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right
