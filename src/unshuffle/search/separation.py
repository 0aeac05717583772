"""The search for sets of samples with a clear gap between each two of them.

It runs on whitened components, so that a small group stands out even beside stronger sources of
smooth variation. Ward's tree cuts the samples into too many pieces, and pieces that touch are
joined until none do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle._core.limits import MAX_K
from unshuffle.search import thresholds
from unshuffle.search.consensus import cut
from unshuffle.search.curves import accounting_curve, tested_scores
from unshuffle.search.gaps import centres_of, gaps_between, log_p_bound, needed_gaps
from unshuffle.search.micro_clusters import closeness
from unshuffle.search.views import View

_COMPONENT_COUNTS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 40, 50)
_FEW_COMPONENTS = 6


class Parts(NamedTuple):
    """Sets of samples that lie apart, and the chance of that in data without groups."""

    labels: Ints
    p_value: float
    statistic: str = "gap"
    non_convex: bool = False  # the nearest centre does not tell them apart


class _Candidate(NamedTuple):
    rank: int
    log_p: float
    labels: Ints


def separate_parts(view: View, rng: np.random.Generator) -> Parts | None:
    """Of the significant partitions, the finest with plain gaps, or else the most significant."""
    basis = view.whitened
    n = len(basis)
    # Ward's tree takes only some samples. Far ones are favoured, or a rare kind would be missed.
    remoteness = np.sum(basis**2, axis=1) + 1e-12
    in_tree = np.argsort(rng.exponential(size=n) / remoteness**2)[: thresholds.MOST_STORED]

    candidates: dict[bytes, _Candidate] = {}
    for count in _counts(view):
        points = np.ascontiguousarray(basis[:, :count])
        tree = linkage(points[in_tree], "ward")
        found = []
        for k in sorted({min(count + 1, n // 2), min(2 * count + 2, n // 2)}):
            pieces = _nearest(points, centres_of(points[in_tree], cut(tree, k)))
            pieces = _nearest(points, centres_of(points, pieces))
            found.append(_joined(points, pieces))
        if count <= _FEW_COMPONENTS:
            found += _bisections(points, pieces)
        for labels in found:
            if 0 < labels.max() < MAX_K:
                plain = gaps_between(points, labels).min() >= thresholds.PLAIN_GAP
                if plain or labels.tobytes() not in candidates:
                    rank = -labels.max() if plain else 0
                    candidates[labels.tobytes()] = _Candidate(
                        rank, log_p_bound(basis, labels), labels
                    )

    for _, log_p, labels in sorted(candidates.values(), key=lambda each: each[:2]):
        if log_p <= np.log(thresholds.ALPHA / 2) and _keeps_neighbours(view, labels):
            return None if _cuts_a_gradient(view, labels) else Parts(labels, float(np.exp(log_p)))
    return None


def widest_gaps(view: View, labels: Ints) -> Floats:
    """For each two groups, over the numbers of whitened components that the search tries."""
    basis = view.whitened
    return np.max([gaps_between(basis[:, :count], labels) for count in _counts(view)], axis=0)


def _counts(view: View) -> Ints:
    most = min(view.scores.shape[1], 2 * view.signal + _FEW_COMPONENTS)
    return np.unique(np.minimum(_COMPONENT_COUNTS, most))


def _nearest(points: Floats, centres: Floats) -> Ints:
    return np.unique(closeness(points, centres).argmax(axis=1), return_inverse=True)[1]


def _joined(points: Floats, labels: Ints) -> Ints:
    """Join each lone sample to the nearest piece, and then the pieces that touch."""
    while labels.any():
        sizes = np.bincount(labels)
        margins = gaps_between(points, labels) / needed_gaps(sizes)
        touching = margins < 1
        if (alone := sizes == 1).any():
            nearest = np.where(alone, np.inf, margins).argmin(axis=1)
            touching = alone[:, None] & (nearest[:, None] == np.arange(len(sizes)))
        if not touching.any():
            break
        labels = connected_components(touching, directed=False)[1][labels]
    return labels.astype(np.intp)


def _bisections(points: Floats, pieces: Ints) -> Iterator[Ints]:
    """Two-means, started from each piece. A faint group touches a piece, but not the whole rest."""
    n = len(points)
    inside = indicators(pieces).toarray()
    for _ in range(8):
        sizes = inside.sum(axis=0)
        sums = points.T @ inside
        middle = np.sum(sums**2, axis=0) * (1 / sizes.clip(1) - 1 / (n - sizes).clip(1)) / 2
        inside = (points @ sums > middle).astype(float)
    sides = (inside != inside[0]).T.astype(np.intp)
    for labels in {side.tobytes(): side for side in sides}.values():
        sizes = np.bincount(labels, minlength=2)
        if sizes.min() > 1 and gaps_between(points, labels)[0, 1] >= needed_gaps(sizes)[0, 1]:
            yield labels


def _keeps_neighbours(view: View, labels: Ints) -> bool:
    """Whether most samples share a group with their nearest one.

    Whitening shows the donors of a paired design as clearly as its far stronger treatment.
    """
    points = view.scores[: thresholds.MOST_STORED]
    fits = closeness(points, points)
    np.fill_diagonal(fits, -np.inf)
    return bool(np.mean(labels[fits.argmax(axis=1)] == labels[: len(points)]) > 0.5)


def _cuts_a_gradient(view: View, labels: Ints) -> bool:
    """The components of a bent gradient can be combined into a step, which whitening widens.

    So where one curve accounts for the data, the gaps must be wider the more it bends, most of all
    between even halves. Where it does so far better than the groups, they must be plain.
    """
    gap = widest_gaps(view, labels).min()
    largest = np.bincount(labels).max() / len(labels)
    evenness = 4 * largest * (1 - largest) if largest > 0.5 else 1
    bends = min(view.signal, 3) if view.many_features else 0
    if gap >= thresholds.PLAIN_GAP + thresholds.GAP_PER_BEND * bends:
        return False
    if not (curve := accounting_curve(view)):
        return False
    scores = tested_scores(view)
    tested = np.unique(labels[: len(scores)], return_inverse=True)[1]
    left_by_groups = np.linalg.norm(scores - centres_of(scores, tested)[tested], 2) ** 2
    if curve.largest_residual < left_by_groups / 2:
        return True
    return bool(gap < thresholds.LEAST_GAP + thresholds.GAP_PER_BEND * bends * evenness)
