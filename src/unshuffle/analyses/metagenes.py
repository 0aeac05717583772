"""NMF at the chosen k: the metagenes, and a second opinion on every label."""

import numpy as np
import pandas as pd

from unshuffle._core.seeds import as_seed, stream
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.metrics import match_labels
from unshuffle.nmf._loop import Stopping
from unshuffle.nmf._solvers import best_divergence_fit
from unshuffle.preprocessing import non_negative
from unshuffle.search.thresholds import MOST_STORED

_MOST_THOROUGH = 4_000_000  # cells times metagenes; past it, NMF would outlast all the rest
_THOROUGH = 10, Stopping(max_iter=2000, tol=1e-5, momentum=True)  # starts
_QUICK = 1, Stopping(max_iter=150, tol=1e-4, momentum=True)


def metagene_tables(groups: Groups) -> Tables:
    """Metagene g best matches group g. The starts are random, and owe the groups nothing."""
    embedding = groups.embedding
    selection = groups.selection
    if selection.k == 1 or embedding.pairs is not None or selection.non_convex:
        return {}
    space = embedding.space
    shown = selection.some(MOST_STORED)
    matrix, columns = non_negative(space.values[shown], space.scale)
    seed = as_seed(stream(groups.settings.seed, "metagenes"))
    n_starts, stopping = _THOROUGH if matrix.size * selection.k <= _MOST_THOROUGH else _QUICK
    fit = best_divergence_fit(matrix, selection.k, n_starts, stopping, seed, groups.settings.n_jobs)
    # A sample at the minimum of every feature favours none.
    weights = np.where(matrix.any(axis=1, keepdims=True), fit.weights, 1)
    order = match_labels(selection.labels[shown], weights.argmax(axis=1), selection.k)
    shares = weights[:, order] / weights.sum(axis=1, keepdims=True)

    heaviest = pd.Series(shares.argmax(axis=1) + 1, shown)
    opinions = heaviest.reindex(embedding.originals).set_axis(embedding.samples)
    names = metagene_names(selection.k)
    features = groups.features[embedding.searched_columns[columns]]
    return {
        "metagenes": pd.DataFrame(fit.components[order].T, features, names, float),
        "metagene_shares": groups.by_id(shares, shown, names),
        "samples": opinions.astype("Int64").to_frame("nmf_group"),
    }


def metagene_names(k: int) -> list[str]:
    return [f"metagene_{number}" for number in range(1, k + 1)]
