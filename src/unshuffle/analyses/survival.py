"""Kaplan-Meier curves, and the log-rank test for any number of groups."""

import numpy as np
import pandas as pd
from scipy import stats

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.data.annotations.checked import Annotations


def survival_curves(groups: Groups) -> Tables:
    if groups.selection.k == 1:
        return {}
    return survival_tables(groups.independent, groups.annotations)


def survival_tables(labels: pd.Series, annotations: Annotations) -> Tables:
    """For each endpoint and group, a row per time at which a patient leaves."""
    curves = []
    for endpoint in annotations.endpoints:
        counting = endpoint.times_among(labels.index)
        for group, time in counting.groupby(labels):
            happened = endpoint.happened[time.index].to_numpy()
            observed = stats.CensoredData.right_censored(time.to_numpy(), ~happened)
            times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
            events = np.bincount(place, happened).astype(int)
            curve = {
                "endpoint": endpoint.name,
                "group": int(group),
                "time": times,
                "at_risk": leaving[::-1].cumsum()[::-1],
                "events": events,
                "censored": leaving - events,
                "survival": stats.ecdf(observed).sf.evaluate(times),
            }
            curves.append(pd.DataFrame(curve))
    return {"survival": pd.concat(curves, ignore_index=True)} if curves else {}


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
    return statistic, float(stats.chi2.sf(statistic, freedom))
