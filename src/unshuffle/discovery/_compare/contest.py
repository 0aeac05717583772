"""Running the methods that suit the data, and setting them side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.labels import largest_first
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.data.frames import input_paths
from unshuffle.discovery._annotations import take_in
from unshuffle.discovery._cluster import check_task, result_of
from unshuffle.discovery._compare.choice import ranked
from unshuffle.discovery._compare.inputs import classes_of, given_of, truth_by_id
from unshuffle.discovery._compare.measures import (
    MOST_MEASURED,
    Yardstick,
    against_truth,
    agreement_table,
    are_gaussian,
)
from unshuffle.discovery._compare.result import Comparison
from unshuffle.discovery._compare.trial import Trial, try_method
from unshuffle.discovery._kinds import Given, as_kind
from unshuffle.discovery._settings import Progress, check_settings
from unshuffle.discovery._task import Task
from unshuffle.metrics import match_labels

BUDGET = 120.0  # seconds


def compare(
    data: Any,
    k: int | None = None,
    *,
    truth: Any = None,
    kind: str | None = None,
    methods: Iterable[str] | None = None,
    budget: float = BUDGET,
    random_state: RandomState = 0,
    n_jobs: int = -1,
    **settings: Any,
) -> Comparison:
    """Run the methods that suit the data, and recommend one.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, AnnData or strings
        Samples in rows; or one image, text or sequence per sample.
    k : int, optional
        The number of groups, the same for all methods. By default it is chosen from the data.
    truth : Series by sample id, or one class per sample, optional
        Each method is scored against it. It plays no part in k or in the recommendation.
    kind : str, optional
        What the data are, as in `unshuffle cluster --kind`. By default it is recognised.
    methods : iterable of str, optional
        Names in the catalog, in place of those that suit the kind.
    budget : float, default=120
        Seconds. A method that would not end within them is left out; one always runs.
    random_state : int, default=0
    n_jobs : int, default=-1
    **settings
        Those of the kind of data, such as `image_shape` or `window`.
    """
    paths = input_paths(data, truth)
    given, kind = given_of(data, kind)
    given = given._replace(image_shape=settings.pop("image_shape", given.image_shape))
    task = Task(None, k, settings, as_seed(random_state), n_jobs, kind=kind)
    truth = None if truth is None else truth_by_id(truth, given.frame.index)
    names = [methods] if isinstance(methods, str) else list(methods or ())
    found = compare_given(given, task, truth=truth, methods=names, budget=budget)
    return replace(found, input_paths=paths)


def check_comparison(task: Task, methods: Sequence[str], budget: float) -> None:
    """All that can be checked before the data are read."""
    check_settings(random_state=task.seed, n_jobs=task.n_jobs)
    if task.k is not None and (not isinstance(task.k, Integral) or task.k < 2):
        raise InputError(
            f"k = {task.k!r} cannot be used: methods are compared at one k, from 2 up."
        )
    check_task(task)
    if not budget > 0:
        raise InputError(f"budget = {budget} cannot be used: give a number of seconds.")
    for name in methods:
        entry = catalog.lookup(name)
        if not entry.compares:
            raise InputError(
                f"{name} cannot be compared with other methods. Use unshuffle cluster."
            )


def compare_given(
    given: Given,
    task: Task,
    *,
    truth: pd.Series | None = None,
    methods: Sequence[str] = (),
    budget: float = BUDGET,
    annotations: Sequence[pd.DataFrame] = (),
    progress: Progress = lambda *_: None,
) -> Comparison:
    deadline = perf_counter() + budget
    check_comparison(task, methods, budget)
    data = as_kind(given, task)
    if unknown := sorted(set(task.parameters) - {*data.options, "image_shape"}):
        known_here = listed(list(data.options)) or "none"
        raise InputError(f"'{unknown[0]}' is no setting of {data.title}, which has {known_here}.")
    known = take_in(list(annotations), data.samples)
    classes = None if truth is None else classes_of(truth, data.samples)
    with one_blas_thread():
        progress("Preparing the data", 0, 1)
        k, *steps = (task.k,) if task.k else data.suggested_k()
        of_kind = {name: task.parameters[name] for name in task.parameters if name in data.options}
        task = task._replace(k=k, parameters=of_kind)
        yardstick = Yardstick(*data.yardstick(MOST_MEASURED, stream(task.seed, "measured")), k)
        suited = data.candidates(k)
        names = list(dict.fromkeys(map(str.lower, methods or suited)))
        names.sort(key=lambda name: name != suited[0])
        trials: dict[str, Trial] = {}
        for done, name in enumerate(names):
            progress("Trying each method", done, len(names))
            needed = not any(trial.done for trial in trials.values())
            trials[name] = try_method(data, task._replace(method=name), deadline, needed=needed)
        table, agreement, reason = _judged(trials, suited[0], data.title, yardstick, classes)
        best = trials[table.index[0]].done
        assert best is not None
        fields = result_of(data, best, known)
    labels = {name: trials[name].labels for name in agreement.index}
    fields["samples"] = fields["samples"].join(_groups(labels, fields["samples"]["group"]))
    if classes is not None and (unknown_class := int(np.sum(classes < 0))):
        steps.append(
            f"The truth has no class for {counted(unknown_class, 'sample')}; the scores are of the "
            "others."
        )
    fields["steps"] += steps
    fields["settings"] |= {"reason": reason, "budget": budget}
    return Comparison(**fields, methods=table, agreement=agreement)


def _judged(
    trials: Mapping[str, Trial],
    favourite: str,
    title: str,
    yardstick: Yardstick,
    classes: Ints | None,
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    labels = {name: trial.labels for name, trial in trials.items() if trial.done}
    if not labels:
        raise InputError(f"No method could be used. {next(iter(trials.values())).problem}")
    agreement = agreement_table(labels)
    rows = {
        name: {
            **_sizes(own),
            "stability": trials[name].stability,
            "resamples": trials[name].resamples,
            **yardstick.measure(own),
            "agreement": agreement[name].drop(name).mean(),
            "seconds": trials[name].seconds,
        }
        for name, own in labels.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    has_favourite = table.index[0] == favourite
    mixture = trials["mixture"].done if "mixture" in trials else None
    gaussian = mixture is not None and are_gaussian(mixture.model, mixture.fitted.X)
    best_first, reason = ranked(table, title if has_favourite else None, gaussian=gaussian)
    table.insert(0, "rank", pd.Series(range(1, len(table) + 1), best_first))
    if classes is not None:
        table = table.join(pd.DataFrame({n: against_truth(classes, labels[n]) for n in labels}).T)
    order = [*best_first, *(name for name in trials if name not in labels)]
    table = (
        table.reindex(order)
        .astype(dict.fromkeys(["rank", "k", "resamples"], "Int64"))
        .rename_axis("method")
    )
    table["problem"] = pd.array([trials[name].problem for name in order], dtype=str)
    return table, agreement.loc[best_first, best_first].rename_axis("method"), reason


def _sizes(labels: Ints) -> dict[str, float]:
    sizes = np.unique(labels[labels >= 0], return_counts=True)[1]
    return {"k": len(sizes), "smallest": sizes.min() / sizes.mean() if len(sizes) > 1 else 0}


def _groups(labels: Mapping[str, Ints], recommended: pd.Series) -> pd.DataFrame:
    """Numbered like the recommended method's, as far as they match."""
    reference = recommended.fillna(0).to_numpy(int) - 1
    columns = {}
    for name, own in labels.items():
        own = own.copy()
        own[own >= 0] = largest_first(own[own >= 0])
        both = (own >= 0) & (reference >= 0)
        number = match_labels(own[both], reference[both], max(own.max(), reference.max()) + 1)
        columns[name] = pd.Series(number[own] + 1, recommended.index, "Int64").where(own >= 0)
    return pd.DataFrame(columns)
