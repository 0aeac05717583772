"""Hazard ratios of the groups and the covariates, from a Cox model."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import minimize

from unshuffle._core.arrays import Floats
from unshuffle._core.extras import import_slow
from unshuffle._core.wording import counted
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.analyses.survival import Z_95, followed_up
from unshuffle.data.annotations.checked import Annotations

_EVENTS_PER_TERM = 5
# Standard error per standard deviation of a term. One that runs off to infinity has thousands.
_UNBOUNDED = 100


class _Term(NamedTuple):
    variable: str | None  # None for the groups
    level: Any  # None for a quantity
    reference: str
    values: Floats  # by patient

    @property
    def name(self) -> str:
        if self.variable is None:
            return f"group {self.level}"
        return self.variable if self.level is None else f"{self.variable}: {self.level}"


class _Fit(NamedTuple):
    """By term; one that repeats the terms before it has no coefficient."""

    coefficients: Floats
    errors: Floats
    log_likelihood: float

    @property
    def freedom(self) -> int:
        return int(np.sum(~np.isnan(self.coefficients)))


def hazard_ratios(groups: Groups) -> Tables:
    if groups.selection.k == 1:
        return {}
    return hazard_tables(groups.independent, groups.annotations)


def hazard_tables(labels: pd.Series, annotations: Annotations) -> Tables:
    """One model for each endpoint, of the patients that have every covariate."""
    covariates = annotations.columns[annotations.covariates].dropna()
    rows = []
    for name, patients in followed_up(labels, annotations):
        complete = patients[patients.index.isin(covariates.index)]
        if patients["group"].nunique() > 1 and len(complete):
            model = _model_rows(complete, covariates.loc[complete.index])
            rows += [{"endpoint": name, **row} for row in model]
    return {"hazards": pd.DataFrame(rows).astype({"group": "Int64"})} if rows else {}


def _model_rows(patients: pd.DataFrame, covariates: pd.DataFrame) -> list[dict[str, Any]]:
    happened = patients["happened"]
    terms = _terms(None, patients["group"], happened)
    for name, cells in covariates.items():
        terms += _terms(name, cells, happened)
    if not terms:
        return []
    design = np.column_stack([term.values for term in terms])
    events = int(happened.sum())
    estimates = [{"note": "too few events"}] * len(terms)
    if events > len(terms):
        estimates = _estimates(terms, design, patients)
    blank = dict.fromkeys(["hazard_ratio", "lower", "upper", "p_value", "overall_p_value"], np.nan)
    return [
        {"term": term.name, "reference": term.reference}
        | blank
        | {"n": len(patients), "events": events}
        | {"group": term.level if term.variable is None else None}
        | estimate
        for term, estimate in zip(terms, estimates, strict=True)
    ]


def _terms(variable: str | None, cells: pd.Series, happened: pd.Series) -> list[_Term]:
    """A quantity, or each category against the first that has an event."""
    if variable is not None and cells.dtype.kind == "f":
        return [_Term(variable, None, "", cells.to_numpy())]
    levels = sorted(set(cells)) if variable is None else sorted(set(cells), key=_as_r_sorts)
    with_events = set(cells[happened])
    first = next((level for level in levels if level in with_events), levels[0])
    reference = f"group {first}" if variable is None else first
    others = [level for level in levels if level != first]
    return [_Term(variable, level, reference, (cells == level).to_numpy(float)) for level in others]


def _as_r_sorts(level: str) -> tuple[float, str]:
    return float(level) if level.removeprefix("-").isdecimal() else np.inf, level.casefold()


def _estimates(terms: list[_Term], design: Floats, patients: pd.DataFrame) -> list[dict[str, Any]]:
    fit = _cox(design, patients)
    variables = [term.variable for term in terms]
    overall = {}
    for variable in set(variables):
        without = _cox(design[:, [other != variable for other in variables]], patients)
        gain = max(0, 2 * (fit.log_likelihood - without.log_likelihood))
        freedom = fit.freedom - without.freedom
        overall[variable] = special.chdtrc(freedom, gain) if freedom else np.nan

    happened = patients["happened"].to_numpy()
    caveat = ""
    if happened.sum() < _EVENTS_PER_TERM * fit.freedom:
        caveat = f"uncertain: {happened.sum()} events for {counted(fit.freedom, 'term')}"
    rows = []
    for term, coefficient, error in zip(terms, fit.coefficients, fit.errors, strict=True):
        row: dict[str, Any] = {"overall_p_value": overall[term.variable], "note": caveat}
        if term.level is not None and not term.values[happened].any():
            row["note"] = "no events"
        elif np.isnan(coefficient):
            row["note"] = "constant, or the same as the terms above"
        elif error * term.values.std() > _UNBOUNDED:
            row["note"] = "no finite estimate"
        else:
            with np.errstate(over="ignore"):  # per unit of a quantity whose values are tiny
                ratios = np.exp(coefficient + Z_95 * error * np.array([0, -1, 1]))
            row |= dict(zip(("hazard_ratio", "lower", "upper"), ratios, strict=True))
            row["p_value"] = 2 * special.ndtr(-abs(coefficient) / error)
        rows.append(row)
    return rows


def _cox(design: Floats, patients: pd.DataFrame) -> _Fit:
    """With Efron's handling of ties, which is R's default."""
    cox_model = import_slow("statsmodels.duration.hazard_regression").PHReg
    time = patients["time"].to_numpy()
    happened = patients["happened"].to_numpy()
    coefficients, errors = np.full((2, design.shape[1]), np.nan)
    # Those who leave before the first event tell nothing.
    kept = _independent_columns(design[time >= time[happened].min()])
    spreads = design[:, kept].std(axis=0)
    scaled = (design[:, kept] - design[:, kept].mean(axis=0)) / spreads
    if not kept:
        empty = cox_model(time, time[:, None], happened.astype(int), ties="efron")
        return _Fit(coefficients, errors, empty.loglike(np.zeros(1)))
    model = cox_model(time, scaled, happened.astype(int), ties="efron")
    # PHReg's own Newton steps are never shortened, and overflow where a group has few events.
    best = minimize(
        lambda at: -model.loglike(at),
        np.zeros(len(kept)),
        method="trust-exact",
        jac=lambda at: -model.score(at),
        hess=lambda at: -model.hessian(at),
        options={"gtol": 1e-9, "max_trust_radius": 5},
    )
    information, axes = np.linalg.eigh(best.hess)
    coefficients[kept] = best.x / spreads
    errors[kept] = np.sqrt(axes**2 @ (1 / information.clip(min=1e-14))) / spreads
    return _Fit(coefficients, errors, -best.fun)


def _independent_columns(design: Floats) -> list[int]:
    """Those that vary, and are no combination of earlier ones."""
    centred = design - design.mean(axis=0)
    kept: list[int] = []
    for column in np.flatnonzero(np.ptp(design, axis=0)).tolist():
        tried = centred[:, [*kept, column]]
        if np.linalg.matrix_rank(tried / np.linalg.norm(tried, axis=0), 1e-7) > len(kept):
            kept.append(column)
    return kept
