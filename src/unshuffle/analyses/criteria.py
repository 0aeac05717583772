"""Rank criteria that the field cites. They are reported, and have no say in the choice of k."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import parallel_map
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.centroid import hartigan_kmeans
from unshuffle.metrics import sparseness
from unshuffle.nmf._loop import Stopping
from unshuffle.nmf._solvers import least_squares_fits
from unshuffle.preprocessing import non_negative
from unshuffle.search.settings import Settings

_REFERENCES = 50
_MOST_SAMPLES = 200
_MOST_K = 12  # past it, they would take longer than the search


def further_criteria(groups: Groups) -> Tables:
    """More columns for the survey."""
    settings = groups.settings
    space = groups.embedding.space
    ks = [k for k in sorted(groups.selection.survey.partitions) if k <= _MOST_K]
    if not ks:
        return {}
    points = space.whole.focused.clustered(0)
    criteria = gap_statistic(points, ks, settings.seed, settings.n_jobs).loc[ks]
    if groups.embedding.pairs is None:
        criteria = criteria.join(residuals(space.values, space.scale, ks, settings))
    criteria = criteria.reindex(groups.tables["survey"]["k"])
    criteria["gap_pick"] = criteria["gap_pick"].eq(True)
    return {"survey": criteria.reset_index(drop=True)}


def residuals(values: Floats, scale: str, ks: Sequence[int], settings: Settings) -> pd.DataFrame:
    """From least-squares NMF, which minimises just these, of the matrix over its mean."""
    matrix = non_negative(values[_some(len(values), settings.seed)], scale)[0]
    ranks = sorted({rank for k in ks for rank in (k - 1, k, k + 1) if rank <= len(matrix)})
    stopping = Stopping(max_iter=300, tol=1e-3, momentum=True)
    rows = [
        (fit.objective, sparseness(fit.components).mean(), sparseness(fit.weights.T).mean())
        for fit in least_squares_fits(matrix, ranks, stopping, settings.n_jobs)
    ]
    names = ["rss", "component_sparseness", "weight_sparseness"]
    table = pd.DataFrame(rows, ranks, names, float)
    rss = table["rss"].reindex(range(ranks[0], ranks[-1] + 2))
    table.insert(1, "rmse", np.sqrt(table["rss"] / matrix.size))
    table.insert(2, "rss_bend", rss.shift(1) - 2 * rss + rss.shift(-1))
    return table


def gap_statistic(
    points: Floats, ks: Sequence[int], seed: int, n_jobs: int | None = 1
) -> pd.DataFrame:
    """Tibshirani, Walther and Hastie (2001), with k-means and a box along the principal axes.

    `gap_pick` marks the first k, from 1 on, at which one more group gains less than its error.
    """
    points = points[_some(len(points), seed)]
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    box = turned.min(axis=0), turned.max(axis=0), (_REFERENCES, *turned.shape)
    sets = np.concatenate([turned[None], stream(seed, "box").uniform(*box)])

    def log_within(k: int) -> Floats:
        within = sets.var(axis=1).sum(axis=1) * len(points)
        if k > 1:
            within = hartigan_kmeans(sets, k, n_init=3, rng=stream(seed, "gap", k)).within
        return np.log(np.maximum(within, 1e-12 * np.sum(centred**2) + 1e-300))

    tried = range(1, max(ks) + 2)
    logs = np.array(list(parallel_map(log_within, tried, n_jobs)))
    table = pd.DataFrame({"gap": logs[:, 1:].mean(axis=1) - logs[:, 0]}, tried)
    table["gap_error"] = logs[:, 1:].std(axis=1) * np.sqrt(1 + 1 / _REFERENCES)
    enough = table["gap"] >= (table["gap"] - table["gap_error"]).shift(-1)
    return table.assign(gap_pick=enough & (enough.cumsum() == 1))


def _some(n: int, seed: int) -> Ints:
    return np.sort(stream(seed, "criteria").permutation(n)[:_MOST_SAMPLES])
