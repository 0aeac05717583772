"""Whether the groups into which a new cohort was placed are there in its own right.

A classifier divides any cohort. So a group must pass two tests: its members lie together more
than in data with the same correlations and no groups, and they differ from the other samples in
the way that they did in the first cohort. A gradient fails the first, and a cohort's own,
unrelated groups fail the second.
"""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.centring import principal_scores
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import Context
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.metrics import benjamini_hochberg
from unshuffle.prediction.alignment import Alignment
from unshuffle.search.thresholds import ALPHA

REPLICATES = "replicates"
NOT_DISTINCT = "not distinct"
OTHER_MARKERS = "markers differ"
ABSENT = "absent"
ALONE = "alone"

DRAWS = 499
NEIGHBOURS = 20
FEWEST_MEMBERS = 3
# Genes vary together in much the same way in all tissues, so unrelated cohorts agree in part.
LEAST_AGREEMENT = 0.7
LEAST_RETAINED = 0.3
_COMPONENTS = 20
_FEWEST_FLIPPED = 20  # features; fewer have too few patterns of signs for a test
_MEASURES = (
    *("in_group_proportion", "null_proportion", "p_distinct"),
    *("agreement", "retained", "p_markers"),
)


def replication_table(
    values: Floats, alignment: Alignment, seed: int, context: Context
) -> pd.DataFrame:
    """By group from 1: its status, its measures and their tests. `values` are a random part."""
    labels = alignment.chances(values).argmax(axis=1)
    k = len(alignment.offsets)
    sizes = np.bincount(labels, minlength=k)
    tested = np.flatnonzero(np.minimum(sizes, len(labels) - sizes) >= FEWEST_MEMBERS)
    table = pd.DataFrame(np.nan, pd.RangeIndex(1, k + 1, name="group"), [*_MEASURES, "q_value"])
    if len(tested):
        standardised = alignment.standardised(values)
        distinct = _distinctness(standardised, alignment, sizes, tested, seed, context)
        markers = [_marker_test(values, alignment, labels, g, seed) for g in tested.tolist()]
        table.iloc[tested, :-1] = np.hstack([distinct, markers])
        # Both tests must pass, so the larger p-value is that of the claim (Berger 1982).
        larger = table[["p_distinct", "p_markers"]].max(axis=1).iloc[tested]
        table.iloc[tested, -1] = benjamini_hochberg(larger)
    agrees = (table["agreement"] >= LEAST_AGREEMENT) & (table["retained"] >= LEAST_RETAINED)
    agrees &= ~(table["p_markers"] > ALPHA)
    statuses = {
        ABSENT: sizes < FEWEST_MEMBERS,
        ALONE: table["q_value"].isna(),
        OTHER_MARKERS: ~agrees,
        NOT_DISTINCT: table["q_value"] > ALPHA,
    }
    table.insert(0, "status", np.select(list(statuses.values()), list(statuses), REPLICATES))
    return table


def nearest_others(points: Floats, count: int) -> Ints:
    """Each point's `count` nearest others, the nearest first."""
    points = points.astype(np.float32)
    distances = np.sum(points**2, axis=1) / 2 - points @ points.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
    return np.take_along_axis(nearest, order, axis=1)


def in_group_proportion(neighbours: Ints, inside: Mask) -> float:
    """The share of the members' neighbours that are members too (Kapp and Tibshirani 2007).

    They took one neighbour, with which a small cohort often reaches 1 by chance.
    """
    size = inside.sum()
    return float(inside[neighbours[inside, : min(size - 1, len(inside) - size)]].mean())


def rotated(centred: Floats, rng: np.random.Generator) -> Floats:
    """Other samples with exactly this covariance, as if they were Gaussian (Langsrud 2005)."""
    n = len(centred)
    _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    rank = min(n - 1, len(lengths))
    noise = rng.normal(size=(n, rank))
    frame, triangle = np.linalg.qr(noise - noise.mean(axis=0))
    return frame * (np.sign(np.diag(triangle)) * lengths[:rank]) @ axes[:rank]


def _distinctness(
    standardised: Floats,
    alignment: Alignment,
    sizes: Ints,
    tested: Ints,
    seed: int,
    context: Context,
) -> Floats:
    """By tested group: its in-group proportion, the mean of that under the null, and p."""
    middle = standardised.mean(axis=0)
    components = principal_scores(standardised - middle, _COMPONENTS)
    count = components.shape[1]
    observed = np.hstack([components, (standardised - middle) @ alignment.axes])
    origin = middle @ alignment.axes

    def proportions(data: Floats) -> list[float]:
        points = data[:, :count]
        if len(middle) >= MANY_FEATURES:  # by direction, or noisy samples would be far from all
            points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
        neighbours = nearest_others(points, min(NEIGHBOURS, len(points) - 1))
        scores = alignment.mixture.scores(data[:, count:] + origin)
        second, best = np.sort(scores, axis=1)[:, -2:].T[:, :, None]
        leads = scores - np.where(scores == best, second, best)
        # A larger group has a higher proportion by chance, so each keeps its size.
        return [
            in_group_proportion(neighbours, _highest(leads[:, group], sizes[group]))
            for group in tested
        ]

    rng = stream(seed, "rotations")
    null = np.empty((DRAWS, len(tested)))
    for draw in range(DRAWS):
        context.check()
        null[draw] = proportions(rotated(observed, rng))
    found = np.array(proportions(observed))
    return np.column_stack([found, null.mean(axis=0), _p_value(found, null)])


def _marker_test(
    values: Floats, alignment: Alignment, labels: Ints, group: int, seed: int
) -> tuple[float, float, float]:
    """The cosine between a group's effects in the two cohorts, their slope, and the p of that.

    The members were chosen for resembling the first effects. So under the null the signs of those
    are changed at random, and as many samples are chosen for resembling the outcome.
    """
    markers, first, new = alignment.effects(values, labels, group)
    agreement = float(first @ new / (np.linalg.norm(first) * np.linalg.norm(new) + 1e-300))
    retained = float(first @ new / (first @ first + 1e-300))
    if len(markers) < _FEWEST_FLIPPED:
        return agreement, retained, np.nan
    flipped = first * stream(seed, "signs", group).choice([-1, 1], (DRAWS, len(markers)))
    scores = np.sort(flipped @ alignment.standardised(values)[:, markers].T)
    others = np.count_nonzero(labels != group)
    null = scores[:, others:].mean(axis=1) - scores[:, :others].mean(axis=1)
    return agreement, retained, float(_p_value(first @ new, null))


def _highest(scores: Floats, count: int) -> Mask:
    chosen = np.zeros(len(scores), bool)
    chosen[np.argpartition(-scores, count - 1)[:count]] = True
    return chosen


def _p_value(observed: Floats, null: Floats) -> Floats:
    return (1 + np.sum(null >= observed - 1e-12, axis=0)) / (1 + len(null))
