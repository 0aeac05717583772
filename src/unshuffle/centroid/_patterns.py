"""Anomalous patterns (Mirkin 2005): clusters peeled off one by one, the farthest first."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.utils.extmath import row_norms

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.centring import principal_axes
from unshuffle._core.labels import largest_first
from unshuffle._core.matrices import dense

_MAX_ROUNDS = 300
_SEEDS_AT_ONCE = 64
_TINY_PATTERN = 20  # rows; patterns with a lower mean size are fragments of noise
_AT_ORIGIN = 1e-14  # of the largest squared length


class Patterns(NamedTuple):
    labels: Ints  # in the order found
    shares: Floats  # of the scatter


def anomalous_patterns(Y: Any) -> Patterns:
    """The origin is the mean of Y. It is never subtracted, so that sparse rows stay sparse."""
    n, width = Y.shape
    origin = np.asarray(Y.mean(axis=0)).ravel()
    lengths = row_norms(Y, squared=True)
    norms = (lengths - 2 * (Y @ origin) + origin @ origin).clip(min=0)
    queue = np.argsort(-norms, kind="stable")
    queue = queue[norms[queue] > _AT_ORIGIN * lengths.max()]
    labels = np.full(n, -1)
    scatters: list[float] = []
    places = np.arange(n)
    rows = Y
    while len(queue):
        free = labels[places] < 0
        if free.mean() < 0.75:
            places = places[free]
            rows = rows[free]
            free = free[free]
        # With many features most seeds stay alone, and one product shows that for many of them.
        seeds = queue[: min(_SEEDS_AT_ONCE, width)]
        claims = _nearer_than_origin(rows, dense(Y[seeds]) - origin, origin)
        for seed, claim in zip(seeds, claims, strict=True):
            if labels[seed] >= 0:
                continue
            inside = free & (claim | (places == seed))
            scatter = norms[seed]
            if np.count_nonzero(inside) > 1:
                inside, scatter = _refine_pattern(rows, free, inside, origin)
            labels[places[inside]] = len(scatters)
            scatters.append(scatter)
            free &= ~inside
            if labels[seed] < 0 or free.mean() < 0.5:
                break
        queue = queue[labels[queue] < 0]
    if (labels < 0).any():
        labels[labels < 0] = len(scatters)
        scatters.append(0.0)
    return Patterns(labels, np.array(scatters) / (norms.sum() or 1))


def _nearer_than_origin(rows: Any, offsets: Floats, origin: Floats) -> Mask:
    """Whether each row is nearer to origin + offset than to the origin: offsets × rows."""
    thresholds = offsets @ origin + row_norms(offsets, squared=True) / 2
    return (rows @ offsets.T > thresholds).T


def _refine_pattern(rows: Any, free: Mask, inside: Mask, origin: Floats) -> tuple[Mask, float]:
    total = inside.astype(float) @ rows
    for _ in range(_MAX_ROUNDS):
        offset = total / np.count_nonzero(inside) - origin
        claim = free & _nearer_than_origin(rows, offset[None], origin)[0]
        moved = np.flatnonzero(claim != inside)
        if not len(moved) or not claim.any():
            break
        total += np.where(claim[moved], 1.0, -1.0) @ rows[moved]
        inside = claim
    size = np.count_nonzero(inside)
    return inside, float(size * np.sum((total / size - origin) ** 2))


def starting_groups(Y: Any, patterns: Ints, k: int | None, min_size: int) -> Ints:
    """The k largest patterns, or all that are large enough; the other rows get -1."""
    ranked = largest_first(patterns)
    sizes = np.bincount(ranked)
    if k is None:
        k = int(np.count_nonzero(sizes >= min_size))
        if k == 0:
            return np.zeros_like(ranked)
    elif (
        1 < k < min(Y.shape) and sizes[:k].sum() < len(ranked) / 2 and sizes.mean() < _TINY_PATTERN
    ):
        # Noise in many features leaves each row alone; along the main axes it does not.
        ranked = largest_first(anomalous_patterns(_principal_scores(Y, k - 1)).labels)
    return np.where(ranked < k, ranked, -1)


def _principal_scores(Y: Any, count: int) -> Floats:
    if sparse.issparse(Y):
        return PCA(count, svd_solver="arpack", random_state=0).fit_transform(Y)
    centred = Y - Y.mean(axis=0)
    return centred @ principal_axes(centred, count)[1].T
