"""Putting the user's ids on a fitted factorisation."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.figure_data import BICLUSTER_COLUMNS, leading_columns
from unshuffle.analyses.metagenes import metagene_names
from unshuffle.data.fitted import Findings, FittedModel
from unshuffle.nmf import LEAD, leading_runs, metagene_features


def factors(fit: FittedModel) -> Findings:
    model = fit.model
    weights = model.weights_
    names = metagene_names(len(model.components_))
    metagenes = pd.DataFrame(model.components_.T, fit.features, names, float)
    tables = {
        "weights": pd.DataFrame(weights, fit.samples, names, float),
        "metagenes": metagenes,
        "features": feature_table(metagenes),
    }
    labels = np.where(np.nan_to_num(fit.X).any(axis=1), fit.labels, -1)  # an empty row has none
    if fit.biclusters:
        lead = model.get_params().get("lead", LEAD)
        rows = _ranked_members(weights.T, lead)
        columns = _ranked_members(model.components_, lead)
        tables["biclusters"] = _bicluster_table(fit, rows, columns)
        members = tables["biclusters"].query("kind == 'sample'")["id"]
        labels[~fit.samples.isin(members)] = -1
        most = BICLUSTER_COLUMNS // len(names)
        counts = [most if len(samples) else 0 for samples in rows]
        drawn = np.concatenate([each[:n] for each, n in zip(columns, counts, strict=True)])
    else:
        drawn = leading_columns(model.components_)
    tables["shown"] = pd.DataFrame(fit.X[:, drawn], fit.samples, fit.features[drawn])
    shares = weights[np.arange(len(labels)), fit.labels] / np.maximum(weights.sum(axis=1), 1e-300)
    return Findings(tables, confidence=shares, labels=labels, k=len(names))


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


def _bicluster_table(fit: FittedModel, samples: list[Ints], features: list[Ints]) -> pd.DataFrame:
    sides = [
        ("sample", fit.samples, fit.model.weights_.T, samples),
        ("feature", fit.features, fit.model.components_, features),
    ]
    rows = [
        (number + 1, kind, ids[place], rank, float(factor[number, place]))
        for kind, ids, factor, by_bicluster in sides
        for number, members in enumerate(by_bicluster)
        for rank, place in enumerate(members, 1)
    ]
    table = pd.DataFrame(rows, columns=["bicluster", "kind", "id", "rank", "weight"])
    table = table[table.groupby("bicluster")["kind"].transform("nunique") == 2]
    return table.sort_values("bicluster", kind="stable", ignore_index=True)


def _ranked_members(factor: Floats, lead: Any) -> list[Ints]:
    members = leading_runs(factor, lead)
    orders = np.argsort(-factor, axis=1, kind="stable")
    return [order[inside[order]] for order, inside in zip(orders, members, strict=True)]
