"""The main job, from a matrix to a Discovery."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from unshuffle._core.errors import InputError
from unshuffle._core.seeds import RandomState, stream
from unshuffle.discovery import _tables
from unshuffle.discovery._cohort import Cohort
from unshuffle.discovery._evidence import ALPHA, DRAWS
from unshuffle.discovery._markers import group_profiles, rank_markers
from unshuffle.discovery._matrix import Matrix, as_matrix
from unshuffle.discovery._metagenes import fit_metagenes
from unshuffle.discovery._result import Discovery
from unshuffle.discovery._screen import screen_samples
from unshuffle.discovery._search import Split, nested_splits, search
from unshuffle.discovery._settings import RESAMPLED_SHARE, Progress, Settings, check_settings
from unshuffle.discovery._tested import tested_values
from unshuffle.preprocessing import prepare

_PACKAGES = ("unshuffle", "numpy", "scipy", "scikit-learn", "pandas", "numba")


def discover(
    data: Any,
    k: int | Iterable[int] | None = None,
    *,
    method: Any = None,
    scale: str | None = None,
    runs: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    descriptions: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Say whether the samples fall into groups, how many, and what marks them.

    Parameters
    ----------
    data : DataFrame, array or sparse matrix of shape (n_samples, n_features)
        Values as they were measured or saved. NaN marks a missing cell.
    k : int or iterable of int, optional
        One number fixes k; several are the candidates. By default 2 to 10, fewer in a small
        cohort. Unless k is fixed, "no groups" is always a candidate.
    method : str or estimator, optional
        A name in the catalog, or any scikit-learn clusterer with `n_clusters`. By default
        k-means with Hartigan's moves.
    scale : {"counts", "linear", "log", "binary", "table"}, optional
        The kind of values. By default it is recognised.
    runs : int, optional
        Resamples per k (100), or for NMF random starts per k (30).
    random_state : int, default=0
    n_jobs : int, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    descriptions : sequence of str, optional
        One per feature, to be shown beside the markers.
    progress : callable, optional
        Called with a step's name, its parts done and its parts in all.
    """
    settings = check_settings(
        k=k, method=method, runs=runs, random_state=random_state, n_jobs=n_jobs
    )
    matrix = as_matrix(data)
    settings.ks_for(len(matrix.samples))
    if descriptions is not None and len(descriptions) != len(matrix.features):
        raise InputError(
            f"There are {len(descriptions)} descriptions for {len(matrix.features)} features."
        )
    # Our own threads share the work. Those of BLAS would compete with them and vary its rounding.
    with threadpool_limits(1), warnings.catch_warnings():
        # A resample may hold fewer distinct points than k. The survey shows what came of it.
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        return _discover(matrix, scale, settings, descriptions, progress or (lambda *_: None))


def _discover(
    matrix: Matrix,
    asked_scale: str | None,
    settings: Settings,
    descriptions: Sequence[str] | None,
    progress: Progress,
) -> Discovery:
    progress("Preparing the data", 0, 2)
    prepared = prepare(matrix.values, asked_scale)
    scale = prepared.preparation.scale
    progress("Preparing the data", 1, 2)
    values = prepared.values
    tested = tested_values(matrix.values, prepared, stream(settings.seed, "tested"))
    screen = screen_samples(values, tested, scale, settings.n_jobs)
    roster = _tables.Roster(matrix.samples, prepared.samples, screen)
    features = matrix.features[prepared.features].rename("feature")
    ks = settings.ks_for(len(screen.searched))
    progress("Preparing the data", 2, 2)

    everyone = np.arange(len(screen.searched))
    if len(everyone) < len(values):
        same = tested is values
        values = values[screen.searched]
        tested = values if same else tested[screen.searched]
    cohort = Cohort(values, tested, screen.family[screen.searched], scale, settings)
    found = search(cohort, everyone, ks, progress)
    if settings.fixed or found.evidence.verdict == "groups":
        labels = roster.largest_first(found.consensus[found.best_k].labels)
        confidence = found.consensus[found.best_k].confidence
    else:
        labels, confidence = np.zeros(len(everyone), int), np.ones(len(everyone))
    k = int(labels.max()) + 1

    splits: list[Split] = []
    metagenes = None
    if k > 1:
        for group in range(k):
            progress("Looking inside each group", group, k)
            splits += nested_splits(cohort, everyone[labels == group], (group + 1,))
        progress("Looking inside each group", k, k)
        progress("Fitting metagenes", 0, 1)
        metagenes = fit_metagenes(values, scale, labels, k, settings)
        progress("Fitting metagenes", 1, 1)

    profiles = group_profiles(values, labels)
    markers = rank_markers(values, labels, profiles, one_unit=scale != "table")
    leading = _tables.leading_markers(markers, k)
    if descriptions is not None:
        columns = np.flatnonzero(prepared.features)[markers["feature"]]
        markers["description"] = pd.Series(list(descriptions), dtype=str).fillna("")[columns].array
    markers["feature"] = features[markers["feature"].to_numpy()]
    components, shares = _tables.metagene_tables(metagenes, features, roster)
    by_rule = "gaps" if found.by_gaps else "cophenetic" if settings.factorises else "score"

    return Discovery(
        k=k,
        structure=found.evidence.verdict,
        p_value=found.evidence.p_value,
        best_k=found.best_k,
        chosen_by="user" if settings.fixed else by_rule,
        samples=_tables.sample_table(roster, labels, confidence, found, splits, metagenes),
        survey=found.survey,
        markers=markers,
        evidence=_tables.evidence_table(found.evidence),
        splits=_tables.split_table(splits),
        consensus=_tables.consensus_tables(found, roster),
        coordinates=_tables.coordinate_table(found.points, roster),
        marker_values=pd.DataFrame(values[:, leading], roster.searched_ids, features[leading]),
        metagenes=components,
        metagene_shares=shares,
        centres=_tables.centre_table(profiles, features),
        preparation=prepared.preparation,
        steps=prepared.steps + roster.steps(),
        settings=_recorded(settings, ks, asked_scale),
        source=_source(matrix),
    )


def _recorded(settings: Settings, ks: tuple[int, ...], scale: str | None) -> dict[str, Any]:
    return {
        "k": list(ks),
        "method": settings.method,
        "consensus_over": "starts" if settings.factorises else "resamples",
        "scale": scale,
        "runs": settings.runs,
        "resampled_share": RESAMPLED_SHARE,
        "null_draws": DRAWS,
        "alpha": ALPHA,
        "seed": settings.seed,
    }


def _source(matrix: Matrix) -> dict[str, Any]:
    return {
        "name": "",
        "sha256": hashlib.sha256(matrix.values.data).hexdigest(),
        "n_samples": len(matrix.samples),
        "n_features": len(matrix.features),
        "versions": {package: version(package) for package in _PACKAGES},
    }
