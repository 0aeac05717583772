"""The three ways from a matrix to programmes, by what the method takes."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle import catalog, nmf
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.parameters import check_cells
from unshuffle.analyses.programmes import extended, without_floors
from unshuffle.data.dataset import Dataset
from unshuffle.data.fitted import Findings, FittedModel
from unshuffle.discovery.task import Task
from unshuffle.prediction.usages import as_shares, usage_model, weights_on
from unshuffle.preprocessing import Amounts, Preparation

_IN_EVERY_NMF = "factors"  # the finder whose tables `decompose` has in its own form


class Programmes(NamedTuple):
    model: Any
    weights: Floats  # samples × programmes
    features: pd.Index
    loadings: Floats  # features × programmes
    scores: Floats  # likewise
    usage_model: pd.DataFrame
    findings: Findings  # the method's own
    preparation: Preparation | None = None
    in_halves: Floats | None = None  # by programme, its stability in halves of the samples


def of_scaled(matrix: Dataset, amounts: Amounts, task: Task) -> Programmes:
    """As cNMF: fit the scaled features, extend the programmes to all, and refit the usages."""
    model = task.estimator((), {})
    X, columns = amounts.scaled, amounts.columns
    if not model.__sklearn_tags__().input_tags.sparse:
        check_cells(*X.shape)
        X = as_dense(X)
    _fit(model, task, X)
    weights = without_floors(model.weights_.astype(float), model.components_.astype(float), X)
    loadings, scores = extended(amounts, as_shares(weights))
    if amounts.totals is None:  # the size of a sample counts too
        loadings = extended(amounts, weights).loadings
        loadings /= loadings.sum(axis=0).clip(1e-300)
    units = amounts.moments.deviations[columns]
    fixed = usage_model(
        _features(matrix)[columns], loadings[columns], units, amounts.baseline[columns]
    )
    weights = weights_on(amounts, columns, fixed, signed=False)
    findings = _findings(model, task, X, matrix, columns)
    steps = (*amounts.steps, amounts.scaling_step, *findings.steps)
    return Programmes(
        model, weights, _features(matrix), loadings, scores, fixed, findings._replace(steps=steps)
    )


def of_values(matrix: Dataset, task: Task, sigma: Floats | None, columns: Ints) -> Programmes:
    """For a method that models the uncertainty, the gaps or the signs of the values themselves."""
    model = task.estimator((), {})
    check_cells(len(matrix.samples), len(columns))
    X = as_dense(matrix.values[:, columns])
    sigma = None if sigma is None else sigma[:, columns]
    _fit(model, task, X, **{} if sigma is None else {"sigma": sigma})
    whole = Amounts(filled(X), "log", np.zeros(X.shape[1]))
    scores = extended(whole, as_shares(model.weights_)).scores
    units = np.ones(X.shape[1])
    if sigma is not None:
        units = pd.DataFrame(sigma).where(sigma > 0).median().fillna(np.inf).to_numpy()
    elif getattr(model, "default_sigma_", False):  # which is in proportion to the value
        units = np.maximum(whole.moments.means, 1)
    features, loadings = _features(matrix)[columns], model.components_.T
    fixed = usage_model(features, loadings, units, whole.baseline)
    findings = _findings(model, task, X, matrix, columns)
    some = (
        ""
        if len(columns) == len(matrix.features)
        else f" of the {len(columns):,} most variable features"
    )
    steps = (f"The values{some} were factorised as they are.", *findings.steps)
    return Programmes(
        model, model.weights_, features, loadings, scores, fixed, findings._replace(steps=steps)
    )


def of_network(matrix: Dataset, task: Task) -> Programmes:
    """The values become log ratios as they do for `cluster`."""
    from unshuffle.discovery.inputs.kinds import as_kind  # slow to import

    data: Any = as_kind(matrix, task._replace(kind="table"))
    given = data.for_method(task.method)
    model = task.estimator((), given.settings)
    features = _features(matrix)[given.columns]
    model.set_params(network=nmf.network_for(model.network, features))
    _fit(model, task, given.X)
    weights = np.full((len(matrix.samples), len(model.components_)), np.nan)
    weights[given.rows] = model.weights_
    loadings = model.components_.T
    fixed = usage_model(features, loadings, np.ones(len(features)), model.mean_)
    kept = replace(matrix, samples=matrix.samples[given.rows])
    findings = _findings(model, task, given.X, kept, given.columns)
    findings = findings._replace(steps=(*given.steps, *findings.steps))
    preparation = data.preparation_for(task.method)
    return Programmes(
        model, weights, features, loadings, np.abs(loadings), fixed, findings, preparation
    )


def filled(X: Floats) -> Floats:
    """With each feature's mean for its missing cells."""
    missing = np.isnan(X)
    means = np.nansum(X, axis=0) / np.maximum(np.sum(~missing, axis=0), 1)
    return np.where(missing, means, X)


def _features(matrix: Dataset) -> pd.Index:
    return matrix.features.rename("feature")


def _fit(model: Any, task: Task, X: Any, **told: Any) -> None:
    try:
        model.fit(X, **told)
    except (ValueError, TypeError) as error:  # how estimators refuse their settings
        raise InputError(f"{task.method} cannot be used so: {error}") from None


def _findings(model: Any, task: Task, X: Any, matrix: Dataset, columns: Ints) -> Findings:
    numbering = np.append(np.arange(len(model.components_)), -1)
    samples, features = matrix.samples.rename("sample"), _features(matrix)[columns]
    fit = FittedModel(model, X, samples, features, model.labels_, numbering, biclusters=False)
    readers = [read for read in catalog.finders(str(task.method)) if read.__name__ != _IN_EVERY_NMF]
    found = [read(fit) for read in readers]
    return Findings(
        {name: table for each in found for name, table in each.tables.items()},
        tuple(step for each in found for step in each.steps),
        {name: fact for each in found for name, fact in each.facts.items()},
    )
