"""Biclusters as tables: one row per member, and the matrix that is drawn."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle import preprocessing
from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.analyses.figure_data import BICLUSTER_COLUMNS, MOST_DRAWN, matrix_table
from unshuffle.data.fitted import Findings, FittedModel

_MOST_FEATURES = 1000
_MOST_BOXED = 300  # rows, and columns


def coclusters(fit: FittedModel) -> Findings:
    model = fit.model
    sides = [
        pd.DataFrame(
            {"bicluster": labels + 1, "kind": kind, "id": ids.to_numpy(object), "weight": weights}
        )
        for kind, ids, labels, weights in [
            ("sample", fit.samples, model.row_labels_, model.confidence_),
            ("feature", fit.features, model.column_labels_, model.column_confidence_),
        ]
    ]
    table = pd.concat(sides).query("bicluster > 0")
    table = table.sort_values(
        ["bicluster", "kind", "weight"], ascending=[True, False, False], ignore_index=True
    )
    table.insert(3, "rank", table.groupby(["bicluster", "kind"]).cumcount() + 1)
    X = np.nan_to_num(fit.X)
    merit = model.column_confidence_.round(2) + 1e-3 * X.mean(axis=0) / X.max()
    order = np.argsort(-merit, kind="stable")
    most = BICLUSTER_COLUMNS // model.n_clusters_
    drawn = np.concatenate([order[inside[order]][:most] for inside in model.columns_])
    return Findings({"biclusters": table, "shown": matrix_table(fit, drawn)})


def bicliques(fit: FittedModel) -> Findings:
    model, X, samples, features = fit[:4]
    ones = (model.binarize or 0) < X
    order = np.argsort(model.column_labels_ % (model.n_clusters_ + 1), kind="stable")
    drawn = order[:: 1 + X.shape[1] // _MOST_FEATURES]
    some = slice(None, None, 1 + len(X) // MOST_DRAWN)
    shown = pd.DataFrame(ones[some, drawn], samples[some], features[drawn], np.float16)
    members = _members(model, ones, samples, features)
    if members.empty:
        return Findings({"shown": shown})
    firsts = members.query("kind == 'sample'").drop_duplicates("id")
    densities = firsts.set_index("id")["weight"].reindex(samples).to_numpy(float)
    return Findings({"shown": shown, "biclusters": members}, confidence=densities)


def boxes(fit: FittedModel) -> Findings:
    model, X, samples, features = fit[:4]
    of_counts = model.table == "counts"
    Y = preprocessing.Quetelet().fit_transform(X) if of_counts else X - X.mean()
    rows, columns = _by_membership(model.rows_), _by_membership(model.columns_)
    levels = {
        "size": model.rows_.sum(axis=1),
        "intensity": model.intensities_,
        "share": model.explained_,
    }
    tables = {
        "biclusters": _members(model, Y, samples, features),
        "boxed": pd.DataFrame(Y[np.ix_(rows, columns)], samples[rows], features[columns]),
        "levels": pd.DataFrame(levels, pd.RangeIndex(1, model.n_clusters_ + 1, name="group")),
    }
    return Findings(tables)


def _by_membership(members: Mask) -> Ints:
    """Those of the first box first; of too many, every so-manieth, and few that are in no box."""
    order = np.lexsort(~members[::-1])
    inside, outside = np.split(order, [members.any(axis=0).sum()])
    inside = inside[:: 1 + len(inside) // _MOST_BOXED]
    return np.append(inside, outside[: max(20, len(inside) // 2)])


def _members(model: Any, Y: Floats | Mask, samples: pd.Index, features: pd.Index) -> pd.DataFrame:
    """A member's weight is its mean across the block."""
    rows = []
    for number, (down, across) in enumerate(zip(model.rows_, model.columns_, strict=True), 1):
        block = Y[np.ix_(down, across)]
        for kind, ids, means in [
            ("sample", samples[down], block.mean(axis=1)),
            ("feature", features[across], block.mean(axis=0)),
        ]:
            order = np.argsort(-np.abs(means), kind="stable")
            rows += [(number, kind, ids[at], rank, means[at]) for rank, at in enumerate(order, 1)]
    return pd.DataFrame(rows, columns=["bicluster", "kind", "id", "rank", "weight"])
