"""The main job, from a matrix to a Discovery."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.errors import InputError
from unshuffle._core.seeds import RandomState
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.data.frames import input_paths, is_anndata
from unshuffle.data.matrix import Matrix, as_matrix
from unshuffle.discovery._alleles import allele_pairs, as_allele_counts
from unshuffle.discovery._annotations import Known, take_in
from unshuffle.discovery._describe import describe
from unshuffle.discovery._evidence import ALPHA, DRAWS
from unshuffle.discovery._intake import take_matrix
from unshuffle.discovery._result import Discovery
from unshuffle.discovery._search import search
from unshuffle.discovery._settings import RESAMPLED_SHARE, Progress, Settings, check_settings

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
    device: str = "cpu",
    checkpoints: str | PathLike[str] | None = None,
    annotations: Any = None,
    adjust: str | Iterable[str] | None = None,
    technical: str | Iterable[str] | None = None,
    survival: tuple[str, str] | None = None,
    layer: str | None = None,
    descriptions: Sequence[str] | None = None,
    progress: Progress | None = None,
    on_labels: Callable[[pd.DataFrame], object] | None = None,
) -> Discovery:
    """Say whether the samples fall into groups, how many, and what marks them.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or AnnData of shape (n_samples, n_features)
        Values as they were measured or saved. NaN marks a missing cell.
    k : int or iterable of int, optional
        One number fixes k; several are the candidates. By default 2 to 10, fewer in a small
        cohort, and in a large one also the number that it shows. Unless k is fixed, "no groups"
        is always a candidate.
    method : str or estimator, optional
        A name in the catalog, or any scikit-learn clusterer with `n_clusters`. By default
        k-means with Hartigan's moves.
    scale : {"counts", "linear", "log", "binary", "table", "similarity", "distance"}, optional
        The kind of values. By default it is recognised.
    runs : int, optional
        Resamples per k (100), or for NMF random starts per k (30).
    random_state : int, default=0
    n_jobs : int, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    device : {"cpu", "cuda"}, default="cpu"
        Where NMF runs.
    checkpoints : str or path, optional
        A folder in which finished fits are kept, so that the same call goes on where it stopped.
    annotations : DataFrame, Series or a list of them, optional
        What is known about the samples, by id. Each column is tested against the groups. An
        AnnData's `obs` is used too.
    adjust : str or iterable of str, optional
        Annotations, such as a batch, whose effect is removed before the search.
    technical : str or iterable of str, optional
        Annotations to count as technical, beside those whose names say so.
    survival : (str, str), optional
        The annotations that hold the time and the event, if their names do not say so. Write
        "status=2" to say which value marks an event. A time in several columns is
        "event_time,follow_up" or, for dates, "start,end" or "start,event_date,last_contact".
    layer : str, optional
        An AnnData's layer, or "raw", in place of X.
    descriptions : sequence of str, optional
        One per feature, to be shown beside the markers.
    progress : callable, optional
        Called with a step's name, its parts done and its parts in all.
    on_labels : callable, optional
        Called with the groups and confidences as soon as they are known.
    """
    settings = check_settings(
        k=k, method=method, runs=runs, random_state=random_state, n_jobs=n_jobs, device=device
    )
    matrix = as_matrix(data, layer, to_group=True)
    settings.ks_for(len(matrix.samples))
    if descriptions is not None:
        if len(descriptions) != len(matrix.features):
            raise InputError(
                f"There are {len(descriptions)} descriptions for {len(matrix.features)} features."
            )
        matrix = matrix._replace(descriptions=list(descriptions))
    if alleles := {} if scale else allele_pairs(matrix):
        matrix = as_allele_counts(matrix, alleles)
    tables = list(annotations) if isinstance(annotations, list) else [annotations]
    tables = [] if annotations is None else tables
    tables += [data.obs] if is_anndata(data) else []
    known = take_in(tables, matrix.samples, adjust=adjust, technical=technical, survival=survival)
    with checkpointing(checkpoints), one_blas_thread(), warnings.catch_warnings():
        # A resample may hold fewer distinct points than k. The survey shows what came of it.
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        warnings.filterwarnings("ignore", ".* components lead in no sample")
        found = _discover(matrix, scale, known, settings, progress or _ignore, on_labels or _ignore)
    read_as = {"layer": layer} | ({"alleles": alleles} if alleles else {})
    return replace(found, settings=found.settings | read_as, input_paths=input_paths(data, *tables))


def _ignore(*_: object) -> None:
    pass


def _discover(
    matrix: Matrix,
    scale: str | None,
    known: Known,
    settings: Settings,
    progress: Progress,
    on_labels: Callable[[pd.DataFrame], object],
) -> Discovery:
    progress("Preparing the data", 0, 1)
    intake = take_matrix(matrix, scale, known, settings)
    roster, everyone = intake.roster, np.arange(len(intake.cohort.values))
    ks = settings.ks_for(len(everyone)) if settings.ks else intake.cohort.default_ks()
    progress("Preparing the data", 1, 1)

    found = search(intake.cohort, everyone, ks, progress)
    if settings.fixed or intake.cohort.judged(found.evidence)[0] == "groups":
        labels = roster.largest_first(found.consensus[found.best_k].labels)
        confidence = found.consensus[found.best_k].confidence
    else:
        labels, confidence = np.zeros(len(everyone), int), np.ones(len(everyone))
    on_labels(roster.label_table(labels, confidence))

    sketched = {"sketch": len(everyone)} if matrix.large else {}
    tangled = {"tangled": True} if found.tangled else {}
    return replace(
        describe(matrix, intake, known, found, labels, confidence, progress),
        steps=[*matrix.notes, *known.notes, *intake.steps],
        settings=_recorded(settings, ks, scale, known) | sketched | tangled,
        source=source_of(matrix),
    )


def _recorded(
    settings: Settings, ks: tuple[int, ...], scale: str | None, known: Known
) -> dict[str, Any]:
    return {
        "k": list(ks),
        "method": settings.method,
        "consensus_over": "starts" if settings.factorises else "resamples",
        "scale": scale,
        "adjust": list(known.adjusted),
        "technical": known.technical,
        "survival": [[each.name, each.columns.status] for each in known.endpoints],
        "runs": settings.runs,
        "resampled_share": RESAMPLED_SHARE,
        "null_draws": DRAWS,
        "alpha": ALPHA,
        "seed": settings.seed,
    }


def source_of(matrix: Matrix) -> dict[str, Any]:
    return {
        "name": "",
        "sha256": _digest(matrix.values),
        "n_samples": len(matrix.samples),
        "n_features": len(matrix.features),
        "versions": {package: version(package) for package in _PACKAGES},
    }


def _digest(values: Any) -> str:
    digest = hashlib.sha256()
    for part in (
        (values.data, values.indices, values.indptr) if sparse.issparse(values) else [values]
    ):
        step = 1 + 2**22 * len(part) // max(part.size, 1)
        for first in range(0, len(part), step):
            digest.update(np.ascontiguousarray(part[first : first + step]).data)
    return digest.hexdigest()
