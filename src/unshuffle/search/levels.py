"""One level from two kinds of evidence: a consensus, and the parts that gaps set apart.

The consensus sees groups that overlap, but it cuts up any cloud and passes over a few samples.
So its cuts through a part count only if that part is more than one cloud. And a part that it missed
is added, if that lies about as far out as its own groups lie apart.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import cross_table, renumbered
from unshuffle._core.limits import MAX_K
from unshuffle.search import thresholds
from unshuffle.search.consensus import Consensus, affinities_of
from unshuffle.search.gaps import centres_of
from unshuffle.search.micro_clusters import closeness
from unshuffle.search.separation import widest_gaps
from unshuffle.search.subsets import Subset, find_parts


class Level(NamedTuple):
    labels: Ints
    parts: Ints  # by group. Those of one part overlap, and only the consensus tells them apart

    @property
    def k(self) -> int:
        return len(self.parts)


def of_parts(labels: Ints) -> Level:
    return Level(labels, np.arange(labels.max() + 1))


def supported_level(subset: Subset, consensus: Consensus) -> Level:
    """For a `subset` that has groups."""
    if subset.parts is None:
        return Level(consensus.labels, np.zeros(consensus.labels.max() + 1, int))
    parts = subset.parts.labels
    names = _joined_within_parts(subset, consensus.labels, parts)
    if not names.any():
        return of_parts(parts)

    labels = names[consensus.labels]
    distinct = _distinct_parts(subset, labels, np.arange(len(subset)))
    affinities = np.column_stack(
        [consensus.affinities[:, names == name].max(axis=1) for name in range(names.max() + 1)]
    )
    nested = _nested(labels, affinities, distinct)
    # A group that lay across a gap has left a piece on each side.
    names = _joined_within_parts(subset, nested.labels, parts)
    return Level(names[nested.labels], nested.parts[np.unique(names, return_index=True)[1]])


def with_inner_parts(subset: Subset, level: Level) -> Level:
    """Divide each group at its own gaps, as long as those are as distinct as the level's groups."""
    labels = level.labels.copy()
    parts = level.parts.tolist()
    waiting = list(range(level.k))
    tried: set[bytes] = set()
    while waiting:
        groups = [np.flatnonzero(labels == group) for group in waiting]
        # A dissolved piece can rejoin its parent, which would then be divided without end.
        groups = [members for members in groups if members.tobytes() not in tried]
        tried |= {members.tobytes() for members in groups}
        parents = labels.copy()
        waiting = []
        find_parts([subset.some(members) for members in groups])
        for members in groups:
            pieces = _distinct_parts(subset, level.labels, members)
            if not pieces.any() or len(np.unique(labels)) + pieces.max() > MAX_K:
                continue
            labels[members] = np.where(pieces, len(parts) + pieces - 1, labels[members])
            waiting += np.unique(labels[members]).tolist()
            parts += range(max(parts) + 1, max(parts) + 1 + pieces.max())
        if strayed := _strayed(subset, labels, parents, waiting):
            labels = _dissolved(labels, strayed, subset.wide.directions)
            waiting = [piece for piece in waiting if piece not in strayed]
    kept, labels = np.unique(labels, return_inverse=True)
    return Level(labels, renumbered(np.array(parts)[kept]))


def _strayed(subset: Subset, labels: Ints, parents: Ints, pieces: list[int]) -> list[int]:
    """The new `pieces` that belong to a larger group outside their parent.

    Some samples of a large group, such as the tail of a gradient, can be left in another one. They
    lie apart from that, but not from their own. The bulk of a group stays, whatever it touches.
    """
    if not pieces:
        return []
    present, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    nearest = subset.squared_distances(renumbered(labels)).argmin(axis=1)
    is_outside = (parents[firsts] != parents[firsts[nearest]]) & (sizes < sizes[nearest])
    is_minor = 2 * sizes < np.bincount(parents)[parents[firsts]]
    suspect = is_outside & is_minor & np.isin(present, pieces)
    suspect &= ~suspect[nearest]
    pairs = [*zip(present[suspect].tolist(), present[nearest[suspect]].tolist(), strict=True)]

    def touch(pair: tuple[int, int]) -> bool:
        members = np.flatnonzero(np.isin(labels, pair))
        if (apart := subset.some(members).parts) is None:
            return True
        table = cross_table(renumbered(labels[members]), apart.labels)
        return bool(table[0].argmax() == table[1].argmax())

    return present[suspect][[*map(touch, pairs)]].tolist()


def _dissolved(labels: Ints, groups: list[int], points: Floats) -> Ints:
    """Each member of these `groups` goes to the nearest of the others."""
    leaves = np.isin(labels, groups)
    others, places = np.unique(labels[~leaves], return_inverse=True)
    labels = labels.copy()
    fits = closeness(points[leaves], centres_of(points[~leaves], places))
    labels[leaves] = others[fits.argmax(axis=1)]
    return labels


def across_batches(subset: Subset, level: Level, batches: Ints) -> Level:
    """Join groups that are each other's nearest and hold different batches.

    A batch moves each kind of sample a little differently, so one shift does not align them all.
    """
    labels, parts = level
    while labels.max() > 1:
        groups = np.arange(labels.max() + 1)
        nearest = subset.squared_distances(labels).argmin(axis=1)
        make_up = cross_table(labels, batches) / np.bincount(labels)[:, None]
        shared = np.minimum(make_up, make_up[nearest]).sum(axis=1)
        twins = (nearest[nearest] == groups) & (shared < thresholds.FEW_SHARE)
        if not twins.any():
            break
        kept, joined = np.unique(
            np.where(twins, np.minimum(groups, nearest), groups), return_inverse=True
        )
        labels = joined[labels]
        parts = np.where(twins, parts.max() + 1 + groups, parts)[kept]
    return Level(labels, np.unique(parts, return_inverse=True)[1])


def consensus_within(level: Level, runs: Ints) -> Consensus:
    """The `runs` as they bear on a level: they decide only between groups that share a part."""
    part = level.parts[level.labels]
    shared = np.bincount(level.parts)[part] > 1
    clusters = part * (int(runs.max()) + 1) + np.where(shared, runs, 0)
    runs = np.where(runs >= 0, [renumbered(run + 1) for run in clusters], -1).astype(np.int16)
    return Consensus(level.labels, affinities_of(runs, level.labels), runs)


def _joined_within_parts(subset: Subset, labels: Ints, parts: Ints) -> Ints:
    """Each group's new number. Those that lie within one part become one, unless it may be cut."""
    shares = _shares(labels, parts)
    homes = np.where(shares.max(axis=1) >= thresholds.DESIGN_SHARE, shares.argmax(axis=1), -1)
    names = np.arange(len(homes))
    shared = np.flatnonzero(np.bincount(homes + 1)[1:] > 1)
    insides = [subset.some(np.flatnonzero(parts == part)) for part in shared]
    find_parts(insides)
    for part, inside in zip(shared, insides, strict=True):
        if not _may_be_cut(inside, len(subset)):
            names[homes == part] = names[homes == part].min()
    return np.unique(names, return_inverse=True)[1]


def _may_be_cut(part: Subset, n: int) -> bool:
    """Beside only a few other samples it must hold groups, as it would have to without them."""
    if len(part) >= (1 - thresholds.FEW_SHARE) * n:
        return part.has_groups
    return not part.is_cloud


def _distinct_parts(subset: Subset, labels: Ints, members: Ints) -> Ints:
    """The parts of some `members`, joined where they are closer than the groups of `labels`.

    A cohort that varies in many ways has many small sets with a modest gap, such as relatives.
    Those belong to a finer level, so there a gap must be plain and a distance is doubted.
    """
    inside = subset.some(members)
    if inside.parts is None:
        return np.zeros(len(members), int)
    parts = inside.parts.labels
    view = subset.wide
    unexplained = view.signal - (subset.parts or inside.parts).labels.max()
    rich = unexplained >= thresholds.TESTED_COMPONENTS or 3 * unexplained > view.scores.shape[1]
    least = thresholds.LEVEL_RATIO * subset.squared_distances(labels).min(axis=1).mean()
    close = subset.squared_distances(parts, members, thresholds.DOUBT if rich else 1) < least
    if rich:
        close |= widest_gaps(inside.wide, parts) < thresholds.PLAIN_GAP
    return connected_components(close, directed=False)[1][parts]


def _shares(labels: Ints, parts: Ints) -> Floats:
    """Of each group, in each part."""
    return cross_table(labels, parts) / np.bincount(labels)[:, None]


def _nested(labels: Ints, affinities: Floats, parts: Ints) -> Level:
    """Each part, divided among the groups that are at home in it."""
    homes = _shares(labels, parts) > 1 - thresholds.DESIGN_SHARE
    at_home = homes.T[parts]
    chosen = np.where(at_home, affinities, -1).argmax(axis=1)
    chosen = np.where(at_home[np.arange(len(labels)), labels], labels, chosen)
    pairs, nested = np.unique(parts * len(homes) + chosen, return_inverse=True)
    return Level(nested, pairs // len(homes))
