"""The features that set each group apart."""

import numpy as np
import pandas as pd

from unshuffle import centroid
from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.groups import Groups, Tables, group_names
from unshuffle.data.dataset import Dataset
from unshuffle.preprocessing import Profiles
from unshuffle.search.embedding import GroupStatistics

PER_GROUP = 200
_LOSS_LEAD = 2
_DRAWN = 48
COLUMNS = ["group", "feature", "rank", "score", "effect_size", "difference", "mean", "auc"]


def marker_tables(groups: Groups) -> Tables:
    """The markers, the groups' centres, and the values of the leading markers for drawing."""
    embedding = groups.embedding
    labels = groups.selection.labels
    statistics = embedding.statistics(labels)
    markers = rank_markers(statistics, one_unit=embedding.tests.scale != "table")
    if embedding.pairs is None:
        leading = markers[markers["rank"] <= np.clip(_DRAWN // groups.selection.k, 2, 15)]
        columns = leading["feature"].drop_duplicates().to_numpy()
        drawn = pd.DataFrame(
            statistics.searched(columns), embedding.searched, groups.features[columns]
        )
    else:  # there are no features, so each sample is drawn against some of each group
        some = np.argsort(labels, kind="stable")[:: -(-len(labels) // _DRAWN)]
        others = embedding.searched[some].rename("feature")
        drawn = pd.DataFrame(embedding.pairs[:, some], embedding.searched, others)
    return {
        "markers": named_markers(markers, groups.matrix, embedding.columns),
        "marker_values": drawn,
        "centres": centre_table(statistics.profiles, groups.features),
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
    return markers.assign(feature=matrix.features[places])


def rank_markers(statistics: GroupStatistics, *, one_unit: bool) -> pd.DataFrame:
    """Rank, for each group, the features that are higher in it; `feature` is a column number.

    A group that stands out far more by what it lacks is ranked by size, whatever the sign.
    The score is that of nearest shrunken centroids (Tibshirani et al. 2002). It adds the median
    spread to each feature's own, which only makes sense where all are in `one_unit`.
    """
    centres, spread = statistics.profiles
    sizes = statistics.sizes
    n = sizes.sum()
    overall = sizes @ centres / n
    # A feature that is constant within every group would have an infinite effect.
    spread = np.maximum(spread, 0.01 * np.ptp(centres, axis=0) + 1e-300)
    damped = spread + (np.median(spread) if one_unit and len(spread) else 0)
    tables = []
    for group, size in enumerate(sizes if len(sizes) > 1 and len(spread) else []):
        scores = (centres[group] - overall) / (np.sqrt(1 / size - 1 / n) * damped)
        # Of two groups, one's low markers are the other's high ones.
        marked_by_loss = len(sizes) > 2 and -scores.min() > _LOSS_LEAD * scores.max()
        merit = np.abs(scores) if marked_by_loss else scores
        best = np.argsort(-merit, kind="stable")[: min(PER_GROUP, np.sum(merit > 0))]
        difference = (centres[group, best] - overall[best]) * n / (n - size)
        pooled, auc = statistics.against_rest(group, best)
        columns = [
            np.full(len(best), group + 1),
            best,
            np.arange(1, len(best) + 1),
            scores[best],
            difference / np.maximum(pooled, spread[best]),
            difference,
            centres[group, best],
            auc,
        ]
        tables.append(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))))
    if not tables:
        return pd.DataFrame(
            {name: np.empty(0, int if name in COLUMNS[:3] else float) for name in COLUMNS}
        )
    return pd.concat(tables, ignore_index=True)
