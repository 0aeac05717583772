"""Testing each annotation against the usage of each programme."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from unshuffle._core.arrays import Floats, Mask
from unshuffle.analyses.associations import Outcome, of_quantity, with_patients
from unshuffle.analyses.by_patient import patient_codes
from unshuffle.analyses.confounding import STRONG
from unshuffle.data.annotations.checked import Annotations
from unshuffle.metrics import benjamini_hochberg
from unshuffle.search.thresholds import ALPHA

_FEWEST = 4  # samples


def usage_associations(usage: pd.DataFrame, annotations: Annotations, seed: int) -> pd.DataFrame:
    """One row for each programme and annotation, the clearest first."""
    table = pd.DataFrame(_rows(usage.dropna(), annotations, seed))
    if table.empty:
        return table
    table.insert(7, "q_value", benjamini_hochberg(table["p_value"]))
    table["followed"] = table.pop("strong") & (table["q_value"] <= ALPHA)
    order = np.lexsort((table["p_value"], -table["strength"].fillna(1), table["q_value"] > ALPHA))
    return table.iloc[order].reset_index(drop=True)


def _rows(usage: pd.DataFrame, annotations: Annotations, seed: int) -> Iterator[dict[str, Any]]:
    endpoints = {each.name: each for each in annotations.endpoints}
    times = [(name, each.times_among(usage.index)) for name, each in endpoints.items()]
    for name, column in [*annotations.columns.items(), *times]:
        cells = column.reindex(usage.index).dropna()
        if len(cells) < _FEWEST or cells.nunique() < 2:
            continue
        is_by_sample = name in endpoints or name in annotations.technical
        patients = None if is_by_sample else patient_codes(annotations.patients, name, cells.index)
        values = cells.to_numpy() if cells.dtype.kind == "f" else pd.factorize(cells)[0]
        for number, shares in enumerate(usage.loc[cells.index].to_numpy().T, 1):
            if not np.ptp(shares):
                continue
            if name in endpoints:
                happened = endpoints[name].happened[cells.index].to_numpy(bool)
                kind, (outcome, high) = "survival", _of_survival(shares, cells.to_numpy(), happened)
            elif cells.dtype.kind == "f":
                kind, (outcome, high) = "quantity", _of_ranks(shares, cells.to_numpy())
            else:
                kind, (outcome, high) = "category", _of_levels(shares, cells)
            if patients is not None:
                outcome = with_patients(outcome, shares, values, patients, seed)
            about = {"programme": number, "annotation": name, "kind": kind}
            about |= {"technical": name in annotations.technical, "n": len(cells)}
            yield about | outcome._asdict() | {"highest_in": high}


def _of_levels(shares: Floats, cells: pd.Series) -> tuple[Outcome, str]:
    codes, levels = pd.factorize(cells)
    means = np.bincount(codes, shares) / np.bincount(codes)
    return of_quantity(shares, codes), str(levels[means.argmax()])


def _of_ranks(shares: Floats, values: Floats) -> tuple[Outcome, str]:
    rho = np.corrcoef(pd.Series(shares).rank(), pd.Series(values).rank())[0, 1]
    freedom = len(shares) - 2
    p_value = 2 * stdtr(freedom, -abs(rho) * np.sqrt(freedom / max(1 - rho**2, 1e-12)))
    outcome = Outcome("Spearman", p_value, abs(rho), abs(rho) >= STRONG)
    return outcome, "high values" if rho > 0 else "low values"


def _of_survival(shares: Floats, time: Floats, happened: Mask) -> tuple[Outcome, str]:
    """The score test of a Cox model with the usage as its one term, and Breslow's ties."""
    order = np.argsort(-time, kind="stable")
    at_risk = np.searchsorted(-time[order], -time[happened], side="right")
    means, squares = (np.cumsum(shares[order] ** power)[at_risk - 1] / at_risk for power in (1, 2))
    score, variance = np.sum(shares[happened] - means), np.sum(squares - means**2)
    p_value = chdtrc(1, score**2 / variance) if variance > 1e-12 else 1.0
    return Outcome("Cox score", p_value), "early events" if score > 0 else "late events"
