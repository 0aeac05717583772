"""Kaplan-Meier curves with their confidence bands, and log-rank tests."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.data.annotations.checked import Annotations
from unshuffle.metrics import benjamini_hochberg

Z_95 = special.ndtri(0.975)


def survival_curves(groups: Groups) -> Tables:
    if groups.selection.k == 1:
        return {}
    return survival_tables(groups.independent, groups.annotations)


def survival_tables(labels: pd.Series, annotations: Annotations) -> Tables:
    """Each group's curves, and the test of each pair. `labels` are the groups from 1, by id."""
    curves = []
    pairs = []
    for name, patients in followed_up(labels, annotations):
        for group, members in patients.groupby("group"):
            curve = _kaplan_meier(members["time"].to_numpy(), members["happened"].to_numpy())
            curves.append(pd.DataFrame({"endpoint": name, "group": int(group), **curve}))
        if patients["group"].nunique() > 1:
            pairs.append(_pairwise_tests(name, patients))
    parts = {"survival": curves, "survival_pairs": pairs}
    return {name: pd.concat(part, ignore_index=True) for name, part in parts.items() if part}


def followed_up(labels: pd.Series, annotations: Annotations) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each endpoint's name, and by patient the `time`, whether it `happened`, and the `group`."""
    for endpoint in annotations.endpoints:
        time = endpoint.times_among(labels.index)
        columns = {"happened": endpoint.happened[time.index], "group": labels[time.index]}
        yield endpoint.name, time.to_frame("time").assign(**columns)


def _kaplan_meier(time: Floats, happened: Mask) -> dict[str, np.ndarray]:
    """A row per time at which a patient leaves. The band is Greenwood's on a log scale, as in R."""
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(place, happened).astype(int)
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)  # no band once all are gone
    factor = np.exp(Z_95 * np.sqrt(np.cumsum(events / at_risk / survivors)))
    return {
        "time": times,
        "at_risk": at_risk,
        "events": events,
        "censored": leaving - events,
        "survival": survival,
        "lower": survival / factor,
        "upper": np.minimum(survival * factor, 1),
    }


def _pairwise_tests(endpoint: str, patients: pd.DataFrame) -> pd.DataFrame:
    time = patients["time"].to_numpy()
    happened = patients["happened"].to_numpy()
    groups = patients["group"].to_numpy(int)
    rows = []
    for group, other in combinations(np.unique(groups).tolist(), 2):
        both = (groups == group) | (groups == other)
        sides = (groups[both] == other).astype(int)
        rows.append((endpoint, group, other, *log_rank(time[both], happened[both], sides)))
    table = pd.DataFrame(rows, columns=["endpoint", "group", "other", "chi_square", "p_value"])
    return table.assign(q_value=benjamini_hochberg(table["p_value"]))


def log_rank(time: Floats, happened: Mask, groups: Ints) -> tuple[float, float]:
    """Mantel's chi-square and its p-value. SciPy's `logrank` takes only two groups."""
    times, place = np.unique(time, return_inverse=True)
    leaving, events = np.zeros((2, len(times), groups.max() + 1))
    np.add.at(leaving, (place, groups), 1)
    np.add.at(events, (place, groups), happened)
    at_risk = leaving[::-1].cumsum(axis=0)[::-1]
    everyone = at_risk.sum(axis=1)
    deaths = events.sum(axis=1)
    shares = at_risk / everyone[:, None]
    excess = events.sum(axis=0) - deaths @ shares
    weights = deaths * (everyone - deaths) / np.maximum(everyone - 1, 1)
    covariance = np.diag(weights @ shares) - (shares.T * weights) @ shares
    if not (freedom := np.linalg.matrix_rank(covariance, tol=1e-9)):
        return 0.0, 1.0
    statistic = float(excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess)
    return statistic, float(special.chdtrc(freedom, max(statistic, 0)))
