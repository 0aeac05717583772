"""Testing each annotation against the groups."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.extras import import_slow
from unshuffle._core.labels import cross_table
from unshuffle._core.seeds import stream
from unshuffle.analyses.by_patient import first_samples, p_by_patient, patient_codes, varies_within
from unshuffle.analyses.confounding import STRONG, removed_with, with_incidental
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.analyses.survival import log_rank
from unshuffle.data.annotations.endpoints import Endpoint
from unshuffle.metrics import benjamini_hochberg
from unshuffle.preprocessing import HIGHLY_VARIABLE
from unshuffle.search.thresholds import ALPHA

_SHUFFLES = 20_000
_SLIGHT = 0.1
_STRONG_AUC = 0.9


class Outcome(NamedTuple):
    test: str
    p_value: float
    strength: float = np.nan  # from 0 to 1
    strong: bool = False  # for the groups as a whole, or for one of them


def annotation_tables(groups: Groups) -> Tables:
    """The annotations and the matrix's own measures of quality, tested against the groups."""
    known = groups.annotations
    quality = groups.embedding.quality.drop(columns=known.columns.columns, errors="ignore")
    columns = known.columns.join(quality).rename_axis("sample")
    labels = groups.independent
    biological = known.columns.drop(columns=[*known.technical, *groups.embedding.protected])
    removed = removed_with(biological, known.adjusted, labels)
    tables = {"annotations": columns} | ({"removed_with": removed} if len(removed) else {})
    if known.patients is not None:
        tables["patients"] = known.patients.rename_axis("sample").to_frame()
    if groups.selection.k == 1:
        return tables
    tested = columns.drop(columns=removed["annotation"])
    technical = [*known.technical, *quality]
    seed = groups.settings.seed
    tests = associate(tested, technical, known.endpoints, labels, seed, known.patients)
    tests = with_incidental(tests, tested, labels, partial(_searched_values, groups))
    return tables | {"associations": tests}


def _searched_values(groups: Groups) -> pd.DataFrame | None:
    """The prepared values at the features that vary most."""
    embedding = groups.embedding
    if embedding.pairs is not None:
        return None
    statistics = groups.statistics
    centres, spread = statistics.profiles
    between = np.average((centres - centres.mean(axis=0)) ** 2, axis=0, weights=statistics.sizes)
    features = np.argsort(-(between + spread**2), kind="stable")[:HIGHLY_VARIABLE]
    return pd.DataFrame(statistics.searched(features), embedding.searched[statistics.places])


def associate(
    columns: pd.DataFrame,
    technical: list[str],
    endpoints: list[Endpoint],
    labels: pd.Series,
    seed: int,
    patients: pd.Series | None = None,
) -> pd.DataFrame:
    """One row per column or endpoint that varies among the `labels`, the clearest first.

    Technical columns are tested by sample even if `patients` have several: the question is then
    whether these very groups are those of a batch, and not what holds for other patients.
    """
    rows = []
    times = {endpoint.name: endpoint for endpoint in endpoints}
    counting = [(name, each.times_among(labels.index)) for name, each in times.items()]
    for name, cells in [*columns.items(), *counting]:
        cells = cells.reindex(labels.index).dropna()
        groups = pd.factorize(labels[cells.index])[0]
        if len(set(groups)) < 2 or cells.nunique() < 2:
            continue
        if name in times:
            happened = times[name].happened[cells.index].to_numpy()
            kind = "survival"
            outcome = Outcome("log-rank", log_rank(cells.to_numpy(), happened, groups)[1])
        else:
            kind = "quantity" if cells.dtype.kind == "f" else "category"
            values = cells.to_numpy() if kind == "quantity" else pd.factorize(cells)[0]
            owners = None if name in technical else patient_codes(patients, name, cells.index)
            if owners is None:
                outcome = _by_sample(values, groups, seed)
            else:
                outcome = _by_patient(values, groups, owners, seed)
        row = {"annotation": name, "kind": kind, "technical": name in technical, "n": len(cells)}
        rows.append(row | outcome._asdict())
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    table.insert(6, "q_value", benjamini_hochberg(table["p_value"]))
    table["followed"] = table.pop("strong") & (table["q_value"] <= ALPHA)
    order = table.assign(chance=table["q_value"] > ALPHA).sort_values(
        ["chance", "strength", "p_value"], ascending=[True, False, True], kind="stable"
    )
    return table.loc[order.index].reset_index(drop=True)


def _by_sample(values: Floats | Ints, groups: Ints, seed: int) -> Outcome:
    if values.dtype.kind == "f":
        return of_quantity(values.astype(float), groups)
    return _of_category(values.astype(int), groups, seed)


def _by_patient(values: Floats | Ints, groups: Ints, patients: Ints, seed: int) -> Outcome:
    """The strength is still that among the samples."""
    outcome = _by_sample(values, groups, seed)
    if varies_within(values, patients) or varies_within(groups, patients):
        return with_patients(outcome, values, groups, patients, seed)
    firsts = first_samples(patients)
    of_patients = _by_sample(values[firsts], groups[firsts], seed)
    return outcome._replace(test=f"{of_patients.test}, by patient", p_value=of_patients.p_value)


def with_patients(
    outcome: Outcome, first: Floats | Ints, second: Floats | Ints, patients: Ints, seed: int
) -> Outcome:
    """The `outcome` among samples, with a p-value that allows for their patients."""
    test, p_value = p_by_patient(first, second, patients, seed)
    # Within patients the test is asymptotic, and would make too much of a rare category.
    return outcome._replace(test=test, p_value=max(p_value, outcome.p_value))


def of_quantity(values: Floats, groups: Ints) -> Outcome:
    n = len(values)
    sizes = np.bincount(groups)
    ranks = pd.Series(values).rank().to_numpy()
    mean_ranks = np.bincount(groups, ranks) / sizes
    statistic = sizes @ (mean_ranks - ranks.mean()) ** 2 / ranks.var(ddof=1)
    p_value = chdtrc(len(sizes) - 1, statistic)
    explained = max(0, (statistic - len(sizes) + 1) / max(n - len(sizes), 1))
    auc = (mean_ranks - (sizes + 1) / 2) / (n - sizes)
    one_apart = any((np.maximum(auc, 1 - auc) >= _STRONG_AUC)[sizes >= 5])
    strength = min(1.0, explained**0.5)
    return Outcome("Kruskal-Wallis", p_value, strength, one_apart or strength >= STRONG)


def _of_category(levels: Ints, groups: Ints, seed: int) -> Outcome:
    table = cross_table(groups, levels)
    n = len(levels)
    sizes = table.sum(axis=1)
    totals = table.sum(axis=0)
    expected = np.outer(sizes, totals) / n
    parts = np.sum((table - expected) ** 2 / expected, axis=1)
    freedom = (len(sizes) - 1) * (len(totals) - 1)
    if table.shape == (2, 2):
        test = "Fisher's exact"
        p_value = import_slow("scipy.stats").fisher_exact(table).pvalue
    elif expected.min() >= 5:
        test = "chi-square"
        p_value = chdtrc(freedom, parts.sum())
    else:
        test = "chi-square, by shuffling"
        p_value = _by_shuffling(table, expected, seed)

    # Cramér's V less what chance gives (Bergsma 2013), then the same for each group on its own.
    fewest = min(side - (side - 1) ** 2 / (n - 1) for side in table.shape)
    strength = min(1.0, max(0, parts.sum() / n - freedom / (n - 1)) / max(fewest - 1, 1e-9)) ** 0.5
    unexplained = (1 - parts / (n - sizes)) * (n - 1) / max(n - len(totals), 1)
    one_apart = (1 - unexplained >= 0.5)[sizes >= 3].any()
    return Outcome(test, p_value, strength, one_apart or strength >= STRONG)


def _by_shuffling(table: Ints, expected: Floats, seed: int) -> float:
    """Draw tables with the same totals, and stop early once many were as uneven as this one."""
    draws = import_slow("scipy.stats").random_table(table.sum(axis=1), table.sum(axis=0))
    observed = np.sum(table**2 / expected)
    rng = stream(seed, "shuffle")
    batch = int(np.clip(2_000_000 // table.size, 10, 1000))
    drawn = hits = 0
    while drawn < min(_SHUFFLES, 100 * batch) and hits < 200:
        tables = draws.rvs(batch, method="patefield", random_state=rng)
        hits += int(np.sum(np.sum(tables**2 / expected, axis=(1, 2)) >= observed * (1 - 1e-12)))
        drawn += batch
    return (hits + 1) / (drawn + 1)


def without_incidental(associations: pd.DataFrame) -> pd.DataFrame:
    """Less the technical quantities that differ between the groups but do not account for them."""
    if "incidental" not in associations:
        return associations
    return associations[~associations["incidental"]]


def related(associations: pd.DataFrame) -> list[str]:
    """Those that go with the groups. Among very many samples, a trifle is significant too."""
    return [
        row.annotation
        for row in without_incidental(associations).itertuples()
        if row.q_value <= ALPHA and (row.followed or not row.strength < _SLIGHT)
    ]


def confounders(associations: pd.DataFrame) -> list[str]:
    """The technical annotations that the groups follow."""
    return [row.annotation for row in associations.itertuples() if row.technical and row.followed]
