"""The measures by which partitions of the same samples are set side by side."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from unshuffle import metrics
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle.analyses.pair_scatter import explain_distances

MOST_MEASURED = 2000  # samples
_NEIGHBOURS = 10


class Yardstick:
    """Internal indices, from the distances between some of the samples."""

    def __init__(self, rows: Ints, distances: Floats, k: int) -> None:
        self._rows = rows
        self._distances = distances
        count = int(np.clip(len(rows) // (2 * k), 1, _NEIGHBOURS))
        others = distances + np.diag(np.full(len(rows), np.inf))
        self._nearest = np.argsort(others, axis=1, kind="stable")[:, :count]

    def measure(self, labels: Ints) -> dict[str, float]:
        groups = np.unique(labels[self._rows], return_inverse=True)[1]
        shares = explain_distances(self._distances, groups, groups.max() + 1, lambda _: "")
        at_home = (groups[self._nearest] == groups[:, None]).mean(axis=1)
        return {
            "cohesion": float(np.mean(np.bincount(groups, at_home) / np.bincount(groups))),
            "silhouette": float(metrics.silhouettes(self._distances, groups).mean()),
            "explained": float(shares.descriptions["share"].sum()),
            "dunn": metrics.dunn_index(self._distances, groups),
        }


def are_gaussian(mixture: Any, X: Floats) -> bool:
    """Whether twice as many components would be no better by the BIC."""
    X = X[stream(0, "gaussian").permutation(len(X))[:MOST_MEASURED]].astype(np.float64)
    if len(X) < 4 * mixture.n_components:
        return False
    finer = clone(mixture).set_params(n_components=2 * mixture.n_components, n_init=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return bool(mixture.bic(X) <= finer.fit(X).bic(X))


def agreement_table(labels: dict[str, Ints]) -> pd.DataFrame:
    names = list(labels)
    table = np.eye(len(names))
    for row, column in zip(*np.triu_indices(len(names), 1), strict=True):
        score = adjusted_rand_score(labels[names[row]], labels[names[column]])
        table[row, column] = table[column, row] = score
    return pd.DataFrame(table, pd.Index(names, name="method"), names)


def against_truth(classes: Ints, labels: Ints) -> dict[str, float]:
    """Samples of no known class, -1, are left out."""
    labels = labels[classes >= 0]
    classes = classes[classes >= 0]
    return {
        "ari": float(adjusted_rand_score(classes, labels)),
        "nmi": float(normalized_mutual_info_score(classes, labels)),
        "error": metrics.clustering_error(classes, labels),
    }
