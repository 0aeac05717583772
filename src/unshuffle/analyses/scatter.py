"""The scatter of a table, by group and by feature (Mirkin 2005)."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from unshuffle import metrics
from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.labels import indicators
from unshuffle.data.scales import LAYERS
from unshuffle.preprocessing import Preparation

_KEPT = 10  # features per group
_NARROW = 0.05  # of the mean. Values that spread less, such as years, get no percentage
SLIGHT = 0.2  # standard deviations from the mean, under which a feature describes no group


class Explanation(NamedTuple):
    """The tables of these names in a result."""

    descriptions: pd.DataFrame
    contributions: pd.DataFrame = pd.DataFrame()
    scatter: pd.DataFrame = pd.DataFrame()


class Units(NamedTuple):
    """The user's own values, for the columns of a standardised table."""

    values: Floats
    names: pd.Index
    logged: bool = False  # so a ratio of two values would mean nothing
    sources: pd.Index | None = None  # the feature of each column, if some have several
    opposites: pd.Series | None = None  # by column of a category: the other one of two, or else ""

    @classmethod
    def of_prepared(
        cls, X: Floats, names: pd.Index, columns: Ints, preparation: Preparation
    ) -> Self:
        values = X[:, columns]
        values[preparation.missing(values)] = np.nan
        if preparation.scale == "counts" and not preparation.normalisation:
            depths = np.nansum(X, axis=1, keepdims=True)
            values *= depths.mean() / depths
        was_logged = preparation.normalisation and preparation.normalisation.log != "none"
        return cls(values, names[columns], preparation.scale == "log" or bool(was_logged))


Wording = Callable[[int, int], tuple[float, float, str]]  # group, column → mean, overall, phrase


def explain_features(Y: Floats, labels: Ints, k: int, units: Units | None) -> Explanation:
    """Without `units`, as for pixels, no feature is named."""
    parts = _parts(_centred(Y), labels, k)
    if units is None:
        return Explanation(described(parts.explained.sum(axis=1) / parts.total, [""] * k))

    opposites = (
        pd.Series(index=np.arange(0), dtype=str) if units.opposites is None else units.opposites
    )

    def wording(group: int, column: int) -> tuple[float, float, str]:
        values = pd.Series(units.values[:, column])
        mean = values[labels == group].mean()
        if opposites.get(column) and mean < values.mean():
            return mean, values.mean(), _phrase(opposites[column], 1 - mean, 1 - values, False)
        return mean, values.mean(), _phrase(units.names[column], mean, values, units.logged)

    spreads = np.maximum(parts.by_feature, 1e-300)
    telling = parts.centres**2 > SLIGHT**2 * spreads / len(Y)
    # Neither filled cells nor rounding error may describe a group.
    telling &= indicators(labels, k).T @ ~np.isnan(units.values) > 0
    telling &= np.fmax.reduce(units.values) > np.fmin.reduce(units.values)
    # A group is described by the categories that it has, and not by those that it lacks.
    one_of_many = opposites.index[opposites == ""]
    telling[:, one_of_many] &= parts.centres[:, one_of_many] > 0
    scores = parts.explained / spreads
    return as_tables(parts, scores, telling, units.names, wording, told=3, sources=units.sources)


def _centred(Y: Floats) -> Floats:
    """Missing cells and constant columns become exactly 0."""
    known = ~np.isnan(Y)
    means = Y.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    varies = np.fmax.reduce(Y) > np.fmin.reduce(Y)
    return np.subtract(Y, means, out=np.zeros(Y.shape), where=known & varies)


def _phrase(name: object, mean: float, values: pd.Series, logged: bool) -> str:
    overall = values.mean()
    if ((values == 0) | (values == 1) | values.isna()).all():
        return f"{name} in {_percent(mean)} ({_percent(overall)} overall)"
    if logged or values.min() < 0 or values.std() < _NARROW * overall:
        return by_difference(name, mean - overall)
    return by_ratio(name, mean / overall)


def by_difference(name: object, difference: float) -> str:
    return f"{name} {rounded(abs(difference))} {'above' if difference > 0 else 'below'} the mean"


def by_ratio(name: object, ratio: float, norm: str = "the mean") -> str:
    if ratio >= 3:
        return f"{name} {ratio:.1f} times {norm}"
    return f"{name} {_percent(ratio - 1)} {'above' if ratio > 1 else 'below'} {norm}"


def _percent(change: float) -> str:
    """Only none is 0%, and only all is 100%."""
    size = abs(change)
    if 0.995 <= size < 1 - 1e-9:
        return f"{min(size, 0.999):.1%}"
    return f"{size:.0%}" if size >= 0.01 else f"{100 * size:.2g}%"


def rounded(value: float) -> str:
    """Three significant digits, as in 0.0123 and 12,300."""
    short = f"{value:.3g}"
    return f"{float(short):,.0f}" if 1000 <= abs(float(short)) < 1e12 else short


def explain_counts(
    counts: Floats, profiles: Floats, masses: Floats, labels: Ints, k: int, names: pd.Index
) -> Explanation:
    """The scatter is the table's inertia, and a group is worded by its Quetelet indices."""
    parts = _parts(profiles, labels, k, masses)
    merged = indicators(labels, k).T @ counts
    shares = merged / np.maximum(merged.sum(axis=1, keepdims=True), 1e-300)
    overall = counts.sum(axis=0) / counts.sum()

    def wording(group: int, column: int) -> tuple[float, float, str]:
        index = shares[group, column] / overall[column] - 1
        how = f"{_percent(index)} {'more' if index > 0 else 'less'} frequent than overall"
        how = f"{index + 1:.1f} times as frequent as overall" if index >= 2 else how
        return shares[group, column], overall[column], f"{names[column]} {how}"

    telling = (parts.explained > 0) & ~np.isclose(shares, overall, rtol=1e-9, atol=0)
    return as_tables(parts, parts.explained, telling, names, wording, told=3)


def explain_words(weights: Sparse, labels: Ints, k: int, words: pd.Index) -> Explanation:
    """The mean of a word is the share of the texts that hold it."""
    parts = _parts(weights, labels, k)
    members = indicators(labels, k)
    holds = (weights > 0).astype(float)
    shares = (members.T @ holds).toarray() / np.maximum(members.sum(axis=0), 1)[:, None]
    overall = np.asarray(holds.mean(axis=0)).ravel()

    def wording(group: int, column: int) -> tuple[float, float, str]:
        return shares[group, column], overall[column], words[column]

    return as_tables(parts, parts.explained, parts.centres > 0, words, wording, told=6)


def described(shares: Floats, sentences: list[str]) -> pd.DataFrame:
    groups = pd.RangeIndex(1, len(shares) + 1, name="group")
    return pd.DataFrame({"share": shares, "description": pd.array(sentences, dtype=str)}, groups)


def _parts(Y: Any, labels: Ints, k: int, weights: Floats | None = None) -> Any:
    parts = metrics.explain_scatter(Y, labels, weights)
    empty = ((0, k - len(parts.explained)), (0, 0))  # groups at the end that have no member
    return parts._replace(
        total=parts.total or np.inf,
        explained=np.pad(parts.explained, empty),
        centres=np.pad(parts.centres, empty),
    )


def as_tables(
    parts: Any,
    scores: Floats,
    telling: Mask,
    names: pd.Index,
    wording: Wording,
    told: int,
    sources: pd.Index | None = None,
) -> Explanation:
    """A description has `told` phrases, one for each of the `sources`."""
    sources = names if sources is None else sources
    rows = []
    sentences = []
    for group, score in enumerate(scores):
        order = np.argsort(-score, kind="stable")
        order = order[telling[group, order]][:_KEPT]
        shares = parts.explained[group, order] / parts.total
        said = [wording(group, column) for column in order]
        for rank, (column, share, words) in enumerate(zip(order, shares, said, strict=True), 1):
            rows.append((group + 1, str(names[column]), rank, share, *words))
        phrases = [said[first][-1] for first in np.flatnonzero(~sources[order].duplicated())[:told]]
        sentences.append((", " if told > 3 else "; ").join(phrases) or "near the mean throughout")
    columns = ["group", "feature", "rank", "share", "mean", "overall", "description"]
    return Explanation(
        described(parts.explained.sum(axis=1) / parts.total, sentences),
        pd.DataFrame(rows, columns=columns) if rows else pd.DataFrame(),
        _by_feature(parts, sources),
    )


def _by_feature(parts: Any, names: pd.Index) -> pd.DataFrame:
    columns = {"total": parts.by_feature, "between": parts.explained.sum(axis=0)}
    sums = pd.DataFrame(columns, names.astype(str)).groupby(level=0, sort=False).sum()
    sums = sums[sums["total"] > 0].sort_values("between", ascending=False, kind="stable")
    table = {"share": sums["total"] / parts.total, "explained": sums["between"] / sums["total"]}
    return pd.DataFrame(table, dtype=float).rename_axis("feature")


def explain_centres(table: pd.DataFrame, sizes: Ints, preparation: Preparation) -> Explanation:
    """`table` is the `centres` of a result. In a table of several units, each has the same say."""
    means = table.drop(columns="spread").to_numpy().T
    n = sizes.sum()
    scale = preparation.scale
    overall = sizes @ means / n
    offsets = means - overall
    squares = sizes @ offsets**2 + (n - len(sizes)) * table["spread"].to_numpy() ** 2
    deviations = np.sqrt(np.maximum(squares, 1e-300) / n)
    unit = deviations if scale in ("table", LAYERS) else 1
    by_feature = squares / unit**2
    explained = sizes[:, None] * (offsets / unit) ** 2
    parts = metrics.Scatter(float(by_feature.sum()), by_feature, explained, offsets / unit)

    def wording(group: int, column: int) -> tuple[float, float, str]:
        name = table.index[column]
        mean = means[group, column]
        usual = overall[column]
        if scale == "linear" or preparation.logged[column]:
            return 2**mean, 2**usual, by_ratio(name, 2 ** (mean - usual), "the geometric mean")
        if (
            scale == "table"
            and means[:, column].min() > 0
            and _NARROW < deviations[column] / usual < 1
        ):
            return mean, usual, by_ratio(name, mean / usual)
        phrase = by_difference(name, mean - usual)
        return mean, usual, f"{phrase} (log2)" if scale == "counts" else phrase

    scores = explained / by_feature.clip(1e-300)
    telling = np.abs(offsets) > SLIGHT * deviations
    return as_tables(parts, scores, telling, table.index, wording, told=3)
