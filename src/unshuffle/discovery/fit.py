"""Fitting one method to what a kind of data gives it."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from unshuffle import catalog, nmf, similarity
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle.discovery.estimator import has_groups
from unshuffle.discovery.inputs.base import Data, MethodInput
from unshuffle.discovery.task import Task
from unshuffle.discovery.verdicts import chosen_k_step

_MOST_FOUND = 10  # groups, where they are counted by trying
_SAMPLES_PER_FEATURE = 3  # in a group, for a full covariance


class Fit(NamedTuple):
    task: Task
    fitted: MethodInput
    model: Any
    labels: Ints  # the model's own, by row of `fitted`
    steps: list[str]
    remarks: list[str]  # what the user should know about it


def fit(data: Data, task: Task, fitted: MethodInput, told: dict[str, Any]) -> Fit:
    """`told` has further arguments of the estimator's `fit`, by sample."""
    name = str(task.method)
    n = len(fitted.rows)
    entry = catalog.lookup(name)
    model = task.estimator(data.options, entry.when_scaled | fitted.settings)
    if task.k and task.k > n and not entry.biclusters:
        raise InputError(f"k = {task.k} is more groups than the {n} samples.")
    told = {argument: values[fitted.rows] for argument, values in told.items()}
    if fitted.weights is not None and has_fit_parameter(model, "sample_weight"):
        told["sample_weight"] = fitted.weights
    check_size(name, fitted)
    if entry.needs == "network":
        model.set_params(network=nmf.network_for(model.network, data.features_of(fitted)))
    if fitted.places is not None:
        graph = similarity.spatial_graph(fitted.places, geographic=fitted.geographic)
        model.set_params(connectivity=graph)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", ConvergenceWarning)
        # The consensus is the search that suggests k, which need not be made twice.
        searches = entry.takes == "measurements" and not task.has_k
        if searches:
            model.set_params(n_clusters=None)
        steps = [] if task.has_k or searches else _set_k(model, data, task)
        try:
            if entry.mixture:
                model = _mixture(model, task, fitted.X)
                labels = model.predict(fitted.X)
            else:
                labels = model.fit(fitted.X, **told).labels_
        except (ValueError, TypeError) as error:  # how estimators refuse their settings
            raise InputError(f"{name} cannot be used so: {error}") from None
    if searches:
        steps = [chosen_k_step(model.n_clusters_, model.structure_, model.p_value_)]
    remarks = [str(w.message) for w in warned if w.category is ConvergenceWarning]
    remarks += _shortfall(model, task, labels, remarks)
    return Fit(task, fitted, model, labels, fitted.steps + steps, list(dict.fromkeys(remarks)))


def check_size(name: str, fitted: MethodInput) -> None:
    most = catalog.lookup(name).most_samples
    if most and fitted.places is None and len(fitted.rows) > most:
        raise InputError(
            f"{name} holds all pairs of samples, and is limited to {most:,} samples. Use divisive "
            "or kmeans."
        )


def _set_k(model: Any, data: Data, task: Task) -> list[str]:
    entry = catalog.lookup(str(task.method))
    settings = model.get_params()
    if entry.mixture:
        return [f"No k was given, so the one of the least BIC was used, from 1 to {_MOST_FOUND}."]
    if entry.needs == "network":
        return []
    if entry.binary:
        return ["No k was given, so 2 was used."] if settings.get("n_clusters") else []
    if "split_test" in settings:
        test = partial(has_groups, random_state=task.seed, n_jobs=task.n_jobs)
        model.set_params(n_clusters=min(_MOST_FOUND, len(data.samples)), split_test=test)
        return ["No k was given, so a cluster was split only if it passed the test for groups."]
    if settings["n_clusters"] is None and not entry.overcounts:
        return ["No k was given, so the method suggested one."]
    if settings["n_clusters"] == 1:
        return []
    k, step = data.suggested_rank() if entry.ranked else data.suggested_k()
    model.set_params(n_clusters=k)
    return [step]


def _mixture(model: Any, task: Task, X: Floats) -> Any:
    """scikit-learn's, with the settings that depend on the data."""
    n, p = X.shape
    floor = 1e-6 * float(X.var(axis=0).mean())
    precise = X.astype(np.float64)

    def at(k: int) -> Any:
        usual = {
            "covariance_type": "full" if n >= _SAMPLES_PER_FEATURE * k * p else "diag",
            "reg_covar": floor,
        }
        left_open = {name: usual[name] for name in usual if name not in task.parameters}
        return clone(model).set_params(n_components=k, **left_open).fit(precise)

    if task.has_k:
        return at(model.n_components)
    most = min(_MOST_FOUND, max(1, n // 5))
    return min(map(at, range(1, most + 1)), key=lambda fitted: fitted.bic(X))


def _shortfall(model: Any, task: Task, labels: Ints, remarks: list[str]) -> list[str]:
    entry = catalog.lookup(str(task.method))
    if entry.may_find_none or entry.needs == "network":
        return []
    if not (formed := len(np.unique(labels[labels >= 0]))):
        raise InputError(f"{task.method} put no sample in a group. {' '.join(remarks)}")
    overlapping = entry.family == "additive"
    formed = model.n_clusters_ if overlapping else formed
    peels = not overlapping and model.get_params().get("threshold")
    if not task.k or formed >= task.k or remarks or peels:
        return []
    hint = ""
    if entry.factorises and task.prepare is False:
        hint = f" or, if a few features are far larger than the rest, {option('prepare', True)}"
    return [f"Only {formed} of the {task.k} groups formed. Try a lower k{hint}."]
