"""Whether the groups survive our own choices: the number of features, and the method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import Context
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.centroid import hartigan_kmeans
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.metrics import adjusted_rand, match_labels
from unshuffle.preprocessing import most_variable
from unshuffle.search import thresholds
from unshuffle.search.fusion import FusedSpace, fused_space
from unshuffle.search.subsets import Space
from unshuffle.search.survey import Survey
from unshuffle.search.ward import ward_merges

_MOST_RUNS = 25


def robustness(groups: Groups) -> Tables:
    """One row per change, with how well the groups come back at the same k."""
    if groups.selection.k == 1:
        return {}
    return {"robustness": _agreements(groups)}


def _agreements(groups: Groups) -> pd.DataFrame:
    space = groups.embedding.space
    selection = groups.selection
    k = selection.k
    some = selection.some(thresholds.MOST_STORED)
    labels = selection.labels[some]
    changes = [("features", *found) for found in _other_features(space, some, labels, k)]
    points = selection.survey.points[some]
    if groups.settings.method == "ward":
        rng = stream(groups.settings.seed, "robustness")
        other = hartigan_kmeans(points[None], k, n_init=10, rng=rng).labels[0]
        changes.append(("method", "k-means", other))
    else:
        changes.append(("method", "Ward's linkage", ward_merges(points).cut(k)))
    if "metagene_shares" in groups.tables and not groups.settings.factorises:
        shares = groups.tables["metagene_shares"].loc[groups.embedding.searched[some]].to_numpy()
        changes.append(("method", "NMF", shares.argmax(axis=1)))
    rows = [
        {"change": change, "to": name} | _agreement(labels, other, k)
        for change, name, other in changes
    ]
    return pd.DataFrame(rows)


def _other_features(space: Space, some: Ints, labels: Ints, k: int) -> Iterator[tuple[str, Ints]]:
    """Cluster again with fewer features than have a say by default, and with more."""
    settings = replace(space.settings, runs=min(space.settings.runs, _MOST_RUNS))
    for name, narrowed in _narrowings(replace(space, settings=settings), some):
        whole = narrowed.whole
        if not whole.testable:
            continue
        survey = Survey(whole, settings, Context())
        survey.add([k])
        other = survey.partitions[k].labels
        # The search for gaps is needed only where the consensus misses a group.
        missed = space.whole.parts and not _agreement(labels, other, k)["holds"]
        if missed and whole.parts and whole.parts.labels.max() + 1 == k:
            other = whole.parts.labels
        yield name, other


def _narrowings(space: Space, some: Ints) -> Iterator[tuple[str, Space]]:
    """`some` samples, with the features that each name describes."""
    if isinstance(space, FusedSpace):
        yield from _narrowed_layers(space, some)
        return
    p = space.values.shape[1]
    if space.scale in PAIRWISE_SCALES or p < 3:
        return
    counts = [min(thresholds.FOCUS[1], p // 2), min(thresholds.WIDE, 3 * p // 4)]
    if space.scale in ("binary", "table"):
        counts = [p // 2, 3 * p // 4]
    settings = space.settings
    all_values = space.values[some]
    for count in sorted({max(2, count) for count in counts}):
        features = most_variable(all_values, count)
        name = f"the {count:,} most variable"
        if space.scale == "table":  # where variances depend on units
            features = stream(settings.seed, "narrowed").permutation(p)[:count]
            name = f"{count:,} of the {p:,}, at random"
        values = all_values.take(features, axis=1)
        rows = space.family[some], space.reliability[some]
        yield name, Space(values, *rows, space.scale, settings, focus=[count])


def _narrowed_layers(space: FusedSpace, some: Ints) -> Iterator[tuple[str, Space]]:
    rows = space.family[some], space.reliability[some]
    choices = [[each for _, each in _narrowings(layer, some)] for layer in space.layers]
    for name, at in (("half of each layer, or fewer", 0), ("three quarters of each, or fewer", -1)):
        layers = [
            narrowed[at]
            if narrowed
            else Space(layer.values[some], *rows, layer.scale, layer.settings)
            for layer, narrowed in zip(space.layers, choices, strict=True)
        ]
        yield name, fused_space([replace(layer, settings=space.settings) for layer in layers])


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
        "ari": adjusted_rand(labels, other),
        "weakest_group": present[jaccard.argmin()] + 1,
        "jaccard": jaccard.min(),
        "groups_held": int(np.sum(jaccard >= thresholds.STABLE)),
        "holds": bool(jaccard.min() >= thresholds.STABLE),
    }
