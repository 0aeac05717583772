"""The selection as tables, under the user's ids."""

import numpy as np
import pandas as pd

from unshuffle._core.centring import principal_scores
from unshuffle.analyses.groups import Groups, Tables


def partition_tables(groups: Groups) -> Tables:
    """The columns `subgroup` and `nmf_group` are as they would be without those analyses."""
    embedding = groups.embedding
    selection = groups.selection
    labels = selection.labels
    samples = embedding.label_table(labels, selection.confidence)
    for k, consensus in selection.partitions.items():
        samples[f"k{k}"] = embedding.partition(consensus.labels)
    names = (labels + 1).astype(str).astype(object)
    samples["subgroup"] = embedding.extend(names, labels, object).fillna("").astype(str)
    samples["nmf_group"] = pd.Series(None, samples.index, "Int64")
    samples["flag"] = pd.Series(embedding.flags, samples.index).astype(str)

    points = embedding.for_drawing(selection.points)
    axes = principal_scores(points - points.mean(axis=0), 2)
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))) / axes[:, 0].std()
    return {
        "samples": samples,
        "survey": selection.survey,
        "evidence": selection.evidence.table(),
        "coordinates": pd.DataFrame(axes, groups.independent.index, ["x", "y"]),
    }


def consensus_tables(groups: Groups) -> dict[int, pd.DataFrame]:
    ids = groups.embedding.searched[groups.selection.anchors]
    partitions = groups.selection.partitions
    return {k: pd.DataFrame(each.matrix, ids, ids) for k, each in partitions.items()}
