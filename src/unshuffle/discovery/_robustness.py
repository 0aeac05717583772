"""Whether the groups survive our own choices: the number of features, and the method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.metrics import adjusted_rand_score

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle.centroid import hartigan_kmeans
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.discovery._cohort import Cohort
from unshuffle.discovery._consensus import consensus_of
from unshuffle.discovery._embedding import plain_points
from unshuffle.discovery._large import Sketch
from unshuffle.discovery._metagenes import Metagenes
from unshuffle.discovery._runs import resampled_runs
from unshuffle.discovery._search import Search, search
from unshuffle.discovery._views import FOCUS, wide_count
from unshuffle.metrics import match_labels

HOLDS_FROM = 0.75  # Jaccard; Hennig (2007) calls a cluster stable from here on
_MOST_SAMPLES = 1000
_MOST_RUNS = 25


def robustness(
    cohort: Cohort, found: Search, labels: Ints, metagenes: Metagenes | None
) -> pd.DataFrame:
    """One row per change, with how well the `labels` come back at the same k."""
    k, rng = labels.max() + 1, stream(cohort.settings.seed, "robustness")
    some = np.sort(rng.permutation(len(labels))[:_MOST_SAMPLES])
    again = _other_features(cohort, some, labels[some], k, has_gaps=found.has_gaps)
    changes = [("features", name, other) for name, other in again]
    if cohort.settings.method == "ward":
        other = hartigan_kmeans(found.points[None, some], k, n_init=10, rng=rng).labels[0]
        changes.append(("method", "k-means", other))
    else:
        changes.append(("method", "Ward's linkage", _ward(found.points[some], k)))
    if metagenes and not cohort.settings.factorises:
        changes.append(("method", "NMF", metagenes.shares[some].argmax(axis=1)))
    return pd.DataFrame(
        {"change": change, "to": name} | _agreement(labels[some], other, k)
        for change, name, other in changes
    )


def _other_features(
    cohort: Cohort, some: Ints, labels: Ints, k: int, *, has_gaps: bool
) -> Iterator[tuple[str, Ints]]:
    """Search again with fewer features than have a say by default, and with more."""
    p = cohort.values.shape[1]
    # A sketch alone is too small to show the groups that all the samples showed.
    if cohort.scale in PAIRWISE_SCALES or p < 3 or isinstance(cohort, Sketch):
        return
    if cohort.scale in ("binary", "table"):
        counts = [min(p, wide_count(cohort.scale)) * share // 4 for share in (2, 3)]
    else:
        counts = [
            min(FOCUS[1], p // 2),
            min(p, wide_count(cohort.scale)) if p > FOCUS[1] else 3 * p // 4,
        ]
    settings = replace(cohort.settings, runs=min(cohort.settings.runs, _MOST_RUNS))
    for count in sorted({max(2, count) for count in counts}):
        name, narrowed = cohort.narrowed(some, count, settings)
        if not narrowed.can_split(everyone := np.arange(len(some))):
            continue
        # The test for gaps is the slow part of a search, and is needed only where k-means fails.
        if not settings.factorises:
            runs = resampled_runs(plain_points(narrowed.views()), k, settings, settings.seed)
            other = consensus_of(runs.labels, k, everyone).labels
        if settings.factorises or (has_gaps and not _agreement(labels, other, k)["holds"]):
            other = search(narrowed, everyone, (k,)).consensus[k].labels
        yield name, other


def _ward(points: Floats, k: int) -> Ints:
    return cut_tree(linkage(points, "ward"), k)[:, 0]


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
