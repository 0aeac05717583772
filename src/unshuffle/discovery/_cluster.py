"""One fit of one method, with no test for groups."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from unshuffle import catalog
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.parallel import one_blas_thread
from unshuffle._core.wording import counted, listed
from unshuffle.discovery._annotations import Known, associate, take_in
from unshuffle.discovery._clustering import Clustering
from unshuffle.discovery._consensus import largest_first
from unshuffle.discovery._discover import discover, source_of
from unshuffle.discovery._factor_tables import bicluster_table, factor_tables, shown_features
from unshuffle.discovery._failures import Failures
from unshuffle.discovery._group_features import group_features
from unshuffle.discovery._matrix import Matrix, as_matrix
from unshuffle.discovery._metagenes import non_negative
from unshuffle.discovery._split_test import has_groups
from unshuffle.discovery._views import most_variable, standardised
from unshuffle.preprocessing import prepare

_MOST_LEAVES = 10


class Task(NamedTuple):
    method: str
    k: int | None
    parameters: dict[str, Any]
    seed: int = 0
    n_jobs: int = -1
    prepare: bool = False
    biclusters: bool = False
    select: str | None = None  # "pam" or "clanc"
    classes: str | None = None  # the annotation that a supervised method is told

    def estimator(self) -> Any:
        """Raises InputError for a setting that no data could make right."""
        entry, model = (
            catalog.lookup(self.method),
            catalog.method(self.method, random_state=self.seed),
        )
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise InputError(f"k = {self.k} cannot be used: k is a whole number up to {MAX_K}.")
        if self.biclusters and not entry.factorises:
            raise InputError(f"{self.method} gives no biclusters. Any NMF method does.")
        if (entry.needs == "classes") != (self.classes is not None):
            raise InputError(
                f"{self.method} {'needs' if entry.needs == 'classes' else 'takes no'} --classes."
            )
        if self.k is not None and "n_clusters" in self.parameters:
            raise InputError("Give either --k or --set n_clusters.")
        known = model.get_params()
        if unknown := sorted(set(self.parameters) - set(known)):
            raise InputError(
                f"{self.method} has no setting '{unknown[0]}', only {listed(list(known), 20)}."
            )
        return model.set_params(**{"n_jobs": self.n_jobs} if "n_jobs" in known else {}).set_params(
            **self.parameters
        )


def cluster(
    data: pd.DataFrame,
    task: Task,
    *,
    annotations: Sequence[pd.DataFrame] = (),
    descriptions: list[str] | None = None,
    sets: Ints | None = None,
    sigma: Floats | None = None,
) -> Clustering:
    """`sets` says which file each sample is from, and `sigma` how uncertain each cell is."""
    model, entry = task.estimator(), catalog.lookup(task.method)
    matrix = as_matrix(data)._replace(descriptions=descriptions)
    known = take_in(list(annotations), matrix.samples, technical=task.classes)
    fit_data = {"sets": sets, "sigma": sigma, "y": _classes(known, task.classes)}
    if task.prepare and sigma is not None:
        raise InputError("Uncertainties belong to the values as they are, so leave out --prepare.")
    X, rows, columns, steps = _fitted_matrix(matrix, task, model)
    if "n_clusters" not in task.parameters:
        steps += _set_k(model, task, data)
    with one_blas_thread(), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            model.fit(
                X, **{name: given[rows] for name, given in fit_data.items() if given is not None}
            )
        except (ValueError, TypeError) as error:  # how estimators refuse their settings
            raise InputError(f"{task.method} cannot be used so: {error}") from None
        remarks = [str(w.message) for w in warned if w.category is ConvergenceWarning]
        if (model.labels_ < 0).all():
            raise InputError(f"{task.method} put no sample in a group. {' '.join(remarks)}")

        samples, features = matrix.samples.rename("sample"), matrix.features.rename("feature")
        labels, tables = np.full(len(samples), -1), {}
        labels[rows] = model.labels_ if entry.factorises else largest_first(model.labels_)
        if (formed := len(set(labels) - {-1})) < model.n_clusters and not remarks and task.k:
            remarks.append(
                f"Only {formed} of the {model.n_clusters} groups formed. Try a lower k or, if a "
                "few features are far larger than the rest, --prepare."
            )
        k, confidence = int(labels.max()) + 1, pd.Series(np.nan, samples)
        if entry.factorises:
            k = len(model.components_)
            tables = factor_tables(model, samples[rows], features[columns])
            weights = model.weights_[np.arange(len(X)), model.labels_]
            confidence[samples[rows]] = weights / np.maximum(model.weights_.sum(axis=1), 1e-300)
        drawn = shown_features(X, model, labels[rows], biclusters=task.biclusters)
        if task.biclusters:
            tables["biclusters"] = bicluster_table(model, samples[rows], features[columns])
            members = tables["biclusters"].query("kind == 'sample'")["id"]
            labels[~samples.isin(members)] = -1

        groups, failures = (
            pd.Series(labels + 1, samples, "Int64").where(labels >= 0),
            Failures(dict.fromkeys(remarks)),
        )
        with failures.surviving("The search for markers, and the model for new samples,"):
            tables |= group_features(matrix, labels, task.select, task.seed)
        technical = [name for name in known.technical if name != task.classes]
        tested = known.columns.drop(columns=[task.classes], errors="ignore")
        tables["associations"] = associate(
            tested, technical, known.endpoints, groups.dropna(), task.seed
        )
    return Clustering(
        k,
        pd.DataFrame({"group": groups, "confidence": confidence.where(labels >= 0, 0)}),
        pd.DataFrame(X[:, drawn], samples[rows], features[columns][drawn]),
        [*known.notes, *steps],
        _recorded(task, model),
        source_of(matrix),
        list(failures),
        annotations=known.columns.rename_axis("sample"),
        **tables,
    )


def _classes(known: Known, name: str | None) -> Ints | None:
    if name is None:
        return None
    cells = known.columns.get(name)
    if cells is None or cells.dtype.kind == "f" or cells.isna().any():
        raise InputError(f"'{name}' must give every sample one of two or more classes.")
    return pd.factorize(cells)[0]


def _fitted_matrix(matrix: Matrix, task: Task, model: Any) -> tuple[Floats, Ints, Ints, list[str]]:
    """What the method is given, its rows and columns in the matrix, and how it was made."""
    X, factorises = matrix.values, catalog.lookup(task.method).factorises
    if factorises and not task.prepare:
        if not np.nan_to_num(X).any():
            raise InputError("There is nothing to factorise: every value is zero or missing.")
        tags = model.__sklearn_tags__().input_tags
        for cells, allowed, kind, other in [
            (np.isnan(X), tags.allow_nan, "missing", "ls-nmf"),
            (X < 0, not tags.positive_only, "negative", "convex-nmf"),
        ]:
            if cells.any() and not allowed:
                row, column = np.unravel_index(cells.argmax(), X.shape)
                raise InputError(
                    f"{task.method} takes no {kind} values, but there are {cells.sum():,}, the "
                    f"first in sample '{matrix.samples[row]}' at '{matrix.features[column]}'. Add "
                    f"--prepare, or use {other}."
                )
        return (
            X,
            np.arange(len(X)),
            np.arange(X.shape[1]),
            ["The values were factorised as they are."],
        )
    prepared = prepare(X)
    values, scale = prepared.values, prepared.preparation.scale
    if factorises:
        values, kept = non_negative(values, scale, model)
        step = f"The {counted(len(kept), 'most variable feature')} were made non-negative."
    else:
        kept = most_variable(values, 2000)
        values = standardised(values[:, kept], scale) if scale == "table" else values[:, kept]
        step = f"The {counted(len(kept), 'most variable feature')} were clustered."
    rows, columns = np.flatnonzero(prepared.samples), np.flatnonzero(prepared.features)[kept]
    return values, rows, columns, [*prepared.steps, step]


def _set_k(model: Any, task: Task, data: pd.DataFrame) -> list[str]:
    if task.k is not None:
        model.set_params(n_clusters=task.k)
        return []
    if "split_test" in model.get_params():
        test = partial(has_groups, random_state=task.seed, n_jobs=task.n_jobs)
        model.set_params(n_clusters=min(_MOST_LEAVES, len(data)), split_test=test)
        return ["No k was given, so a cluster was split only if it passed the test for groups."]
    found = discover(data, random_state=task.seed, n_jobs=task.n_jobs)
    model.set_params(n_clusters=found.best_k)
    return [f"No k was given, so {found.best_k} was used, the best by discover. {found.verdict}"]


def _recorded(task: Task, model: Any) -> dict[str, Any]:
    plain = {
        name: value
        for name, value in model.get_params().items()
        if isinstance(value, bool | int | float | str | None) and name != "n_jobs"
    }
    fitted = {name: getattr(model, f"{name}_", None) for name in ("objective", "n_iter")}
    return {
        "method": task.method.lower(),
        "parameters": plain,
        **{
            name: None if value is None or not np.isfinite(value) else np.asarray(value).item()
            for name, value in fitted.items()
        },
        **{name: getattr(task, name) for name in ("prepare", "select", "classes", "seed")},
    }
