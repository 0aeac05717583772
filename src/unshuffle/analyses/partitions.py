"""The selection as tables, under the user's ids."""

import numpy as np
import pandas as pd

from unshuffle.analyses.groups import Groups, Tables
from unshuffle.search import thresholds
from unshuffle.search.consensus import consensus_matrix


def partition_tables(groups: Groups) -> Tables:
    """The columns of the other levels and of NMF are as they would be without those analyses."""
    selection = groups.selection
    spread = selection.spread
    survey = selection.survey
    samples = spread.label_table(selection.labels, selection.confidence)
    for k, consensus in sorted(survey.partitions.items()):
        samples[f"k{k}"] = spread.partition(consensus.labels)
    samples["supergroup"] = ""
    samples["subgroup"] = spread.names((selection.labels + 1).astype(str))
    samples["nmf_group"] = pd.Series(None, samples.index, "Int64")
    samples["flag"] = pd.Series(groups.embedding.flags, samples.index).astype(str)

    coordinates = pd.DataFrame(spread.coordinates, samples.index, ["x", "y"])
    return {
        "samples": samples,
        "survey": survey.table(),
        "coordinates": coordinates.loc[groups.independent.index],
    }


def consensus_measures(groups: Groups) -> Tables:
    """More columns for the survey."""
    return {"survey": groups.selection.survey.measures().reset_index(drop=True)}


def evidence_tables(groups: Groups) -> Tables:
    """The tightness of k-means beside that in each null, also as columns of the survey."""
    whole = groups.selection.survey.subset
    if not whole.testable:
        return {}
    by_k = whole.tightness.by_k().set_index("k").reindex(groups.tables["survey"]["k"])
    return {"survey": by_k.reset_index(drop=True), "evidence": whole.tightness.table()}


def consensus_tables(groups: Groups) -> dict[int, pd.DataFrame]:
    tables = {}
    for k, consensus in sorted(groups.selection.survey.partitions.items()):
        matrix = consensus_matrix(consensus.runs[:, : thresholds.MOST_STORED])
        ids = groups.embedding.searched[: len(matrix)]
        order = groups.embedding.searched_rows[: len(ids)].argsort()
        tables[k] = pd.DataFrame(matrix[np.ix_(order, order)], ids[order], ids[order])
    return tables
