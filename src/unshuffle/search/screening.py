"""Finding samples that would pass for structure: repeats, close relatives and outliers."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import most_variable, standardised
from unshuffle.search.evidence import smallest_group
from unshuffle.search.settings import USUAL_MOST_GROUPS
from unshuffle.search.tested_values import coded_features
from unshuffle.search.views import wide_count
from unshuffle.similarity import Neighbours, nearest_neighbours

_NEIGHBOURS = 24
# Two samples are at most this share as far apart as they are from any other.
_REPEAT_RATIO = 0.5
_RELATIVE_RATIO = 0.96
_COPY_DISTANCE = 0.35  # as a share of the usual distance to the nearest sample
_MOST_REPEATS = 10
_MOST_REPLICATES = 5
_FEWEST_CONDITIONS = 4
_OUTLIER_RATIO = 1.5
_OUTLIER_DEVIATIONS = 4


class Screen(NamedTuple):
    original: Ints  # for each sample, the first sample that it repeats, or itself
    family: Ints  # likewise for close relatives, such as two samples of one patient
    outlier: Mask
    conditions: Ints | None = None  # of a design with replicates, which are then no repeats

    @property
    def searched(self) -> Ints:
        """The samples on which the search for groups runs."""
        return np.flatnonzero((self.original == np.arange(len(self.original))) & ~self.outlier)


def screen_samples(
    values: Floats,
    tested: Floats,
    eligible: Mask,
    scale: str,
    n_jobs: int | None,
    *,
    of_design: bool,
) -> Screen:
    """Repeats are looked for in `values`; outliers in the equally noisy rows of `tested`."""
    features = most_variable(values, wide_count(scale))
    X = standardised(values[:, features], scale)
    first_seen: dict[bytes, int] = {}
    original = np.array([first_seen.setdefault(row.tobytes(), i) for i, row in enumerate(X)])
    copies = np.unique(original, return_counts=True)[1]
    # A few patterns, many times over, are the groups; and in a small table of codes, different
    # samples are equal by chance.
    few_patterns = len(copies) < MIN_SAMPLES or (len(copies) <= 10 and copies.min() >= 4)
    if few_patterns or (X.shape[1] < MANY_FEATURES and coded_features(values).all()):
        return Screen(np.arange(len(X)), np.arange(len(X)), np.zeros(len(X), bool))

    def neighbours(rows: Floats) -> Neighbours:
        return nearest_neighbours(rows, min(_NEIGHBOURS, len(rows) - 1), n_jobs)

    distinct = np.unique(original)
    near = neighbours(X[distinct])
    conditions = _conditions(near, X.shape[1]) if of_design else None
    replicated = conditions is not None
    for _ in range(0 if replicated else 2):  # with most repeats out of the way, the rest stand out
        merged = distinct[_first_of_sets(near, X.shape[1], _REPEAT_RATIO, 0.01 / len(distinct))]
        if not MIN_SAMPLES <= len(np.unique(merged)) < len(distinct):
            break
        original = merged[np.searchsorted(distinct, original)]
        distinct = np.unique(original)
        near = neighbours(X[distinct])

    family = original
    if X.shape[1] >= MANY_FEATURES and not replicated:
        # A pair that is close by chance costs the test one sample, so the bar can be lower.
        related = distinct[_first_of_sets(near, X.shape[1], _RELATIVE_RATIO, 0.01)]
        if len(np.unique(related)) >= MIN_SAMPLES:
            family = related[np.searchsorted(distinct, original)]

    outlier = np.zeros(len(X), bool)
    judged = distinct
    if tested is values:
        X = X[judged]
    else:
        judged = (
            distinct[eligible[distinct]] if eligible[distinct].sum() >= MIN_SAMPLES else distinct
        )
        X = tested if len(judged) == len(tested) else tested[judged]
        X = standardised(X[:, most_variable(X, wide_count(scale))], scale)
        near = neighbours(X)
    outlier[judged] = _outliers(X, near, replicated)
    if len(distinct) - outlier.sum() < MIN_SAMPLES:
        outlier[:] = False
    if conditions is not None:
        conditions = conditions[np.searchsorted(distinct, original)]
    return Screen(original, family, outlier[original], conditions)


def _conditions(near: Neighbours, n_features: int) -> Ints | None:
    """Each sample's set, if most are in one of three or more, and those are as few as groups."""
    # One such set may be chance, but hardly all of them, so the bar is low.
    sets = _first_of_sets(near, n_features, _RELATIVE_RATIO, 0.5, _MOST_REPLICATES)
    sizes = np.bincount(sets)[sets]
    count = len(set(sets[sizes > 1]))
    if not _FEWEST_CONDITIONS <= count <= USUAL_MOST_GROUPS or np.mean(sizes >= 3) < 0.75:
        return None
    in_a_set = near.indices[np.arange(len(sets)), (sizes[near.indices] > 1).argmax(axis=1)]
    return np.where(sizes > 1, sets, sets[in_a_set])


def _first_of_sets(
    near: Neighbours, n_features: int, ratio: float, chance: float, largest: int | None = None
) -> Ints:
    """Join small sets of samples that are far nearer to each other than to the rest."""
    n, count = near.distances.shape
    distances = np.maximum(near.distances, 1e-6 * near.distances.max())
    # A set that is a fair share of the cohort is a group, unless its members are nearly copies.
    largest = min(largest or max(3, min(int(0.08 * n), _MOST_REPEATS)), count)
    # In m dimensions a ratio r of neighbouring distances arises with probability r^m.
    ranks = np.arange(1, count)
    spacings = ranks * np.log(distances[:, 1:] / distances[:, :-1])
    dimensions = min(np.log(2) / max(np.median(spacings), 1e-9), n_features)
    bar = min(ratio, chance ** (1 / dimensions))
    if n_features >= MANY_FEATURES:
        bar = max(bar, _REPEAT_RATIO)

    inner = distances[:, : _MOST_REPEATS - 1][:, : count - 1]
    close = np.where(
        np.arange(inner.shape[1]) < largest - 1,
        ratio * np.median(distances[:, largest - 1]),
        _COPY_DISTANCE * np.median(distances[:, 0]),
    )
    apart = (inner < bar * distances[:, 1 : inner.shape[1] + 1]) & (inner < close)
    # Each sample names its nearest fellows, up to the last such jump.
    named = np.cumsum(apart[:, ::-1], axis=1)[:, ::-1] > 0
    rows, columns = np.nonzero(named)
    links = coo_array((np.ones(len(rows)), (rows, near.indices[rows, columns])), shape=(n, n))
    _, sets = connected_components(links, connection="strong")
    return np.unique(sets, return_index=True)[1][sets]


def _outliers(X: Floats, near: Neighbours, replicated: bool) -> Mask:
    """Samples with too few near neighbours for a group, unless several lie off the same way."""
    fewest = 2 if replicated else min(smallest_group(len(X)), 4)
    reach = near.distances[:, fewest - 2]
    isolation = np.log(np.maximum(reach, 1e-6 * near.distances.max()))
    excess = isolation - np.median(isolation)
    spread = 1.4826 * np.median(np.abs(excess))
    far = excess > max(np.log(_OUTLIER_RATIO), _OUTLIER_DEVIATIONS * spread)
    if X.shape[1] < MANY_FEATURES:  # in few dimensions the edge of any cloud is sparse
        return far & (reach > X.std(axis=0).max())
    if far.sum() >= fewest:
        offsets = X[far] - X[~far].mean(axis=0)
        offsets /= np.linalg.norm(offsets, axis=1, keepdims=True)
        chance = 5 / np.sqrt(X.shape[1])
        far[far] = (offsets @ offsets.T > max(chance, 0.1)).sum(axis=1) < fewest
    return far
