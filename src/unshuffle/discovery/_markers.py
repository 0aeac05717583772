"""The features that set each group apart."""

from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints

PER_GROUP = 200
_LOSS_LEAD = 2
COLUMNS = ["group", "feature", "rank", "score", "effect_size", "difference", "mean", "auc"]


class Profiles(NamedTuple):
    centres: Floats  # (groups, features)
    spread: Floats  # (features,) the pooled standard deviation within groups


def group_profiles(values: Floats, labels: Ints) -> Profiles:
    groups = range(labels.max() + 1)
    centres = np.array([values[labels == g].mean(axis=0, dtype=np.float64) for g in groups])
    squares = sum(np.sum((values[labels == g] - centres[g]) ** 2, axis=0) for g in groups)
    return Profiles(centres, np.sqrt(squares / max(len(labels) - len(groups), 1)))


class Comparison(Protocol):
    def __call__(self, group: int, features: Ints, /) -> tuple[Floats, Floats]:
        """The pooled standard deviation of a group and the rest, and the AUC between them."""


def named_markers(
    markers: pd.DataFrame, features: pd.Index, descriptions: list[str] | None, columns: Ints
) -> pd.DataFrame:
    """With ids in place of column numbers. `columns` are the prepared ones among `features`."""
    places = columns[markers["feature"].to_numpy()]
    if descriptions is not None:
        markers = markers.assign(
            description=pd.Series(descriptions, dtype=str).fillna("")[places].array
        )
    return markers.assign(feature=features[places])


def rank_markers(values: Floats, labels: Ints, profiles: Profiles, one_unit: bool) -> pd.DataFrame:
    """As `marker_table`, of values that are all at hand."""
    n, sizes = len(labels), np.bincount(labels)

    def compare(group: int, best: Ints) -> tuple[Floats, Floats]:
        sides = (values[np.ix_(side, best)] for side in (labels == group, labels != group))
        pooled = np.sqrt(sum(len(side) * side.var(axis=0, dtype=float) for side in sides) / (n - 2))
        ranks, size = pd.DataFrame(values[:, best]).rank().to_numpy(), sizes[group]
        return pooled, (ranks[labels == group].mean(axis=0) - (size + 1) / 2) / (n - size)

    return marker_table(sizes, profiles, one_unit, compare)


def marker_table(
    sizes: Ints, profiles: Profiles, one_unit: bool, compare: Comparison
) -> pd.DataFrame:
    """Rank, for each group, the features that are higher in it; `feature` is a column number.

    A group that stands out far more by what it lacks is ranked by size, whatever the sign.
    The score is that of nearest shrunken centroids (Tibshirani et al. 2002). It adds the median
    spread to each feature's own, which only makes sense where all are in `one_unit`.
    """
    centres, spread = profiles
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
        pooled, auc = compare(group, best)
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
