"""Running a clusterer many times at one k."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import SchedulerError
from unshuffle._core.seeds import as_seed, stream
from unshuffle._runtime.context import described
from unshuffle._runtime.parallel import resumable_map
from unshuffle.catalog import k_name_of
from unshuffle.centroid import hartigan_kmeans
from unshuffle.nmf import HierarchicalNMF
from unshuffle.search.settings import RESAMPLED_SHARE, Settings

_BATCH = 20
_PARTS = 10  # tasks at each k; every one of them shuffles for all the runs


class Runs(NamedTuple):
    labels: Ints  # (runs that ended well, samples), with -1 for a sample that was left out
    error: str = ""  # why some did not


def resampled_runs(points: Floats, k: int, settings: Settings, seed: int) -> Runs:
    """Cluster random subsets of `points`."""
    (runs,) = resampled_at_each(points, [k], replace(settings, n_jobs=1), seed)
    return runs


def resampled_at_each(
    points: Floats, ks: Sequence[int], settings: Settings, seed: int
) -> Iterator[Runs]:
    clusterer = settings.clusterer
    count = settings.runs

    def part(task: tuple[int, range]) -> tuple[Ints, str]:
        k, some = task
        rng = stream(seed, "resample", k)
        subsets = _subsets(len(points), count, rng, some)
        if clusterer is None:
            return _kmeans_runs(points, k, subsets, rng), ""
        seeds = rng.integers(2**31 - 1, size=some.stop)[some.start :].tolist()
        labels = np.full((len(some), len(points)), -1, np.int16)
        failure = ""
        for row, subset, run_seed in zip(labels, subsets, seeds, strict=True):
            try:
                row[subset] = _fit_predict(clusterer, points[subset], k, run_seed)
            except Exception as error:  # anyone's estimator, on any resample
                failure = described(error)
        return labels, failure

    # The built-in k-means takes its draws at one k from one stream, in turn.
    shares = [range(count)] if clusterer is None else _shares(count, _PARTS)
    tasks = [(k, some) for k in ks for some in shares]
    parts = resumable_map(part, tasks, settings.n_jobs, sound=lambda piece: not piece[1])
    for _ in ks:
        labels, failures = zip(*islice(parts, len(shares)), strict=True)
        yield _ended_well(np.vstack(labels), reversed(failures))


def _kmeans_runs(points: Floats, k: int, subsets: Ints, rng: np.random.Generator) -> Ints:
    runs = np.full((len(subsets), len(points)), -1, np.int16)
    for first in range(0, len(subsets), _BATCH):
        batch = subsets[first : first + _BATCH]
        labels = hartigan_kmeans(points[batch], k, n_init=3, rng=rng).labels
        np.put_along_axis(runs[first : first + _BATCH], batch, labels, axis=1)
    return runs


def _shares(runs: int, most: int) -> list[range]:
    size = -(-runs // most)
    return [range(first, min(first + size, runs)) for first in range(0, runs, size)]


def _ended_well(labels: Ints, failures: Iterable[str]) -> Runs:
    return Runs(labels[(labels >= 0).any(axis=1)], next(filter(None, failures), ""))


def _subsets(n: int, runs: int, rng: np.random.Generator, some: range) -> Ints:
    """Those of `some` runs. The part left out goes round, so that a few runs hold every sample."""
    size = int(RESAMPLED_SHARE * n)
    subsets = np.empty((len(some), size), int)
    for run in range(runs):
        if run % 5 == 0:
            order = rng.permutation(n)
        if run in some:
            subsets[run - some.start] = np.roll(order, (run % 5) * (n - size))[:size]
    return subsets


def shared_runs(points: Floats, ks: Sequence[int], settings: Settings, seed: int) -> list[Runs]:
    """Like `resampled_at_each` for a spectral method: one graph and embedding serve every k."""
    clusterer = settings.clusterer
    runs = range(settings.runs)
    subsets = _subsets(len(points), len(runs), stream(seed, "resample"), runs)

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
