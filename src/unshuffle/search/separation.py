"""The search for sets of samples with a clear gap between each two of them.

It runs on whitened components, so that a small group stands out even beside stronger sources of
smooth variation. Ward's tree cuts the samples into too many pieces, and pieces that touch are
joined until none do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first, renumbered
from unshuffle._core.limits import MAX_K
from unshuffle.search import thresholds
from unshuffle.search.curves import accounting_curve, leading_scores
from unshuffle.search.gaps import centres_of, gaps_between, log_p_bound, needed_gaps
from unshuffle.search.micro_clusters import closeness
from unshuffle.search.views import View
from unshuffle.search.ward import ward_merges

_COMPONENT_COUNTS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 40, 50)
_FEW_COMPONENTS = 6


class Parts(NamedTuple):
    """Sets of samples that lie apart, and the chance of that in data without groups."""

    labels: Ints
    p_value: float
    statistic: str = "gap"
    non_convex: bool = False  # the nearest centre does not tell them apart


class _Candidate(NamedTuple):
    labels: Ints
    log_p: float
    gap: float  # the least between any two groups

    @property
    def plain(self) -> bool:
        return self.gap >= thresholds.PLAIN_GAP

    @property
    def significant(self) -> bool:
        """Real features are not Gaussian, so a modest gap needs a margin."""
        return bool(
            self.log_p <= np.log(thresholds.ALPHA / 2 if self.plain else thresholds.MODEST_P)
        )

    @property
    def evenness(self) -> float:
        """1 unless one group holds most samples, and near 0 if it holds nearly all."""
        largest = np.bincount(self.labels).max() / len(self.labels)
        return float(4 * largest * (1 - largest)) if largest > 0.5 else 1.0


def separate_parts(view: View, freedom: int, rng: np.random.Generator) -> Parts | None:
    """The most significant partition with the gaps that it needs, or a finer, plain one."""
    candidates = [each for each in _candidates(view, freedom, rng) if each.significant]
    candidates = [each for each in candidates if _keeps_neighbours(view, each.labels)]
    if not candidates:
        return None
    candidates.sort(key=lambda each: each.log_p)
    # A few samples add little to the significance, however far out they lie.
    plain = [each for each in candidates if each.plain]
    best = max([candidates[0], *plain], key=lambda each: each.labels.max())
    if _cuts_a_gradient(view, best):
        # A curve can be threaded through real groups too, and then a coarser division shows it.
        clear = [each for each in candidates if _is_past_any_curve(each)] or [
            each for each in candidates if _hole(view, each.labels) >= thresholds.CLEAR_HOLE
        ]
        if not clear:
            return None
        best = clear[0]
    return Parts(best.labels, float(np.exp(best.log_p)))


def _candidates(view: View, freedom: int, rng: np.random.Generator) -> list[_Candidate]:
    basis = view.whitened
    # Ward's tree takes only some samples. Far ones are favoured, or a rare kind would be missed.
    remoteness = np.sum(basis**2, axis=1) + 1e-12
    in_tree = np.argsort(rng.exponential(size=len(basis)) / remoteness**2)[: thresholds.MOST_PAIRED]
    found: dict[bytes, _Candidate] = {}
    for count in _counts(view):
        points = np.ascontiguousarray(basis[:, :count])
        for labels in _partitions(points, in_tree):
            if not 0 < labels.max() < MAX_K:
                continue
            labels = largest_first(labels)
            gap = float(gaps_between(points, labels).min())
            known = found.get(labels.tobytes())
            if known is None or gap > known.gap:
                found[labels.tobytes()] = _Candidate(
                    labels, log_p_bound(basis, labels, freedom), gap
                )
    return list(found.values())


def _partitions(points: Floats, in_tree: Ints) -> Iterator[Ints]:
    """Those that these components show. k groups would lie in k - 1 of them."""
    n, count = points.shape
    tree = ward_merges(points[in_tree])
    for k in sorted({min(count + 1, n // 2), min(2 * count + 2, n // 2)}):
        pieces = _nearest(points, centres_of(points[in_tree], tree.cut(k)))
        pieces = _nearest(points, centres_of(points, pieces))
        yield _joined(points, pieces)
    if count <= _FEW_COMPONENTS:
        yield from _bisections(points, pieces)


def widest_gaps(view: View, labels: Ints) -> Floats:
    """For each two groups, over the numbers of whitened components that the search tries."""
    basis = view.whitened
    return np.max([gaps_between(basis[:, :count], labels) for count in _counts(view)], axis=0)


def _counts(view: View) -> Ints:
    """The numbers of components to try: a ladder, and where the spectrum falls most steeply."""
    lengths = np.linalg.norm(view.scores, axis=0)
    steepest = np.argsort(lengths[1:] / lengths[:-1], kind="stable")[:2] + 1
    most = min(len(lengths), 2 * view.signal + _FEW_COMPONENTS)
    return np.unique(np.minimum([*_COMPONENT_COUNTS, *steepest], most))


def _nearest(points: Floats, centres: Floats) -> Ints:
    return renumbered(closeness(points, centres).argmax(axis=1))


def _joined(points: Floats, labels: Ints) -> Ints:
    """Join each lone sample to the nearest piece, and then each piece to a larger that it touches.

    It joins only the closest of those, or a small piece between two groups would chain them.
    """
    while labels.any():
        sizes = np.bincount(labels)
        pieces = np.arange(len(sizes))
        if (joining := sizes == 1).any():
            centres = centres_of(points, labels)
            margins = -closeness(centres, centres)
            np.fill_diagonal(margins, np.inf)
        else:
            margins = gaps_between(points, labels) / needed_gaps(sizes)
            margins[sizes[:, None] > sizes] = np.inf
            joining = margins.min(axis=1) < 1
        if not joining.any():
            break
        labels = _chains(np.where(joining, margins.argmin(axis=1), pieces))[labels]
    return labels


def _chains(partners: Ints) -> Ints:
    """The connected components of a graph in which each node has one link."""
    lowest = np.arange(len(partners))
    for _ in range(len(partners).bit_length()):  # each round doubles the steps along the links
        lowest = np.minimum(lowest, lowest[partners])
        partners = partners[partners]
    return renumbered(lowest[partners])  # every chain ends in a cycle, whose lowest node names it


def _bisections(points: Floats, pieces: Ints) -> Iterator[Ints]:
    """Two-means, started from each piece. A faint group touches a piece, but not the whole rest."""
    n = len(points)
    inside = np.eye(pieces.max() + 1)[pieces]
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
    points = view.scores[: thresholds.MOST_TESTED]
    fits = closeness(points, view.scores)
    np.fill_diagonal(fits, -np.inf)
    return bool(np.mean(labels[fits.argmax(axis=1)] == labels[: len(points)]) > 0.5)


def _is_past_any_curve(candidate: _Candidate) -> bool:
    by_chance = 3 * thresholds.CHANCE_HOLE / np.sqrt(len(candidate.labels))
    return bool(candidate.gap * candidate.evenness >= thresholds.PAST_ANY_CURVE + by_chance)


def _cuts_a_gradient(view: View, candidate: _Candidate) -> bool:
    """Whether one curve accounts for the data, and the groups are only stretches of it.

    The components of a bent gradient can be combined into a step, which whitening widens. But the
    stretches then still vary along the curve, and their ends nearly meet.
    """
    labels = candidate.labels
    # A few doublets can lie between any two groups, so a wide gap is spared the rest.
    if _is_past_any_curve(candidate) or not (curve := accounting_curve(view)):
        return False
    needed = thresholds.LEAST_GAP + thresholds.ON_CURVE * candidate.evenness
    if view.many_features and widest_gaps(view, labels).min() < needed:
        return True
    scores = leading_scores(view)
    tested = np.unique(labels[: len(scores)], return_inverse=True)[1]
    if not tested.any():
        return False
    left = np.linalg.norm(scores - centres_of(scores, tested)[tested], 2)
    first_of_noise = np.linalg.norm(scores[:, min(view.signal, scores.shape[1] - 1)])
    if left <= thresholds.STILL_VARIES * max(first_of_noise, np.sqrt(curve.largest_residual)):
        return False
    return _hole(view, labels) < 1


def _hole(view: View, labels: Ints) -> float:
    """The empty space between the closest groups, where 1 is what chance leaves along a curve."""
    scores = leading_scores(view)
    tested = np.unique(labels[: len(scores)], return_inverse=True)[1]
    if not tested.any():
        return 0.0
    points = scores[:, : max(view.signal, tested.max())]
    across_groups = np.where(tested[:, None] == tested, np.inf, cdist(points, points))
    between_ends = np.quantile(across_groups.min(axis=1), thresholds.STRAY_SHARE, method="lower")
    between_centres = pdist(centres_of(points, tested)).min()
    by_chance = min(thresholds.CHANCE_HOLE / np.sqrt(len(points)), 0.5)
    return float(between_ends / between_centres / by_chance)
