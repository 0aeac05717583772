"""The features that set each group apart."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from unshuffle import centroid
from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.figure_data import leading_columns
from unshuffle.analyses.groups import Groups, Tables, group_names
from unshuffle.analyses.sex import sex_tables
from unshuffle.data.dataset import Dataset
from unshuffle.data.layers import layers_of_features
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.metrics import benjamini_hochberg
from unshuffle.preprocessing import Profiles
from unshuffle.search.statistics import GroupStatistics, JoinedStatistics, LayerStatistics

PER_GROUP = 200
_LOSS_LEAD = 2
_DRAWN = 48
_FALSE_DISCOVERIES = 0.01  # stricter than usual, as the groups came from the same values
_MOST_PRIOR = 50  # degrees of freedom that the other features lend to one
_LEAST_AUC = 0.6  # among very many samples, a trifle is significant too
COLUMNS = ["group", "feature", "rank", "score", "effect_size", "difference", "mean", "auc"]


def marker_tables(groups: Groups) -> Tables:
    """The markers, the groups' centres, and the values of the leading markers for drawing."""
    embedding = groups.embedding
    labels = groups.selection.labels
    statistics = groups.statistics
    markers = rank_markers(statistics, one_unit=embedding.space.scale != "table")
    if embedding.pairs is None:
        leading = markers[markers["rank"] <= np.clip(_DRAWN // groups.selection.k, 2, 15)]
        columns = leading["feature"].drop_duplicates().to_numpy()
        if markers.empty and groups.selection.k > 1:  # the figure then shows how little they differ
            columns = leading_columns(statistics.profiles.centres - _overall(statistics))
        drawn = groups.by_id(
            statistics.searched(columns), statistics.places, groups.features[columns]
        )
    else:  # there are no features, so each sample is drawn against some of each group
        some = np.argsort(labels, kind="stable")[:: -(-len(labels) // _DRAWN)]
        others = embedding.searched[some].rename("feature")
        drawn = groups.by_id(embedding.pairs[:, some], np.arange(len(labels)), others)
    return {
        "markers": named_markers(markers, groups.matrix, embedding.columns),
        "marker_values": drawn,
        "centres": centre_table(statistics.profiles, groups.features),
        **sex_tables(statistics, groups.matrix, embedding.columns),
    }


def centre_table(profiles: Profiles, features: pd.Index) -> pd.DataFrame:
    names = group_names(len(profiles.centres))
    return pd.DataFrame(profiles.centres.T, features, names).assign(spread=profiles.spread)


def selected_markers(selector: str, values: Floats, labels: Ints) -> pd.DataFrame:
    """Only the features that a classifier uses: "pam" or "clanc"."""
    classifier = centroid.ShrunkenCentroids() if selector == "pam" else centroid.ClaNC()
    scores = classifier.fit(values, labels).scores_
    groups, features = np.nonzero(scores)
    table = pd.DataFrame(
        {"group": groups + 1, "feature": features, "score": scores[groups, features]}
    )
    table = table.iloc[np.lexsort((-table["score"].abs(), groups))].reset_index(drop=True)
    table.insert(2, "rank", table.groupby("group").cumcount() + 1)
    return table


def named_markers(markers: pd.DataFrame, matrix: Dataset, columns: Ints) -> pd.DataFrame:
    """With ids in place of column numbers. `columns` are the prepared ones of the `matrix`."""
    places = columns[markers["feature"].to_numpy()]
    if matrix.descriptions is not None:
        markers = markers.assign(
            description=pd.Series(matrix.descriptions, dtype=str).fillna("")[places].array
        )
    if matrix.layers:
        named = layers_of_features(matrix).iloc[places]
        return markers.assign(feature=named["feature"].array, layer=named["layer"].array)
    return markers.assign(feature=matrix.features[places])


def rank_markers(statistics: GroupStatistics, *, one_unit: bool) -> pd.DataFrame:
    """Rank, for each group, the features that are clearly higher in it than in the rest.

    `feature` is a column number. A group that stands out far more by what it lacks is ranked by
    size, whatever the sign. The score is that of nearest shrunken centroids (Tibshirani et al.
    2002). It adds the median spread to each feature's own, which only makes sense where all are in
    `one_unit`.
    """
    if isinstance(statistics, JoinedStatistics):
        return markers_in_turns(statistics.parts.values())
    tables = []
    for contrast in _contrasts(statistics, one_unit):
        scores = contrast.scores
        # Of two groups, one's low markers are the other's high ones.
        marked_by_loss = len(statistics.sizes) > 2 and -scores.min() > _LOSS_LEAD * scores.max()
        merit = np.abs(scores) if marked_by_loss else scores
        tables.append(_differing(statistics, contrast, merit, PER_GROUP))
    return _joined(tables)


def markers_in_turns(layers: Iterable[LayerStatistics]) -> pd.DataFrame:
    """The best of each layer, then the second best, and so on. Their scores do not compare."""
    tables = []
    for own, groups, first, one_unit in layers:
        table = rank_markers(own, one_unit=one_unit)
        tables.append(
            table.assign(group=groups[table["group"] - 1] + 1, feature=table["feature"] + first)
        )
    table = _joined(tables)
    table = table.iloc[np.lexsort((-table["effect_size"].abs(), table["rank"], table["group"]))]
    return table.assign(rank=table.groupby("group").cumcount() + 1).reset_index(drop=True)


def higher_features(statistics: GroupStatistics) -> pd.DataFrame:
    """Like `rank_markers`, with all features that are higher in a group, and no others."""
    contrasts = _contrasts(statistics, one_unit=False)
    return _joined([_differing(statistics, each, each.scores, None) for each in contrasts])


class _Contrast(NamedTuple):
    """One group against the rest, by feature."""

    group: int
    differences: Floats
    spread: Floats
    scores: Floats
    p_values: Floats


def _overall(statistics: GroupStatistics) -> Floats:
    return statistics.sizes @ statistics.profiles.centres / statistics.sizes.sum()


def _contrasts(statistics: GroupStatistics, one_unit: bool) -> Iterator[_Contrast]:
    centres, spread = statistics.profiles
    sizes = statistics.sizes
    if not 1 < len(sizes) < sizes.sum() or not len(spread):
        return
    n = sizes.sum()
    overall = _overall(statistics)
    # A feature that is constant within every group would have an infinite effect.
    spread = np.maximum(spread, 0.01 * np.ptp(centres, axis=0) + 1e-300)
    damped = spread + (np.median(spread) if one_unit else 0)
    moderated, freedom = _moderated(spread, n - len(sizes))
    for group, size in enumerate(sizes):
        offsets = centres[group] - overall
        shifts = offsets / np.sqrt(1 / size - 1 / n)
        p_values = 2 * special.stdtr(freedom, -np.abs(shifts) / moderated)
        yield _Contrast(group, offsets * n / (n - size), spread, shifts / damped, p_values)


def _moderated(spread: Floats, freedom: int) -> tuple[Floats, float]:
    """Deviations shrunk towards their common level, and their degrees of freedom (Smyth 2004).

    The more alike they are, the more they are shrunk. Two or three replicates need that.
    """
    if len(spread) <= MAX_TABLE_FEATURES:
        return spread, freedom
    logs = 2 * np.log(spread)
    deviation = np.median(np.abs(logs - np.median(logs))) / special.ndtri(0.75)
    excess = deviation**2 - _trigamma(freedom / 2)
    excess = np.clip(excess, _trigamma(_MOST_PRIOR / 2), 1e6)
    prior = 2 * optimize.brentq(lambda half: _trigamma(half) - excess, 1e-4, _MOST_PRIOR)
    common = np.exp(np.median(logs)) / special.fdtri(freedom, prior, 0.5)
    variances = (prior * common + freedom * spread**2) / (prior + freedom)
    return np.sqrt(variances.clip(1e-300)), prior + freedom


def _trigamma(value: float) -> float:
    return float(special.polygamma(1, value))


def _differing(
    statistics: GroupStatistics, contrast: _Contrast, merit: Floats, most: int | None
) -> pd.DataFrame:
    """Of the features with merit, those that differ both in their mean and in their ranks."""
    group = contrast.group
    significant = benjamini_hochberg(contrast.p_values) <= _FALSE_DISCOVERIES
    best = np.argsort(-merit, kind="stable")
    best = best[(significant & (merit > 0))[best]][:most]
    pooled, auc = statistics.against_rest(group, best)
    difference = contrast.differences[best]
    columns = {
        "group": group + 1,
        "feature": best,
        "score": contrast.scores[best],
        "effect_size": difference / np.maximum(pooled, contrast.spread[best]),
        "difference": difference,
        "mean": statistics.profiles.centres[group, best],
        "auc": auc,
    }
    in_direction = np.where(difference > 0, auc, 1 - auc)
    table = pd.DataFrame(columns)[in_direction >= _least_auc(statistics.sizes, group)]
    return table.assign(rank=np.arange(1, len(table) + 1))[COLUMNS]


def _least_auc(sizes: Ints, group: int) -> float:
    """In a small group one wild value moves the mean, so the AUC must beat chance too."""
    n = sizes.sum()
    error = np.sqrt((n + 1) / (12 * sizes[group] * (n - sizes[group])))
    return float(np.clip(0.5 + special.ndtri(0.95) * error, _LEAST_AUC, 1))


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if tables:
        return pd.concat(tables, ignore_index=True)
    return pd.DataFrame(
        {name: np.empty(0, int if name in COLUMNS[:3] else float) for name in COLUMNS}
    )
