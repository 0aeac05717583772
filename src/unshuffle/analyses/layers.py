"""What each layer contributes to the groups."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._runtime.context import Context
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.metrics import adjusted_rand
from unshuffle.search.fusion import fused_space, layer_weights
from unshuffle.search.layers import EmbeddedLayer, JoinedEmbedding
from unshuffle.search.statistics import GroupStatistics, JoinedStatistics
from unshuffle.search.subsets import Space
from unshuffle.search.survey import Survey

_MOST_RUNS = 25


def layer_tables(groups: Groups) -> Tables:
    """The table `layers`, and for each sample the layers that it `lacks`."""
    embedding = groups.embedding
    if not isinstance(embedding, JoinedEmbedding):
        return {}
    weights = layer_weights([space.whole for space in embedding.spaces.values()])
    shares = dict(zip(embedding.spaces, weights / weights.sum(), strict=True))
    rows = [
        {
            "layer": layer.name,
            "scale": layer.embedding.preparation.scale,
            "samples": int(np.sum(layer.rows >= 0)),
            "features": len(layer.embedding.columns),
            "role": layer.role,
            "weight": shares.get(layer.name, 0.0),
        }
        for layer in embedding.layers
    ]
    table = pd.DataFrame(rows)
    if groups.selection.k > 1:
        table = table.join(_contributions(groups, embedding))
    names = table["layer"].to_numpy()
    lacking = np.column_stack([layer.rows < 0 for layer in embedding.layers])
    lacks = pd.Series([", ".join(names[row]) for row in lacking], embedding.samples, str)
    return {"layers": table, "samples": lacks.to_frame("lacks")}


def _contributions(groups: Groups, embedding: JoinedEmbedding) -> pd.DataFrame:
    statistics = groups.statistics
    assert isinstance(statistics, JoinedStatistics)
    markers = groups.tables.get("markers", pd.DataFrame({"layer": []}))["layer"]
    rows: list[dict[str, Any]] = []
    for layer in embedding.layers:
        part = statistics.parts.get(layer.name)
        others = [space for name, space in embedding.spaces.items() if name != layer.name]
        without = np.nan
        if others and layer.name in embedding.spaces:
            without = _agreement(groups, fused_space(others), groups.selection.labels)
        rows.append(
            {
                "explained": _explained(part.statistics) if part else np.nan,
                "ari_alone": _agreement(groups, layer.embedding.space, _labels_in(layer, groups)),
                "ari_without": without,
                "markers": int(np.sum(markers == layer.name)),
            }
        )
    return pd.DataFrame(rows)


def _explained(statistics: GroupStatistics) -> float:
    """The groups' share of a feature's variance, less what chance gives, over all features."""
    sizes = statistics.sizes
    n = sizes.sum()
    if not 1 < len(sizes) < n:
        return np.nan
    centres, spread = statistics.profiles
    between = sizes @ (centres - sizes @ centres / n) ** 2
    total = (between + (n - len(sizes)) * spread**2) / (n - 1)
    return float(max(0, 1 - np.mean(spread[total > 0] ** 2 / total[total > 0])))


def _labels_in(layer: EmbeddedLayer, groups: Groups) -> Ints:
    """By row of the layer's own space; -1 for a sample without a group."""
    stand_ins = groups.selection.spread.stand_ins[layer.usable[layer.embedding.searched_rows]]
    return np.where(stand_ins >= 0, groups.selection.labels[stand_ins], -1)


def _agreement(groups: Groups, space: Space, labels: Ints) -> float:
    """The ARI between the `labels` and a division of that space into as many groups."""
    known = labels >= 0
    k = len(np.unique(labels[known]))
    if not 1 < k <= len(labels) // 2 or not space.whole.testable:
        return np.nan
    settings = replace(groups.settings, runs=min(groups.settings.runs, _MOST_RUNS))
    survey = Survey(space.whole, settings, Context())
    survey.add([k])
    found = [survey.partitions[k].labels]
    # The consensus passes over a small group, which the search for gaps then adds.
    if (parts := space.whole.parts) and parts.labels.max() + 1 == k:
        found.append(parts.labels)
    return float(max(adjusted_rand(labels[known], other[known]) for other in found))
