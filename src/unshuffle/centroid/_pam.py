"""Partitioning around medoids (Kaufman and Rousseeuw 1990), on a matrix of distances.

The loss after making c a medoid is `joined[c]`, and if medoid j leaves for it, `lost[j, c]` more
(Schubert and Rousseeuw 2021). Both tables are kept between steps and corrected only for the
objects whose two nearest medoids changed. So every step is PAM's best, yet reads few rows.
"""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.parameters import too_few_distinct


class Ranking(NamedTuple):
    """Each object's nearest medoid, and its distances to that one and to the next."""

    labels: Ints
    first: Floats
    second: Floats


def build(D: Floats, k: int) -> tuple[Ints, Floats]:
    """Choose medoids greedily; return them and `joined`."""
    joined, negatives = _column_sums(D)
    if negatives or not np.isfinite(joined).all():
        i, j = np.argwhere(~np.isfinite(D) | (D < 0))[0]
        value = "NaN" if np.isnan(D[i, j]) else f"{D[i, j]:g}"
        raise InputError(
            f"The distance between rows {i} and {j} (from 0) is {value}. Negative values in data "
            "and missing ones cannot be distances: remove those rows, or use another metric."
        )
    medoids: list[int] = []
    first = np.full(len(D), np.inf)
    for _ in range(k):
        if not first.any():
            raise too_few_distinct(k, len(medoids))
        medoids.append(int(np.where(first > 0, joined, np.inf).argmin()))
        nearer = np.minimum(first, D[:, medoids[-1]])
        nearer[medoids[-1]] = 0
        _correct_joined(D, first, nearer, joined)
        first = nearer
    return np.array(medoids), joined


def swap(D: Floats, medoids: Ints, joined: Floats) -> tuple[Ints, Ranking]:
    """Make the best exchange of a medoid for another object until none helps."""
    medoids = medoids.copy()
    to_medoids = D[:, medoids].astype(np.float64, order="C")
    ranking = Ranking(*_rank(to_medoids))
    if len(medoids) == 1:
        return medoids, ranking
    lost = np.zeros((len(medoids), len(D)))
    _correct(D, *ranking._replace(second=ranking.first), *ranking, joined, lost)
    while True:
        leaving, entering = _best_exchange(joined, lost)
        to_medoids[:, leaving] = D[:, entering]
        trial = Ranking(*_rank(to_medoids))
        # The tables carry rounding error, so the loss itself decides.
        if trial.first.sum() >= ranking.first.sum() * (1 - 1e-13):
            return medoids, ranking
        _correct(D, *ranking, *trial, joined, lost)
        medoids[leaving] = entering
        ranking = trial


@kernel
def _column_sums(D: Floats) -> tuple[Floats, int]:
    sums = np.zeros(len(D))
    negatives = 0
    for i in range(len(D)):
        row = D[i]
        for c in range(len(row)):
            sums[c] += row[c]
            negatives += row[c] < 0
    return sums, negatives


@kernel
def _capped(distance: float, cap: float) -> float:
    return distance if distance < cap else cap


@kernel
def _correct_joined(D: Floats, before: Floats, after: Floats, joined: Floats) -> None:
    for i in range(len(D)):
        row = D[i]
        old = before[i]
        new = after[i]
        if new != old:
            for c in range(len(row)):
                joined[c] += _capped(row[c], new) - _capped(row[c], old)


@kernel
def _rank(to_medoids: Floats) -> tuple[Ints, Floats, Floats]:
    n, k = to_medoids.shape
    labels = np.zeros(n, np.intp)
    first = np.empty(n)
    second = np.empty(n)
    for i in range(n):
        least = runner_up = np.inf
        for j in range(k):
            distance = to_medoids[i, j]
            if distance < least:
                labels[i] = j
                runner_up = least
                least = distance
            elif distance < runner_up:
                runner_up = distance
        first[i] = least
        second[i] = runner_up
    return labels, first, second


@kernel
def _correct(
    D: Floats,
    old_labels: Ints,
    old_first: Floats,
    old_second: Floats,
    labels: Ints,
    first: Floats,
    second: Floats,
    joined: Floats,
    lost: Floats,
) -> None:
    for i in range(len(D)):
        row = D[i]
        own = lost[labels[i]]
        left = lost[old_labels[i]]
        near = first[i]
        far = second[i]
        was_near = old_first[i]
        was_far = old_second[i]
        if labels[i] == old_labels[i] and near == was_near:
            if far != was_far:
                for c in range(len(row)):
                    own[c] += _capped(row[c], far) - _capped(row[c], was_far)
            continue
        for c in range(len(row)):
            joined[c] += _capped(row[c], near) - _capped(row[c], was_near)
            own[c] += _capped(row[c], far) - _capped(row[c], near)
        for c in range(len(row)):
            left[c] -= _capped(row[c], was_far) - _capped(row[c], was_near)


@kernel
def _best_exchange(joined: Floats, lost: Floats) -> tuple[int, int]:
    least = np.inf
    leaving = 0
    entering = 0
    for j in range(len(lost)):
        for c in range(len(joined)):
            if joined[c] + lost[j, c] < least:
                least = joined[c] + lost[j, c]
                leaving = j
                entering = c
    return leaving, entering
