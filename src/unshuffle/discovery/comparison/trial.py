"""One method's turn: fits to resamples and to all samples, if there is time for them."""

from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError, SchedulerError
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import described
from unshuffle.discovery.fit import Fit, check_size, fit
from unshuffle.discovery.inputs.base import Data, MethodInput
from unshuffle.discovery.task import Task
from unshuffle.search.thresholds import RESAMPLED_SHARE

RESAMPLES = 5
_MOST_RESAMPLED = 5000
_SMALLEST_PILOT = 100
_STEP = 3  # between the sizes of two pilot fits


class Trial(NamedTuple):
    done: Fit | None = None
    labels: Ints = np.arange(0)  # by sample
    stability: float = np.nan
    resamples: int = 0
    seconds: float = np.nan  # of the fit to all samples
    problem: str = ""


def try_method(data: Data, task: Task, deadline: float, *, needed: bool) -> Trial:
    """One that is `needed` is fitted whatever the time."""
    try:
        return _tried(data, task, deadline, needed)
    except SchedulerError:
        raise
    except InputError as error:
        return Trial(problem=str(error))
    except Exception as error:  # no method may stop the others
        return Trial(problem=f"It failed ({described(error)}).")


def _tried(data: Data, task: Task, deadline: float, needed: bool) -> Trial:
    if not needed and perf_counter() > deadline:
        return Trial(problem="The time was used up.")
    fitted = data.for_method(str(task.method))
    check_size(str(task.method), fitted)  # or parts would be fitted, and the whole refused
    n = len(fitted.rows)
    size = min(int(RESAMPLED_SHARE * n), _MOST_RESAMPLED)
    if not needed and np.isfinite(deadline):
        expected = _expected_seconds(data, task, fitted, size, deadline)
        if expected > deadline - perf_counter():
            return Trial(problem=f"It would take about {expected:,.0f} s, more than was left.")

    half_time = (perf_counter() + deadline) / 2  # the rest is for the other methods
    order = stream(task.seed, "resamples").permutation(n)
    subsets = [np.sort(np.roll(order, run * n // RESAMPLES)[:size]) for run in range(RESAMPLES)]
    parts = [_labels(data, task, fitted, subsets[0], 1)]
    start = perf_counter()  # by now all is compiled
    done = fit(data, task, fitted, {})
    seconds = perf_counter() - start
    while len(parts) < RESAMPLES and perf_counter() < half_time:
        parts.append(_labels(data, task, fitted, subsets[len(parts)], len(parts) + 1))
    scores = [
        0 if part is None else adjusted_rand_score(done.labels[subset], part)
        for subset, part in zip(subsets, parts, strict=False)
    ]
    labels = np.full(len(data.samples), -1)
    labels[fitted.rows] = done.labels
    return Trial(done, labels, float(np.mean(scores)), len(scores), seconds)


def _labels(data: Data, task: Task, fitted: MethodInput, subset: Ints, run: int) -> Ints | None:
    """With another seed, so that a lucky start is not taken for stability."""
    try:
        return fit(data, task._replace(seed=task.seed + run), fitted.subset(subset), {}).labels
    except InputError:  # as when the resample has fewer distinct samples than groups
        return None


def _expected_seconds(
    data: Data, task: Task, fitted: MethodInput, size: int, deadline: float
) -> float:
    """A fit cannot be stopped, so the first two are foretold from fits to ever larger parts."""
    n = len(fitted.rows)
    sizes = [n // _STEP**power for power in range(12, 0, -1)]
    sizes = [count for count in sizes if count >= max(_SMALLEST_PILOT, 3 * (task.k or 0))]
    order = stream(task.seed, "pilot").permutation(n)
    expected = 0.0
    before = np.inf
    for turn, count in enumerate([*sizes[:1], *sizes]):
        start = perf_counter()
        _labels(data, task, fitted, np.sort(order[:count]), 0)
        if turn:  # the first only compiles
            took = perf_counter() - start
            growth = np.clip(np.log(max(took / before, 1)) / np.log(_STEP), 1, 3)
            expected = took * ((n / count) ** growth + max(size / count, 1) ** growth)
            if took * _STEP**growth > deadline - perf_counter():
                break
            before = max(took, 1e-6)
    return expected
