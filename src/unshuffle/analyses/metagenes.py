"""NMF at the chosen k: the metagenes, and a second opinion on every label."""

import numpy as np
import pandas as pd

from unshuffle._core.seeds import stream
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.metrics import match_labels
from unshuffle.nmf import NMF
from unshuffle.preprocessing import non_negative
from unshuffle.search.thresholds import MOST_STORED

_MOST_THOROUGH = 4_000_000  # cells times metagenes


def metagene_tables(groups: Groups) -> Tables:
    """Metagene g best matches group g. The starts are random, and owe the groups nothing."""
    embedding = groups.embedding
    selection = groups.selection
    if selection.k == 1 or embedding.pairs is not None or selection.non_convex:
        return {}
    space = embedding.space
    shown = selection.some(MOST_STORED)
    matrix, columns = non_negative(space.values[shown], space.scale)
    random_state = stream(groups.settings.seed, "metagenes")
    model = NMF(selection.k, n_init=10, n_jobs=groups.settings.n_jobs, random_state=random_state)
    if matrix.size * selection.k > _MOST_THOROUGH:  # it would take longer than all the rest
        model.set_params(n_init=1, tol=1e-4, max_iter=150)
    with groups.context.step("Finding the metagenes"):
        weights = model.fit_transform(matrix).astype(np.float64)
    weights[~weights.any(axis=1)] = 1  # a sample at the minimum of every feature favours none
    order = match_labels(selection.labels[shown], weights.argmax(axis=1), selection.k)
    shares = weights[:, order] / weights.sum(axis=1, keepdims=True)

    heaviest = pd.Series(shares.argmax(axis=1) + 1, shown)
    opinions = heaviest.reindex(embedding.originals).set_axis(embedding.samples)
    names = metagene_names(selection.k)
    features = groups.features[embedding.searched_columns[columns]]
    return {
        "metagenes": pd.DataFrame(model.components_[order].T, features, names, float),
        "metagene_shares": groups.by_id(shares, shown, names),
        "samples": opinions.astype("Int64").to_frame("nmf_group"),
    }


def metagene_names(k: int) -> list[str]:
    return [f"metagene_{number}" for number in range(1, k + 1)]
