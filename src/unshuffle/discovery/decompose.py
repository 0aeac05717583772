"""Samples as mixtures of programmes: the rank, the fit, and what each programme is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.labels import strongest
from unshuffle._core.matrices import as_dense, stored
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Context
from unshuffle.analyses.programmes import ranked_features, roles
from unshuffle.analyses.usage_associations import usage_associations
from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery import programme_fits
from unshuffle.discovery.decomposition import Decomposition, usage_table
from unshuffle.discovery.programme_fits import Programmes
from unshuffle.discovery.result import record
from unshuffle.discovery.task import Task
from unshuffle.nmf import _rank
from unshuffle.nmf._agreement import STABLE
from unshuffle.preprocessing import DEPTH, HIGHLY_VARIABLE, Amounts, amounts_of, check_amounts

Tables = dict[str, pd.DataFrame]

_AGREED = 0.9  # the correlation between chains or starts from which a programme is stable


class Decomposing(NamedTuple):
    """What was asked, beside the fit itself."""

    candidates: Sequence[int] = ()  # for k, if it is not fixed
    runs: int | None = None
    scale: str | None = None
    technical: Sequence[str] = ()
    survival: tuple[str, str] | None = None


def run_decompose(
    dataset: Dataset, task: Task, asked: Decomposing, sigma: Floats | None, context: Context
) -> Decomposition:
    """`sigma` says how uncertain each cell is."""
    matrix = as_matrix(dataset, in_blocks=True)
    _check_rank(max([task.k or 1, *asked.candidates]), *matrix.values.shape)
    annotations = checked_annotations(
        matrix.annotations, matrix.samples, technical=asked.technical, survival=asked.survival
    )
    with one_blas_thread():
        amounts, rank, fit = _fitted(matrix, task, asked, sigma, context)
        tables = _rank_tables(rank) if rank else {}
        settings: dict[str, Any] = {"method": task.method, "seed": task.seed}
        steps = list(amounts.steps if amounts else ())
        if fit is None:
            tables["usage"] = pd.DataFrame(index=matrix.samples.rename("sample"))
            tables["samples"] = _leading(tables["usage"])
        else:
            regulators = list(map(str, getattr(fit.model, "regulators_", ())))
            tables |= _tables(matrix, fit, regulators)
            if amounts and amounts.scale == "counts" and not amounts.unlogging:
                annotations = _with_depth(annotations, amounts)
            tables["annotations"] = annotations.columns.rename_axis("sample")
            tables["associations"] = usage_associations(tables["usage"], annotations, task.seed)
            settings = task.recorded(fit.model, {}) | dict(fit.findings.facts)
            settings |= _for_new_samples(matrix, amounts, task, regulators)
            steps = [*fit.findings.steps, *_empty_steps(tables["usage"])]
    k = tables["usage"].shape[1]
    settings |= {"dimensions": rank and rank.dimensions, "k_given": task.k is not None}
    if rank and task.k is None and k:
        steps.append(rank.step)
    return Decomposition(
        k=k,
        tables=tables,
        preparation=fit.preparation if fit else None,
        **record(matrix, [*annotations.notes, *steps], settings),
    )


def _check_rank(k: int, n: int, p: int) -> None:
    if n < 2 or k > min(n, p):
        raise InputError(
            f"The matrix has {counted(n, 'sample')} and {counted(p, 'feature')}, too few for "
            f"{counted(k, 'programme')}. The rank can be at most the smaller of those numbers."
        )


def _fitted(
    matrix: Dataset, task: Task, asked: Decomposing, sigma: Floats | None, context: Context
) -> tuple[Amounts | None, _rank.Rank | None, Programmes | None]:
    """The amounts if they were what was factorised, and no programmes if the rank is 0."""
    name = str(task.method)
    entry = catalog.lookup(name)
    if entry.needs == "network":
        context.progress("Fitting")
        return None, None, programme_fits.of_network(matrix, task)
    tags = catalog.method(name).__sklearn_tags__().input_tags
    check_amounts(
        matrix, name, may_be_missing=tags.allow_nan, may_be_negative=not tags.positive_only
    )
    everything = np.arange(len(matrix.features))
    if _is_signed(matrix):
        if task.k is None:
            raise InputError(f"No rank can be chosen for negative values. Give {option('k')}.")
        context.progress("Fitting")
        return None, None, programme_fits.of_values(matrix, task, sigma, everything)

    context.progress("Choosing the features")
    complete = matrix
    if np.isnan(stored(matrix.values)).any():
        values = programme_fits.filled(as_dense(matrix.values))
        complete = replace(matrix, values=values, background=None)
    amounts = amounts_of(complete, asked.scale)
    rank = _chosen_rank(amounts.scaled, task, asked)
    if rank and task.k is None:
        if not rank.k:
            return amounts, rank, None
        task = task._replace(k=rank.k)
    context.progress(f"Fitting {counted(task.k or 0, 'programme')}")
    if entry.needs == "sigma":
        columns = amounts.columns if len(everything) > HIGHLY_VARIABLE else everything
        return None, rank, programme_fits.of_values(matrix, task, sigma, columns)
    fit = programme_fits.of_scaled(matrix, amounts, task)
    if rank and hasattr(fit.model, "stability_"):
        found = amounts.scaled, fit.model.components_
        fit = fit._replace(
            in_halves=_rank.stability_in_halves(*found, rank, task.seed, task.n_jobs)
        )
    return amounts, rank, fit


def _is_signed(matrix: Dataset) -> bool:
    return bool(np.fmin.reduce(stored(matrix.values), axis=None, initial=0) < 0)


def _chosen_rank(X: Any, task: Task, asked: Decomposing) -> _rank.Rank | None:
    """If k is fixed, only the dimensions are counted."""
    _check_rank(max([task.k or 1, *asked.candidates]), *X.shape)
    if task.k is not None:
        can_test = _rank.can_choose(X.shape) and task.k <= _rank.most_tested(X.shape)
        return _rank.dimensions_of(X, task.k, task.seed, task.n_jobs) if can_test else None
    if not _rank.can_choose(X.shape):
        raise InputError(
            f"Choosing the number of programmes takes {_rank.FEWEST_SAMPLES} samples and "
            f"{_rank.FEWEST_FEATURES} features that vary. Give it with {option('k')}."
        )
    n_fits = asked.runs if asked.runs and asked.candidates else _rank.TRIALS
    return _rank.choose_rank(X, task.seed, task.n_jobs, asked.candidates, n_fits)


def _rank_tables(rank: _rank.Rank) -> Tables:
    numbers = pd.RangeIndex(1, len(rank.correlations) + 1, name="dimension")
    columns = {"correlation": rank.correlations, "needed": rank.needed}
    tables = {"dimensions": pd.DataFrame(columns, numbers)}
    if rank.trials:
        rows = [trial[:-1] for trial in rank.trials]
        tables["ranks"] = pd.DataFrame(rows, columns=_rank.Trial._fields[:-1]).set_index("k")
    return tables


def _tables(matrix: Dataset, fit: Programmes, regulators: list[str]) -> Tables:
    numbers = pd.RangeIndex(1, fit.weights.shape[1] + 1, name="programme")
    names = regulators or [f"programme_{number}" for number in numbers]
    usage = usage_table(fit.weights, matrix.samples, names, shares=not regulators)
    programmes = pd.DataFrame(fit.loadings, fit.features, names, float)
    scores = pd.DataFrame(fit.scores, fit.features, names, float)
    overview = (
        pd.DataFrame({"name": regulators}) if regulators else roles(usage.dropna().to_numpy())
    )
    own = {
        name: t for name, t in fit.findings.tables.items() if name not in ("samples", "activities")
    }
    return own | {
        "usage": usage,
        "programmes": programmes,
        **({} if regulators else {"scores": scores}),
        "top_features": ranked_features(scores, programmes),
        "overview": overview.assign(**_stability(fit)).set_axis(numbers),
        "samples": _leading(usage),
        "centres": fit.usage_model,
    }


def _stability(fit: Programmes) -> dict[str, Any]:
    """The columns of the overview, for a method that compares its starts or chains."""
    if hasattr(fit.model, "stability_"):
        columns = {"in_starts": fit.model.stability_}
        columns |= {} if fit.in_halves is None else {"in_halves": fit.in_halves}
        least = np.min(list(columns.values()), axis=0)
        return columns | {"stability": least, "stable": least >= STABLE}
    agreement = getattr(fit.model, "agreement_", np.nan)
    if np.isnan(agreement).any():
        return {}
    return {"stability": agreement, "stable": agreement >= _AGREED}


def _leading(usage: pd.DataFrame) -> pd.DataFrame:
    sizes = (
        np.abs(np.nan_to_num(usage.to_numpy(float)))
        if usage.shape[1]
        else np.zeros((len(usage), 1))
    )
    labels = strongest(sizes)
    groups = pd.Series(labels + 1, usage.index, "Int64").where(labels >= 0)
    shares = sizes.max(axis=1) / sizes.sum(axis=1).clip(1e-300)
    return pd.DataFrame({"group": groups, "confidence": shares})


def _with_depth(annotations: Annotations, amounts: Amounts) -> Annotations:
    if DEPTH in annotations.columns:
        return annotations
    columns = annotations.columns.assign(**{DEPTH: amounts.totals})
    return replace(annotations, columns=columns, technical=[*annotations.technical, DEPTH])


def _for_new_samples(
    matrix: Dataset, amounts: Amounts | None, task: Task, regulators: list[str]
) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "scale": amounts and amounts.scale,
        "unlogging": list(amounts.unlogging) if amounts and amounts.unlogging else None,
        "signed_values": bool(regulators) or _is_signed(matrix),
    }
    if regulators:
        names = {str(number): name for number, name in enumerate(regulators, 1)}
        settings |= {"regulators": regulators, "names": names}
    return settings


def _empty_steps(usage: pd.DataFrame) -> list[str]:
    empty = usage.index[usage.isna().any(axis=1)]
    if empty.empty:
        return []
    return [f"No usage was found in {counted(len(empty), 'sample')}: {listed(empty)}."]
