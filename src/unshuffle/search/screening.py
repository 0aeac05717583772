"""Finding samples that would pass for structure: repeats, close relatives and outliers."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MAX_K, MIN_SAMPLES
from unshuffle._runtime.parallel import in_blocks
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import most_variable, standardised
from unshuffle.search import thresholds
from unshuffle.search.tables import coded_features
from unshuffle.similarity import Neighbours, nearest_among, nearest_neighbours


class Screen(NamedTuple):
    original: Ints  # for each sample, the one that stands for it and its repeats
    family: Ints  # likewise for close relatives, such as two samples of one patient
    outlier: Mask
    reliability: Floats  # 1, or less for a sample that is noisier than the quiet ones
    replicated: bool = False  # nearly all samples are in tight sets, which may be the groups


def screen_samples(values: Floats, scale: str, n_jobs: int | None) -> Screen:
    """The `values` are in random order."""
    n, p = values.shape
    first_seen: dict[bytes, int] = {}
    original = np.array([first_seen.setdefault(row.tobytes(), i) for i, row in enumerate(values)])
    distinct, copies = np.unique(original, return_counts=True)
    # A few patterns, many times over, are the groups; and in a small table of codes, different
    # samples are equal by chance.
    few_patterns = len(distinct) < MIN_SAMPLES or (len(distinct) <= 10 and copies.min() >= 4)
    if few_patterns or (p < MANY_FEATURES and coded_features(values).all()):
        return Screen(np.arange(n), np.arange(n), np.zeros(n, bool), np.ones(n))

    X = values if len(distinct) == n else values[distinct]
    X = standardised(X.take(most_variable(X, thresholds.WIDE), axis=1), scale)
    places = np.searchsorted(distinct, original)
    reliability = _reliability(X, n_jobs)[places] if p >= MANY_FEATURES else np.ones(n)
    if len(X) > thresholds.MOST_RESAMPLED:  # among so many, a few samples mislead no test
        return Screen(original, original, np.zeros(n, bool), reliability)

    near = nearest_neighbours(X, min(2 * thresholds.HANDFUL, len(X) - 1), n_jobs)
    alone = np.arange(len(X))
    repeats, family, replicated = _kinship(near) if p >= MANY_FEATURES else (alone, alone, False)
    outlier = _outliers(X, near, repeats)
    if len(np.unique(repeats[~outlier])) < MIN_SAMPLES:
        repeats = alone
        outlier[:] = False
    original = distinct[repeats][places]
    return Screen(original, distinct[family][places], outlier[places], reliability, replicated)


def _reliability(X: Floats, n_jobs: int | None) -> Floats:
    """From each sample's own noise: its distance to the nearest other, less that one's share.

    A member of a distinct group has fellows near it. One that is merely loud has none.
    """
    some = X[: thresholds.MOST_PAIRED]
    near = nearest_among(X, some, 2, n_jobs)
    nearest = np.where(near[:, 0] == np.arange(len(X)), near[:, 1], near[:, 0])

    def squared_distances(rows: slice) -> Floats:
        offsets = X[rows] - some[nearest[rows]]
        return np.einsum("ij,ij->i", offsets, offsets)

    squares = np.concatenate(in_blocks(squared_distances, len(X), 100, n_jobs))
    noise = np.maximum(squares - squares[nearest] / 2, squares / 2) + 1e-12
    return np.sqrt(np.minimum(np.median(noise) / noise, 1))


def _kinship(near: Neighbours) -> tuple[Ints, Ints, bool]:
    """The first of each sample's repeats and of its relatives, and whether it is a design.

    Repeats and relatives are tighter than other samples, and a small group is farther out. Values
    cannot tell the two apart if all samples are in sets. Those then count as conditions.
    """
    n = len(near.indices)
    alone = np.arange(n)
    sets = _tight_sets(near)
    sizes = np.bincount(sets)[sets]
    inner = near.distances[:, 0]
    outer = near.distances[alone, np.minimum(sizes, near.distances.shape[1]) - 1]
    in_sets = sizes > 1
    if in_sets.mean() >= thresholds.DESIGN_SHARE:
        if len(np.unique(sets)) <= MAX_K:
            return alone, alone, True
        usual = np.median(outer)
    else:
        usual = np.median(inner[~in_sets])
    # Tighter than usual, by more than the set lies farther out than usual, which counts twice.
    related = _throughout(inner * outer**2 < usual**3, sets)
    repeated = related & _throughout(inner < thresholds.REPEAT_RATIO * outer, sets)
    family = np.where(related, sets, alone)
    if len(np.unique(family)) < MIN_SAMPLES:
        return alone, alone, False
    return np.where(repeated, sets, alone), family, False


def _throughout(holds: Mask, sets: Ints) -> Mask:
    """By sample, whether this holds for most of its set."""
    return 2 * np.bincount(sets, holds)[sets] > np.bincount(sets)[sets]


def _tight_sets(near: Neighbours) -> Ints:
    """The first sample of each one's small set, whose members are far nearer to each other."""
    n, count = near.distances.shape
    distances = np.maximum(near.distances, 1e-6 * near.distances.max())
    ratios = distances[:, :-1] / distances[:, 1:]
    # In m dimensions a ratio r of neighbouring distances arises with probability r^m.
    spacings = -np.arange(1, count) * np.log(ratios)
    dimensions = np.log(2) / max(np.median(spacings), 1e-9)
    bar = np.clip(0.01 ** (1 / dimensions), thresholds.REPEAT_RATIO, thresholds.RELATIVE_RATIO)
    ratios = ratios[:, : min(thresholds.HANDFUL, n // 3) - 1]
    # Each sample names its nearest fellows, up to the largest jump in distance.
    fellows = np.where(ratios.min(axis=1) < bar, ratios.argmin(axis=1) + 1, 0)
    rows, columns = np.nonzero(np.arange(count) < fellows[:, None])
    links = coo_array((np.ones(len(rows)), (rows, near.indices[rows, columns])), shape=(n, n))
    sets = connected_components(links, connection="strong")[1]
    return np.unique(sets, return_index=True)[1][sets]


def _outliers(X: Floats, near: Neighbours, repeats: Ints) -> Mask:
    """Samples that are far from every other, unless several lie off the same way."""
    others = repeats[near.indices] != repeats[:, None]
    reach = near.distances[np.arange(len(X)), others.argmax(axis=1)]
    # The third neighbour sets the standard, as many samples may have a replicate or two.
    usual = np.log(np.maximum(near.distances[:, 2], 1e-6 * near.distances.max()))
    deviation = 1.4826 * np.median(np.abs(usual - np.median(usual)))
    far = reach > np.exp(np.median(usual) + max(np.log(thresholds.OUTLIER_RATIO), 4 * deviation))
    if X.shape[1] < MANY_FEATURES:  # in few dimensions the edge of any cloud is sparse
        return far & (reach > X.std(axis=0).max())
    offsets = X[far] - X[~far].mean(axis=0)
    offsets /= np.linalg.norm(offsets, axis=1, keepdims=True)
    alike = offsets @ offsets.T > max(5 / np.sqrt(X.shape[1]), 0.1)
    far[far] = np.sum(alike & (repeats[far, None] != repeats[far]), axis=1) < 2
    return far
