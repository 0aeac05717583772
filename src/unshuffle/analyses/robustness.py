"""Whether the groups survive our own choices: the number of features, and the method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.metrics import adjusted_rand_score

from unshuffle._core.arrays import Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import Context
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.centroid import hartigan_kmeans
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.metrics import match_labels
from unshuffle.search.consensus import consensus_of
from unshuffle.search.points import plain_points
from unshuffle.search.runs import resampled_runs
from unshuffle.search.selection import search
from unshuffle.search.subsets import SubsetTests
from unshuffle.search.views import FOCUS, wide_count

HOLDS_FROM = 0.75  # Jaccard; Hennig (2007) calls a cluster stable from here on
_MOST_SAMPLES = 1000
_MOST_RUNS = 25


def robustness(groups: Groups) -> Tables:
    """One row per change, with how well the groups come back at the same k."""
    if groups.selection.k == 1:
        return {}
    with groups.context.step("Trying other features and methods"):
        return {"robustness": _agreements(groups)}


def _agreements(groups: Groups) -> pd.DataFrame:
    embedding = groups.embedding
    selection = groups.selection
    k = selection.k
    rng = stream(groups.settings.seed, "robustness")
    some = np.sort(rng.permutation(len(selection.labels))[:_MOST_SAMPLES])
    labels = selection.labels[some]
    changes = []
    if embedding.exhaustive:  # a sketch alone cannot show the groups that all samples showed
        again = _other_features(embedding.tests, some, labels, k, has_gaps=selection.has_gaps)
        changes += [("features", name, other) for name, other in again]
    points = embedding.undistorted(selection.points)[some]
    if groups.settings.method == "ward":
        other = hartigan_kmeans(points[None], k, n_init=10, rng=rng).labels[0]
        changes.append(("method", "k-means", other))
    else:
        changes.append(("method", "Ward's linkage", cut_tree(linkage(points, "ward"), k)[:, 0]))
    if "metagene_shares" in groups.tables and not groups.settings.factorises:
        shares = groups.tables["metagene_shares"].to_numpy()
        changes.append(("method", "NMF", shares[some].argmax(axis=1)))
    rows = [
        {"change": change, "to": name} | _agreement(labels, other, k)
        for change, name, other in changes
    ]
    return pd.DataFrame(rows)


def _other_features(
    tests: SubsetTests, some: Ints, labels: Ints, k: int, *, has_gaps: bool
) -> Iterator[tuple[str, Ints]]:
    """Search again with fewer features than have a say by default, and with more."""
    p = tests.values.shape[1]
    if tests.scale in PAIRWISE_SCALES or p < 3:
        return
    if tests.scale in ("binary", "table"):
        counts = [min(p, wide_count(tests.scale)) * share // 4 for share in (2, 3)]
    else:
        counts = [
            min(FOCUS[1], p // 2),
            min(p, wide_count(tests.scale)) if p > FOCUS[1] else 3 * p // 4,
        ]
    settings = replace(tests.settings, runs=min(tests.settings.runs, _MOST_RUNS))
    for count in sorted({max(2, count) for count in counts}):
        name, narrowed = tests.narrowed(some, count, settings)
        if not narrowed.can_split(everyone := np.arange(len(some))):
            continue
        # The test for gaps is the slow part of a search, and is needed only where k-means fails.
        if not settings.factorises:
            runs = resampled_runs(plain_points(narrowed.views()), k, settings, settings.seed)
            other = consensus_of(runs.labels, k, everyone).labels
        if settings.factorises or (has_gaps and not _agreement(labels, other, k)["holds"]):
            other = search(narrowed, everyone, (k,), Context()).labels
        yield name, other


def _agreement(labels: Ints, other: Ints, k: int) -> dict[str, object]:
    other = match_labels(labels, other, k).argsort()[other]
    present = np.unique(labels)
    jaccard = np.array(
        [
            np.sum((labels == g) & (other == g)) / np.sum((labels == g) | (other == g))
            for g in present
        ]
    )
    return {
        "same_group": np.mean(labels == other),
        "ari": adjusted_rand_score(labels, other),
        "weakest_group": present[jaccard.argmin()] + 1,
        "jaccard": jaccard.min(),
        "groups_held": int(np.sum(jaccard >= HOLDS_FROM)),
        "holds": bool(jaccard.min() >= HOLDS_FROM),
    }
