"""One level from two kinds of evidence: a consensus, and the parts that gaps set apart.

The consensus sees groups that overlap, but it cuts up any cloud and passes over a few samples.
So its cuts through a part count only if that part holds groups by itself. A part that it missed is
added if it lies about as far out as the other groups lie apart. Unless gaps are all the structure
there is, its gap must also be a plain one.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats.contingency import crosstab

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MAX_K
from unshuffle.search import thresholds
from unshuffle.search.consensus import Consensus, affinities_of, consensus_matrix
from unshuffle.search.separation import widest_gaps
from unshuffle.search.subsets import Subset

_DEEPEST = 2


class Level(NamedTuple):
    labels: Ints
    parts: Ints  # by group. Those of one part overlap, and only the consensus tells them apart
    least_distance: float = 0.0  # squared; anything closer belongs to a finer level

    @property
    def k(self) -> int:
        return len(self.parts)


def of_parts(labels: Ints) -> Level:
    return Level(labels, np.arange(labels.max() + 1))


def supported_level(subset: Subset, consensus: Consensus) -> Level:
    """For a `subset` that has groups."""
    if subset.parts is None:
        return Level(consensus.labels, np.zeros(consensus.labels.max() + 1, int))
    # Gaps can be all the structure there is only if they leave few components unexplained.
    unexplained = subset.wide.signal - subset.parts.labels.max()
    clouds = _clouds(subset, _DEEPEST) if unexplained < thresholds.TESTED_COMPONENTS else None
    parts = subset.parts.labels if clouds is None else clouds
    homes = _homes(consensus.labels, parts)
    # Groups that share a part become one, unless it has groups of its own.
    names = np.arange(len(homes))
    for part in np.flatnonzero(np.bincount(homes) > 1):
        if not subset.some(np.flatnonzero(parts == part)).has_groups:
            names[homes == part] = names[homes == part].min()
    names = np.unique(names, return_inverse=True)[1]
    if not names.any():
        return of_parts(parts)

    labels = names[consensus.labels]
    least = thresholds.LEVEL_RATIO * subset.squared_distances(labels).min()
    if clouds is None:
        distances = subset.squared_distances(parts, thresholds.DOUBT)
        parts = _joined_unless_plain(subset, parts, distances, least)
    else:
        parts = _joined(parts, subset.squared_distances(parts) < least)
    affinities = np.column_stack(
        [consensus.affinities[:, names == name].max(axis=1) for name in range(names.max() + 1)]
    )
    return _nested(labels, affinities, parts)._replace(least_distance=least)


def _clouds(subset: Subset, depth: int) -> Ints | None:
    """The sets without groups that are left after `depth` rounds of gaps; None if more is left."""
    labels = np.zeros(len(subset), int)
    if not subset.has_groups:
        return labels
    if subset.parts is None or not depth:
        return None
    parts = subset.parts.labels
    for part in np.argsort(-np.bincount(parts), kind="stable"):
        members = np.flatnonzero(parts == part)
        inner = _clouds(subset.some(members), depth - 1)
        if inner is None:
            return None
        labels[members] = labels.max() + 1 + inner
    return labels - 1 if labels.max() < MAX_K + 1 else None


def with_inner_parts(subset: Subset, level: Level) -> Level:
    """Divide each group at its own gaps, as long as they are as wide as the level's."""
    labels = level.labels.copy()
    parts = level.parts.tolist()
    least = max(
        level.least_distance, thresholds.LEVEL_RATIO * subset.squared_distances(labels).min()
    )
    waiting = list(range(level.k))
    while waiting:
        group = waiting.pop(0)
        members = np.flatnonzero(labels == group)
        inside = subset.some(members)
        inner = inside.parts
        if inner is None:
            continue
        proposed = labels.copy()
        proposed[members] = np.where(inner.labels, len(parts) + inner.labels - 1, group)
        own = np.unique(proposed[members])
        distances = subset.squared_distances(proposed, thresholds.DOUBT)[np.ix_(own, own)]
        pieces = _joined_unless_plain(inside, inner.labels, distances, least)
        if not pieces.any() or len(parts) + pieces.max() > MAX_K:
            continue
        labels[members] = np.where(pieces, len(parts) + pieces - 1, group)
        waiting += np.unique(labels[members]).tolist()
        parts += range(max(parts) + 1, max(parts) + 1 + pieces.max())
    return Level(labels, np.array(parts), least)


def consensus_within(level: Level, runs: Ints) -> Consensus:
    """The `runs` as they bear on a level: they decide only between groups that share a part."""
    part = level.parts[level.labels]
    shared = np.bincount(level.parts)[part] > 1
    clusters = part * (int(runs.max()) + 1) + np.where(shared, runs, 0)
    renumbered = np.array([np.unique(run, return_inverse=True)[1] for run in clusters])
    runs = np.where(runs >= 0, renumbered, -1)
    matrix = consensus_matrix(runs[:, : thresholds.MOST_STORED])
    return Consensus(level.labels, affinities_of(runs, level.labels), matrix)


def _homes(labels: Ints, parts: Ints) -> Ints:
    """By group, the part that holds most of it."""
    return crosstab(labels, parts).count.argmax(axis=1)


def _joined_unless_plain(subset: Subset, parts: Ints, distances: Floats, least: float) -> Ints:
    """Real cohorts have many small sets with a modest gap. Those belong to a finer level."""
    gaps = widest_gaps(subset.wide, parts)
    return _joined(parts, (distances < least) | (gaps < thresholds.PLAIN_GAP))


def _joined(parts: Ints, together: Mask) -> Ints:
    return connected_components(together, directed=False)[1][parts]


def _nested(labels: Ints, affinities: Floats, parts: Ints) -> Level:
    """Each part, divided among the groups that are at home in it."""
    homes = _homes(labels, parts)
    at_home = homes == parts[:, None]
    chosen = np.where(at_home, affinities, -1).argmax(axis=1)
    chosen = np.where(at_home[np.arange(len(labels)), labels], labels, chosen)
    pairs, nested = np.unique(parts * len(homes) + chosen, return_inverse=True)
    return Level(nested, pairs // len(homes))
