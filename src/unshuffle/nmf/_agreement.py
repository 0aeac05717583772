"""The consensus of the components of many starts, and how well the starts agree with it."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.nmf._nnls import nnls
from unshuffle.nmf._squares import Squares, unit_length

STABLE = 0.7  # the share of starts that must find a component
SAME = 0.8  # the correlation of usages from which two components count as one
MAX_DISTANCE = 0.5
_MOST_JUDGED = 5000  # samples
_NEIGHBOURS = 0.3  # for each start
_SEEDINGS = 10
_MOST_ROUNDS = 30
_MOST_PAIRS = 2**24  # at a time


class Consensus(NamedTuple):
    components: Floats
    stability: Floats  # by component, the share of starts that found it


def judged_rows(n: int) -> Ints:
    """The samples on which stability is judged."""
    return np.arange(0, n, 1 + n // _MOST_JUDGED)


def consensus(found: Floats, samples: Squares, max_distance: float = MAX_DISTANCE) -> Consensus:
    """Kotliar et al. (2019): drop stray components, cluster the rest, and take the medians.

    `found` is (starts, k, features). Stability is judged on the `samples`.
    """
    n_starts, k, p = found.shape
    pool = unit_length(found.reshape(-1, p))
    by_start = pool.reshape(found.shape)
    kept = _in_company(pool, int(_NEIGHBOURS * n_starts), max_distance)
    members = pool[kept] if kept.sum() >= max(k, len(pool) / 4) else pool
    fewest_strays = np.argsort(-kept.reshape(-1, k).sum(axis=1), kind="stable")[:_SEEDINGS]
    partitions = (_k_means(members, by_start[start]) for start in fewest_strays)
    _, labels, centres = min(partitions, key=lambda partition: partition[0])
    for label in np.unique(labels):
        centres[label] = np.median(members[labels == label], axis=0)
    return Consensus(centres.astype(float), stability_of(by_start, centres, samples))


def _in_company(pool: Floats, neighbours: int, max_distance: float) -> Mask:
    """Those whose mean distance to their nearest others is under `max_distance`."""
    if not neighbours:
        return np.ones(len(pool), bool)
    means = []
    for block in np.array_split(pool, 1 + len(pool) ** 2 // _MOST_PAIRS):
        distances = np.sqrt(np.maximum(2 - 2 * block @ pool.T, 0))
        nearest = np.partition(distances, neighbours, axis=1)[:, : neighbours + 1]
        means.append(nearest.sum(axis=1) / neighbours)
    return np.concatenate(means) < max_distance


def _k_means(points: Floats, centres: Floats) -> tuple[float, Ints, Floats]:
    """Lloyd's rounds on points of unit length: the loss, the labels and the centres."""
    centres = centres.copy()
    labels = np.full(len(points), -1)
    for _ in range(_MOST_ROUNDS):
        losses = np.sum(centres**2, axis=1) - 2 * points @ centres.T
        labels, before = losses.argmin(axis=1), labels
        if (labels == before).all():
            break
        for label in np.unique(labels):
            centres[label] = points[labels == label].mean(axis=0)
    return float(losses.min(axis=1).sum()), labels, centres


def stability_of(by_start: Floats, centres: Floats, samples: Squares) -> Floats:
    """A start has found a centre if it has a component that the samples use in the same way.

    The components themselves would look alike for all that the samples share.
    """
    if len(centres) == 1:
        return np.ones(1)
    agreed = _standard_shares(centres, samples)
    found = []
    for components in by_start:
        correlations = _standard_shares(components, samples).T @ agreed
        is_nearest = correlations >= correlations.max(axis=1, keepdims=True)
        found.append((is_nearest & (correlations >= SAME)).any(axis=0))
    return np.mean(found, axis=0)


def _standard_shares(components: Floats, samples: Squares) -> Floats:
    """Samples × components, each column centred and at unit length."""
    gram = components.astype(float) @ components.T
    weights = nnls(gram, samples.with_components(components)) * components.sum(axis=1)
    weights = weights[weights.any(axis=1)]
    shares = weights / weights.sum(axis=1, keepdims=True)
    return unit_length((shares - shares.sum(axis=0) / max(len(shares), 1)).T).T
