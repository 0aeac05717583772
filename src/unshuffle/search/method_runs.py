"""The runs of a method from the catalog, or of the user's own clusterer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import SchedulerError
from unshuffle._core.seeds import as_seed, stream
from unshuffle._runtime.context import described
from unshuffle._runtime.parallel import resumable_map
from unshuffle.catalog import k_name_of
from unshuffle.nmf import HierarchicalNMF
from unshuffle.search.runs import Runs, resamples
from unshuffle.search.settings import Settings

_TASKS = 10  # at each k


def resampled_runs(
    points: Floats, ks: Sequence[int], settings: Settings, seed: int
) -> Iterator[Runs]:
    """Fit the user's clusterer to random subsets of `points`, at each k."""
    clusterer = settings.clusterer
    subsets = resamples(len(points), settings.runs, seed)

    def part(task: tuple[int, range]) -> tuple[Ints, str]:
        k, some = task
        labels = np.full((len(some), len(points)), -1, np.int16)
        failure = ""
        for row, run in zip(labels, some, strict=True):
            run_seed = as_seed(stream(seed, "run", k, run))
            try:
                row[subsets[run]] = _fit_predict(clusterer, points[subsets[run]], k, run_seed)
            except Exception as error:  # anyone's estimator, on any resample
                failure = described(error)
        return labels, failure

    size = -(-settings.runs // _TASKS)
    shares = [range(settings.runs)[first : first + size] for first in range(0, settings.runs, size)]
    tasks = [(k, some) for k in ks for some in shares]
    parts = resumable_map(part, tasks, settings.n_jobs, sound=lambda piece: not piece[1])
    for _ in ks:
        labels, failures = zip(*islice(parts, len(shares)), strict=True)
        yield _ended_well(np.vstack(labels), reversed(failures))


def _ended_well(labels: Ints, failures: Iterable[str]) -> Runs:
    return Runs(labels[(labels >= 0).any(axis=1)], next(filter(None, failures), ""))


def shared_runs(points: Floats, ks: Sequence[int], settings: Settings, seed: int) -> list[Runs]:
    """Like `resampled_runs` for a spectral method: one graph and embedding serve every k."""
    clusterer = settings.clusterer
    runs = range(settings.runs)
    subsets = resamples(len(points), settings.runs, seed)

    def fit(run: int) -> tuple[Any, ...]:
        """The labels, and then for each k what went wrong."""
        labels = np.full((len(ks), len(points)), -1, np.int16)
        failures = [""] * len(ks)
        model = clone(clusterer).set_params(n_jobs=1, random_state=stream(seed, "run", run))
        fitter = cache(partial(model.fitter, points[subsets[run]], max(ks)))
        for place, k in enumerate(ks):
            try:
                labels[place, subsets[run]] = fitter()(k).labels_
            except Exception as error:
                failures[place] = described(error)
        return labels, *failures

    # Small fits hold the interpreter most of the time, and would only queue for it.
    n_jobs = settings.n_jobs if len(points) > 1000 else 1
    fits = resumable_map(fit, runs, n_jobs, sound=lambda piece: not any(piece[1:]))
    labels, *failures = zip(*fits, strict=True)
    return list(map(_ended_well, np.stack(labels, axis=1), failures))


def restarted_runs(matrix: Floats, k: int, settings: Settings, seed: int) -> Runs:
    """Factorise all samples from many random starts, as Brunet et al. (2004) do."""
    model = clone(settings.clusterer).set_params(
        n_clusters=k,
        init="random",  # from a fixed start, every consensus is perfect
        n_init=settings.runs,
        n_jobs=settings.n_jobs,
        random_state=stream(seed, "restart", k),
    )
    try:
        if isinstance(model, HierarchicalNMF):
            labels = _tree_labels(model, matrix)
        else:
            labels = model.fit(matrix).start_labels_
    except SchedulerError:
        raise
    except Exception as error:
        return Runs(np.empty((0, len(matrix)), int), described(error))
    divided = np.ptp(labels, axis=1) > 0
    return Runs(labels[divided], "" if divided.all() else "all samples fell into one group")


def _tree_labels(model: HierarchicalNMF, matrix: Floats) -> Ints:
    """Each start is a whole tree."""
    seeds = [as_seed(model.random_state) for _ in range(model.n_init)]

    def grow(seed: int) -> tuple[Ints]:
        return (clone(model).set_params(n_init=1, random_state=seed).fit(matrix).labels_,)

    return np.array([labels for (labels,) in resumable_map(grow, seeds, model.n_jobs)])


def _fit_predict(clusterer: Any, points: Floats, k: int, seed: int) -> Ints:
    model = clone(clusterer).set_params(**{k_name_of(clusterer): k})
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    return model.fit_predict(points)
