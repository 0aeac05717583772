"""Putting the user's ids on a fitted factorisation."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.figure_data import BICLUSTER_COLUMNS, leading_columns
from unshuffle.analyses.markers import higher_features
from unshuffle.analyses.metagenes import metagene_names
from unshuffle.data.fitted import Findings, FittedModel
from unshuffle.nmf import LEAD, leading_runs, metagene_features
from unshuffle.search.statistics import GroupStatistics


def factors(fit: FittedModel) -> Findings:
    """A metagene that gives no group or bicluster comes last, and is not counted in k."""
    weights = fit.model.weights_
    components = fit.model.components_
    labels = np.where(np.nan_to_num(fit.X).any(axis=1), fit.labels, -1)  # an empty row has none
    shares = weights[np.arange(len(labels)), fit.labels] / np.maximum(weights.sum(axis=1), 1e-300)
    if fit.biclusters:
        members = _bicluster_table(fit)
        labels[~fit.samples.isin(members.query("kind == 'sample'")["id"])] = -1
    formed = np.isin(np.arange(len(components)), labels)
    order = np.argsort(~formed, kind="stable")
    numbering = np.append(order.argsort(), -1)

    names = metagene_names(len(components))
    metagenes = pd.DataFrame(components[order].T, fit.features, names, float)
    tables = {
        "weights": pd.DataFrame(weights[:, order], fit.samples, names, float),
        "metagenes": metagenes,
        "features": feature_table(metagenes),
    }
    if fit.biclusters:
        members["bicluster"] = numbering[members["bicluster"].to_numpy(int) - 1] + 1
        tables["biclusters"] = members
        drawn = _heaviest_members(members, metagenes)
    else:
        drawn = leading_columns(components[order])
    tables["shown"] = pd.DataFrame(fit.X[:, drawn], fit.samples, fit.features[drawn])
    return Findings(tables, confidence=shares, labels=numbering[labels], k=int(formed.sum()))


def baseline(fit: FittedModel) -> Findings:
    step = "They lie on a high baseline, so the method first subtracted each feature's minimum."
    return Findings(steps=(step,)) if np.any(fit.model.baseline_) else Findings()


def feature_table(metagenes: pd.DataFrame) -> pd.DataFrame:
    """By feature: the Kim-Park score and selection, and the metagenes that share it."""
    found = metagene_features(metagenes.to_numpy().T)
    shared = [
        " and ".join(map(str, np.flatnonzero(on) + 1)) if on.sum() > 1 else ""
        for on in found.loads_on.T
    ]
    columns = {"metagene": found.metagene + 1, "score": found.score, "selected": found.selected}
    return pd.DataFrame(columns | {"shared_by": pd.array(shared, dtype=str)}, metagenes.index)


def _bicluster_table(fit: FittedModel) -> pd.DataFrame:
    """Only those that have both samples and features."""
    lead = fit.model.get_params().get("lead", LEAD)
    weights = fit.model.weights_.T
    runs = _ranked_members(weights, lead)
    samples = [
        pd.Series(row[run], fit.samples[run]) for row, run in zip(weights, runs, strict=True)
    ]
    sides = {"sample": samples, "feature": _features(fit, runs, lead)}
    rows = [
        (number, kind, member, rank, float(weight))
        for kind, by_bicluster in sides.items()
        for number, members in enumerate(by_bicluster, 1)
        for rank, (member, weight) in enumerate(members.items(), 1)
    ]
    table = pd.DataFrame(rows, columns=["bicluster", "kind", "id", "rank", "weight"])
    table = table[table.groupby("bicluster")["kind"].transform("nunique") == 2]
    return table.sort_values("bicluster", kind="stable", ignore_index=True)


def _features(fit: FittedModel, samples: list[Ints], lead: Any) -> list[pd.Series]:
    """For each bicluster, its features' weights by id, in order of rank.

    A loading follows a feature's level as much as its change, and only the most variable features
    have one. So prepared features are members if they are higher in the bicluster's samples.
    """
    biclusters = np.full(len(fit.samples), len(samples))  # the last number is for the rest
    for number, members in enumerate(samples):
        biclusters[members] = number
    numbers, groups = np.unique(biclusters, return_inverse=True)
    if fit.prepared is None or not 1 < len(numbers) < len(groups):
        loadings = fit.model.components_
        runs = _ranked_members(loadings, lead)
        return [
            pd.Series(row[run], fit.features[run]) for row, run in zip(loadings, runs, strict=True)
        ]
    statistics = GroupStatistics(fit.prepared.to_numpy(), groups)
    higher = higher_features(statistics)
    differences = higher["difference"].set_axis(fit.prepared.columns[higher["feature"]])
    owners = numbers[higher["group"] - 1]
    return [differences[owners == number] for number in range(len(samples))]


def _heaviest_members(members: pd.DataFrame, metagenes: pd.DataFrame) -> Ints:
    """The columns to draw, bicluster by bicluster."""
    features = members.query("kind == 'feature'").drop_duplicates("id")
    most = BICLUSTER_COLUMNS // metagenes.shape[1]
    drawn = [np.arange(0)]
    for number, ids in features.groupby("bicluster")["id"]:
        places = np.flatnonzero(metagenes.index.isin(ids))
        loadings = metagenes.to_numpy()[places, number - 1]
        drawn.append(places[np.argsort(-loadings, kind="stable")[:most]])
    return np.concatenate(drawn)


def _ranked_members(factor: Floats, lead: Any) -> list[Ints]:
    members = leading_runs(factor, lead)
    orders = np.argsort(-factor, axis=1, kind="stable")
    return [order[inside[order]] for order, inside in zip(orders, members, strict=True)]
