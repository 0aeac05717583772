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
from sklearn.utils.extmath import randomized_svd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.eigen import highest_pairs
from unshuffle.data.scales import EXPRESSION_SCALES, PAIRWISE_SCALES
from unshuffle.discovery._sharpen import sharpened

FOCUS = (125, 250, 500, 1000)  # each of these top sets of features gets the same total weight
WIDE = {"binary": 20_000}
WIDE_BY_DEFAULT = 5000
COMPONENTS = 20
MANY_FEATURES = 50  # from here on a sample's noise can be told from its signal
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


def most_variable(values: Floats, count: int) -> Ints:
    """The columns of the `count` largest variances, largest first, without constant ones."""
    order = np.argsort(-values.var(axis=0), kind="stable")[:count]
    return order[np.ptp(values, axis=0)[order] > 0]


def standardised(values: Floats, scale: str) -> Floats:
    """Centre features and even out their spread; in one unit, quiet ones stay somewhat quieter."""
    spread = values.std(axis=0)
    if scale in PAIRWISE_SCALES:  # the distances are the data, and must not be bent
        return (values - values.mean(axis=0)) / spread.max()
    return (values - values.mean(axis=0)) / (spread + (scale != "table") * np.median(spread))


def local_spread(X: Floats) -> Floats:
    """Per feature, 1 or the share of its spread that it really occupies.

    Scaling to unit variance squeezes just the features that separate groups. This undoes that,
    from Vasicek's (1976) estimate of the entropy, which does not count the gaps between modes.
    """
    n, window = len(X), max(2, int(np.sqrt(len(X)) / 2))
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


def principal_scores(X: Floats, count: int) -> Floats:
    """Scores of centred X on up to `count` components, leaving out those that hold nothing."""
    n, p = X.shape
    count = min(count, p, max(2, n // 2))
    if min(n, p) > 1000:
        left, singular, _ = randomized_svd(X, count, n_iter=5, random_state=0)
        scores = left * singular
    elif n <= p:
        squares, left = highest_pairs((X @ X.T).astype(np.float64), count)
        scores = (left * np.sqrt(np.maximum(squares, 0)))[:, ::-1]
    else:
        scores = X @ highest_pairs((X.T @ X).astype(np.float64), count)[1]
        scores = scores[:, ::-1]
    lengths = np.linalg.norm(scores, axis=0)
    scores = scores[:, lengths > 1e-3 * lengths[0]].astype(np.float64)
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)


def balanced(scores: Floats) -> Floats:
    """Shrink the lead of the first components, which in real cohorts are often technical."""
    return scores / np.sqrt(np.linalg.norm(scores, axis=0))
