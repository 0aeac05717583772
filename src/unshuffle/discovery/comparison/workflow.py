"""Running the methods that suit the data, and setting them side by side."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from time import perf_counter

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.labels import largest_first
from unshuffle._core.options import command, option
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Context
from unshuffle.data.annotations.checked import checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.cluster import check_task, describe_fit
from unshuffle.discovery.comparison.choice import ranked
from unshuffle.discovery.comparison.measures import (
    MOST_MEASURED,
    Yardstick,
    against_truth,
    agreement_table,
    are_gaussian,
)
from unshuffle.discovery.comparison.result import Comparison
from unshuffle.discovery.comparison.trial import Trial, try_method
from unshuffle.discovery.comparison.truth import classes_of
from unshuffle.discovery.inputs.kinds import as_kind
from unshuffle.discovery.task import Task
from unshuffle.metrics import match_labels


def check_comparison(task: Task, methods: Sequence[str], budget: float) -> None:
    """All that can be checked before the data are read."""
    if task.k is not None and (not isinstance(task.k, Integral) or task.k < 2):
        raise InputError(
            f"k = {task.k!r} cannot be used: methods are compared at one k, from 2 up."
        )
    check_task(task)
    if not budget > 0:
        raise InputError(f"{option('budget', budget)} cannot be used: give a number of seconds.")
    for name in methods:
        entry = catalog.lookup(name)
        if not entry.compares:
            raise InputError(
                f"{name} cannot be compared with other methods. Use {command('cluster')}."
            )


def run_compare(
    dataset: Dataset,
    task: Task,
    truth: pd.Series | None,
    methods: Sequence[str],
    budget: float,
    context: Context,
) -> Comparison:
    deadline = perf_counter() + budget
    task = task._replace(kind=task.kind or dataset.kind)
    data = as_kind(dataset, task)
    if unknown := sorted(set(task.parameters) - {*data.options, "image_shape"}):
        known_here = listed(list(data.options)) or "none"
        raise InputError(f"'{unknown[0]}' is no setting of {data.title}, which has {known_here}.")
    annotations = checked_annotations(dataset.annotations, data.samples)
    classes = None if truth is None else classes_of(truth, data.samples)
    with one_blas_thread():
        context.progress("Preparing the data", 0, 1)
        k, *steps = (task.k,) if task.k else data.suggested_k()
        of_kind = {name: task.parameters[name] for name in task.parameters if name in data.options}
        task = task._replace(k=k, parameters=of_kind)
        yardstick = Yardstick(*data.yardstick(MOST_MEASURED, stream(task.seed, "measured")), k)
        suited = data.candidates(k)
        names = list(dict.fromkeys(map(str.lower, methods or suited)))
        names.sort(key=lambda name: name != suited[0])
        trials: dict[str, Trial] = {}
        for done, name in enumerate(names):
            context.progress("Trying each method", done, len(names))
            needed = not any(trial.done for trial in trials.values())
            trials[name] = try_method(data, task._replace(method=name), deadline, needed=needed)
        table, agreement, reason = _judged(trials, suited[0], data.title, yardstick, classes)
        best = trials[table.index[0]].done
        assert best is not None
        fields = describe_fit(data, best, annotations, context)
    labels = {name: trials[name].labels for name in agreement.index}
    samples = fields["tables"]["samples"]
    samples = samples.join(_groups(labels, samples["group"]))
    fields["tables"] |= {"samples": samples, "methods": table, "agreement": agreement}
    if classes is not None and (unknown_class := int(np.sum(classes < 0))):
        steps.append(
            f"The truth has no class for {counted(unknown_class, 'sample')}; the scores are of the "
            "others."
        )
    fields["steps"] += steps
    fields["settings"] |= {"reason": reason, "budget": budget}
    return Comparison(**fields)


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
