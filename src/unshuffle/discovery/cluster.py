"""One fit of one method, with no test for groups."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.labels import largest_first
from unshuffle._core.options import option
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Context, Failures, Labels
from unshuffle.analyses.associations import associate
from unshuffle.analyses.confounding import with_incidental
from unshuffle.analyses.figure_data import matrix_table
from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.fitted import Findings, FittedModel
from unshuffle.discovery.clustering import Clustering, do_overlap
from unshuffle.discovery.fit import Fit, fit
from unshuffle.discovery.inputs.base import Data, GroupModel
from unshuffle.discovery.inputs.kinds import KINDS, as_kind
from unshuffle.discovery.result import record
from unshuffle.discovery.task import Task
from unshuffle.prediction.subspaces import SubspacePredictor

_RECOGNISED = ("similarity", "edges", "sequences")  # the kinds with settings that need no name


def check_task(task: Task) -> None:
    """All that can be checked before the data are read."""
    kinds = [task.kind] if task.kind in KINDS else _RECOGNISED
    task.check([setting for kind in kinds for setting in KINDS[kind].defaults])


def run_cluster(dataset: Dataset, task: Task, sigma: Floats | None, context: Context) -> Clustering:
    """`sigma` says how uncertain each cell is."""
    if task.prepare and sigma is not None:
        raise InputError(
            "Uncertainties belong to the values as they are, so leave out "
            f"{option('prepare', True)}."
        )
    context.progress("Fitting")
    data = as_kind(dataset, task._replace(kind=task.kind or dataset.kind))
    name = (task.method or data.default_method).lower()
    task = data.task._replace(method=name)
    task.check(data.options)
    classes = [] if task.classes is None else [task.classes]
    annotations = checked_annotations(dataset.annotations, data.samples, technical=classes)
    if task.classes is not None:
        task = task._replace(classes=annotations.spelt(task.classes))
    told = {"sets": dataset.sets, "sigma": sigma, "y": _classes(annotations, task.classes, name)}
    told = {argument: values for argument, values in told.items() if values is not None}
    with one_blas_thread():
        done = fit(data, task, data.for_method(name), told)
        return Clustering(**describe_fit(data, done, annotations, context))


def describe_fit(
    data: Data, done: Fit, annotations: Annotations, context: Context
) -> dict[str, Any]:
    """The fields of a Clustering."""
    task = done.task
    name = str(task.method)
    entry = catalog.lookup(name)
    k, own_labels, own_confidence, found = _read_model(data, done)
    if task.biclusters and not entry.proves and not len(found.tables.get("biclusters", ())):
        raise InputError(f"{name} found no bicluster. Try a lower {option('k')}.")
    labels = np.full(len(data.samples), -1)
    labels[done.fitted.rows] = own_labels
    confidence = np.zeros(len(labels))
    confidence[done.fitted.rows] = np.where(own_labels >= 0, own_confidence, 0)
    groups = pd.Series(labels + 1, data.samples.rename("sample"), "Int64").where(labels >= 0)
    samples = pd.DataFrame({"group": groups, "confidence": confidence})
    context.emit(Labels(samples))

    tables = dict(found.tables)
    tables["samples"] = samples.join(tables["samples"]) if "samples" in tables else samples
    failures = Failures(done.remarks)
    is_partition = not task.biclusters and not entry.binary
    if is_partition and not entry.factorises:
        with failures.surviving("The picture of the samples"):
            tables = data.drawn(name, done.fitted, labels, confidence) | tables
    if is_partition and not do_overlap(tables.get("levels", pd.DataFrame()), groups):
        with failures.surviving("The explanation of the groups"):
            tables |= data.explain(name, labels, k)._asdict()
    model = GroupModel({})
    with failures.surviving("The search for markers, and the model for new samples,"):
        model = _subspace_model(data, done) if entry.subspace else data.modelled(name, labels)
    technical = [column for column in annotations.technical if column != task.classes]
    tested = annotations.columns.drop(columns=[task.classes], errors="ignore")
    tables["annotations"] = annotations.columns.rename_axis("sample")
    tests = associate(
        tested, technical, annotations.endpoints, groups.dropna(), task.seed, annotations.patients
    )
    tables["associations"] = with_incidental(
        tests, tested, groups.dropna(), lambda: data.prepared_values(name)
    )
    settings = task._replace(kind=data.kind).recorded(done.model, data.options) | dict(found.facts)
    return {
        "k": k,
        "tables": tables | model.tables,
        "preparation": model.preparation,
        "predictor": model.predictor,
        "failures": list(failures),
        **record(data.dataset, [*annotations.notes, *done.steps, *found.steps], settings),
    }


def _read_model(data: Data, done: Fit) -> tuple[int, Ints, Floats, Findings]:
    """k, the labels and confidences of the fitted rows, and all else that the method declares."""
    entry = catalog.lookup(str(done.task.method))
    own = done.labels[done.labels >= 0]
    numbering = np.full(done.labels.max() + 2, -1)  # the last is for the label -1
    numbering[own] = own if entry.orders_groups else largest_first(own)
    samples = data.samples[done.fitted.rows].rename("sample")
    features = data.features_of(done.fitted).rename("feature")
    labels = numbering[done.labels]
    fitted = FittedModel(
        done.model,
        done.fitted.X,
        samples,
        features,
        labels,
        numbering,
        done.task.biclusters,
        data.prepared_values(str(done.task.method)),
    )
    findings = [read(fitted) for read in catalog.finders(str(done.task.method))]

    k = next((each.k for each in findings if each.k is not None), None)
    if k is None:
        k = done.model.n_clusters_ if entry.orders_groups else int(labels.max()) + 1
    confidence = np.full(len(labels), np.nan)
    tables: dict[str, pd.DataFrame] = {}
    facts: dict[str, Any] = {}
    for each in findings:
        labels = labels if each.labels is None else each.labels
        confidence = confidence if each.confidence is None else each.confidence
        tables |= each.tables
        facts |= each.facts
    is_plain = not (
        entry.biclusters or entry.takes == "values" or {"shown", "levels"} & set(tables)
    )
    if is_plain and data.draws_matrix and len(features) > 2 and not data.image_shape:
        tables["shown"] = matrix_table(fitted)
    steps = tuple(step for each in findings for step in each.steps)
    return k, labels, confidence, Findings(tables, steps, facts)


def _subspace_model(data: Data, done: Fit) -> GroupModel:
    features = data.features_of(done.fitted).rename("feature")
    means = pd.DataFrame({"mean": done.fitted.X.mean(axis=0)}, features)
    return GroupModel({"centres": means}, predictor=SubspacePredictor(done.model.dictionary_))


def _classes(annotations: Annotations, column: str | None, method: str) -> Ints | None:
    if column is None:
        return None
    cells = annotations.columns.get(column)
    all_known = catalog.lookup(method).needs == "classes"
    if cells is None or cells.dtype.kind == "f" or (all_known and cells.isna().any()):
        whom = "every sample" if all_known else "samples"
        raise InputError(f"'{column}' must give {whom} one of two or more classes.")
    return pd.factorize(cells)[0]
