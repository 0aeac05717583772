"""What each programme is made of, and how the samples use it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.nmf._nnls import nnls
from unshuffle.preprocessing import Amounts

_LEAST_IDENTITY = 0.5  # the usual share among its main users
_OF_THE_PUREST = 0.8  # noise lowers every share, so the line follows the purest programmes
RANKED = 100  # features for each programme, in the table of the leading ones
_MOST_FLOOR = 0.9  # of a sample; past it the samples hardly differ
_HOST_FROM = 0.15  # of an activity's main users


class Extended(NamedTuple):
    """Features × programmes."""

    loadings: Floats
    scores: Floats


def without_floors(weights: Floats, components: Floats, X: Any) -> Floats:
    """The weights, less the share of each programme that samples have without using it.

    Where programmes have much in common, least squares pushes them apart to take in the noise, and
    a pure sample then seems to hold a little of all. The floor is sought among the lowest quarter
    of the shares, and within two standard errors of their low end.
    """
    totals = weights.sum(axis=1)
    shares = weights / totals.clip(1e-300)[:, None]
    gram = components @ components.T
    residuals = (X * X).sum(axis=1, dtype=float) - np.sum(weights @ gram * weights, axis=1)
    used = totals > 0
    noise = np.median(residuals[used].clip(0) / totals[used] ** 2) / X.shape[1]
    errors = np.sqrt(noise * np.diag(np.linalg.pinv(gram, hermitian=True)).clip(0))
    low_end, quarter = np.quantile(shares[used], [0.01, 0.25], axis=0)
    floors = np.minimum(quarter, low_end + 2 * errors)
    if floors.sum() > _MOST_FLOOR:
        return weights
    above = np.maximum(shares - floors, 0)
    return above * (totals / above.sum(axis=1).clip(1e-300))[:, None]


def extended(amounts: Amounts, weights: Floats) -> Extended:
    """All features, regressed on the usages: without negative loadings, and as z-scores."""
    products: Any = sum(block.T @ weights[rows] for rows, block in amounts.profiles())
    gram = weights.T @ weights
    means, deviations, _ = amounts.moments
    centred = products - np.outer(means, weights.sum(axis=0))
    standardised = centred / np.where(deviations > 0, deviations, np.inf)[:, None]
    return Extended(nnls(gram, products), standardised @ np.linalg.pinv(gram, hermitian=True))


def ranked_features(scores: pd.DataFrame, loadings: pd.DataFrame) -> pd.DataFrame:
    """For each programme its leading features, the most specific first."""
    tables = []
    for place in range(scores.shape[1]):
        score = scores.iloc[:, place].to_numpy()
        best = np.argsort(-score, kind="stable")[: min(RANKED, np.count_nonzero(score > 0))]
        columns = {"rank": np.arange(1, len(best) + 1), "feature": scores.index[best]}
        values = {"score": score[best], "loading": loadings.iloc[best, place].to_numpy()}
        tables.append(pd.DataFrame({"programme": place + 1, **columns, **values}))
    return pd.concat(tables, ignore_index=True)


def roles(shares: Floats) -> pd.DataFrame:
    """An identity makes up most of the samples that use it. An activity comes on top of others.

    A programme's main users have at least half of the share that its heaviest users have.
    """
    n, k = shares.shape
    heaviest = np.sort(shares, axis=0)[-min(max(3, n // 500), n) :].mean(axis=0)
    rows = []
    for place in range(k):
        users = shares[(shares[:, place] >= heaviest[place] / 2) & (shares[:, place] > 0)]
        others = np.where(np.arange(k) == place, -1, users).argmax(axis=1)
        hosts = np.flatnonzero(np.bincount(others, minlength=k) > _HOST_FROM * len(users))
        usual = float(np.median(users[:, place])) if len(users) else 0.0
        rows.append((len(users), usual, shares[:, place].mean(), " ".join(map(str, hosts + 1))))
    table = pd.DataFrame(rows, columns=["users", "usual_share", "mean_share", "found_with"])
    line = max(_LEAST_IDENTITY, _OF_THE_PUREST * table["usual_share"].quantile(0.75))
    is_identity = table["usual_share"] >= line
    table.insert(0, "kind", np.where(is_identity, "identity", "activity"))
    return table.assign(found_with=table["found_with"].mask(is_identity, ""))
