"""One fit of one method, with no test for groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.discovery._annotations import Known, associate, take_in
from unshuffle.discovery._clustering import Clustering, overlaps
from unshuffle.discovery._failures import Failures
from unshuffle.discovery._fit import Fit, fit
from unshuffle.discovery._fit_tables import described
from unshuffle.discovery._kinds import KINDS, Data, Given, as_kind
from unshuffle.discovery._task import Task

_RECOGNISED = ("similarity", "edges", "sequences")  # the kinds with settings that need no --kind


def check_task(task: Task) -> None:
    """All that can be checked before the data are read."""
    kinds = [task.kind] if task.kind in KINDS else _RECOGNISED
    task.check([setting for kind in kinds for setting in KINDS[kind].defaults])


def cluster(
    given: Given,
    task: Task,
    *,
    annotations: Sequence[pd.DataFrame] = (),
    sets: Ints | None = None,
    sigma: Floats | None = None,
) -> Clustering:
    """`sets` says which file each sample is from, and `sigma` how uncertain each cell is."""
    if task.prepare and sigma is not None:
        raise InputError("Uncertainties belong to the values as they are, so leave out --prepare.")
    data = as_kind(given, task)
    name = (task.method or data.default_method).lower()
    task = task._replace(method=name)
    task.check(data.options)
    known = take_in(list(annotations), data.samples, technical=task.classes)
    told = {"sets": sets, "sigma": sigma, "y": _classes(known, task.classes, name)}
    told = {argument: values for argument, values in told.items() if values is not None}
    with one_blas_thread():
        return Clustering(**result_of(data, fit(data, task, data.for_method(name), told), known))


def result_of(data: Data, done: Fit, known: Known) -> dict[str, Any]:
    """The fields of a Clustering."""
    task, failures = done.task, Failures(done.remarks)
    name, samples = str(task.method), data.samples.rename("sample")
    k, own_labels, own_confidence, tables, steps = described(data, done)
    labels, confidence = np.full(len(samples), -1), np.zeros(len(samples))
    labels[done.fitted.rows], confidence[done.fitted.rows] = own_labels, own_confidence
    groups = pd.Series(labels + 1, samples, "Int64").where(labels >= 0)
    is_partition = not task.biclusters and not catalog.lookup(name).binary
    if is_partition and not catalog.lookup(name).factorises:
        with failures.surviving("The picture of the samples"):
            tables = data.drawn(name, done.fitted, labels, confidence) | tables
    if is_partition and not overlaps(tables.get("levels", pd.DataFrame()), groups):
        with failures.surviving("The explanation of the groups"):
            tables |= data.explain(name, labels, k)._asdict()
    with failures.surviving("The search for markers, and the model for new samples,"):
        tables |= data.modelled(name, labels)
    technical = [column for column in known.technical if column != task.classes]
    tested = known.columns.drop(columns=[task.classes], errors="ignore")
    return tables | {
        "k": k,
        "samples": pd.DataFrame(
            {"group": groups, "confidence": np.where(labels >= 0, confidence, 0)}
        ).join(tables.get("samples", pd.DataFrame())),
        "steps": [*known.notes, *done.steps, *steps],
        "settings": task._replace(kind=data.kind).recorded(done.model, data.options),
        "source": data.source,
        "failures": list(failures),
        "annotations": known.columns.rename_axis("sample"),
        "associations": associate(tested, technical, known.endpoints, groups.dropna(), task.seed),
    }


def _classes(known: Known, column: str | None, method: str) -> Ints | None:
    if column is None:
        return None
    cells, all_known = known.columns.get(column), catalog.lookup(method).needs == "classes"
    if cells is None or cells.dtype.kind == "f" or (all_known and cells.isna().any()):
        whom = "every sample" if all_known else "samples"
        raise InputError(f"'{column}' must give {whom} one of two or more classes.")
    return pd.factorize(cells)[0]
