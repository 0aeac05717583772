"""Markers and a model for new samples, for groups from any method."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.centroid import ClaNC, ShrunkenCentroids
from unshuffle.data.matrix import Matrix
from unshuffle.discovery._markers import group_profiles, named_markers, rank_markers
from unshuffle.discovery._prediction import fit_classifier, namesakes_by_size, with_members
from unshuffle.discovery._tables import centre_table
from unshuffle.preprocessing import Preparation, Prepared, prepare

_SELECTORS: dict[str, Any] = {"pam": ShrunkenCentroids, "clanc": ClaNC}


def group_features(
    matrix: Matrix, labels: Ints, select: str | None, seed: int, *, as_points: bool, any_shape: bool
) -> dict[str, Any]:
    """Unless they are points, values are prepared as by `discover`. -1 leaves a sample out."""
    if np.sum(labels >= 0) < MIN_SAMPLES:
        return {}
    prepared = (_unchanged if as_points else prepare)(matrix.values[labels >= 0])
    values, preparation = prepared.values, prepared.preparation
    numbers, groups = np.unique(labels[labels >= 0][prepared.samples], return_inverse=True)
    columns = np.flatnonzero(prepared.features)
    features, profiles = matrix.features[columns].rename("feature"), group_profiles(values, groups)
    if select and len(numbers) > 1:
        markers = _selected(_SELECTORS[select]().fit(values, groups))
    else:
        markers = rank_markers(values, groups, profiles, one_unit=preparation.scale != "table")
    markers = named_markers(markers, matrix.features, matrix.descriptions, columns)
    markers["group"] = numbers[markers["group"] - 1] + 1
    if numbers[-1] >= len(numbers):  # a metagene that leads in no sample: there is no such centre
        return {"markers": markers}
    ordered = namesakes_by_size(values, features, preparation.means)
    classifier = fit_classifier(ordered, groups, preparation.scale, seed)
    if any_shape:
        scale = "points" if as_points else preparation.scale
        classifier = with_members(classifier, ordered, groups, scale, seed)
    return {
        "markers": markers,
        "centres": centre_table(profiles, features),
        "preparation": preparation,
        "classifier": classifier,
    }


def _unchanged(X: Floats) -> Prepared:
    varies, everyone = np.ptp(X, axis=0) > 0, np.ones(len(X), bool)
    preparation = Preparation("table", X.mean(axis=0)[varies], np.zeros(varies.sum(), bool))
    return Prepared(X[:, varies], everyone, varies, preparation, [], ~everyone)


def _selected(selector: Any) -> pd.DataFrame:
    groups, features = np.nonzero(selector.scores_)
    table = pd.DataFrame(
        {"group": groups + 1, "feature": features, "score": selector.scores_[groups, features]}
    )
    table = table.iloc[np.lexsort((-table["score"].abs(), groups))].reset_index(drop=True)
    table.insert(2, "rank", table.groupby("group").cumcount() + 1)
    return table
