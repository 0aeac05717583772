"""Each group against the rest in every feature, from the groups' centres and the spread."""

import numpy as np
import pandas as pd

from unshuffle.search.statistics import GroupStatistics


def feature_statistics(
    centres: pd.DataFrame, labels: pd.Series, markers: pd.DataFrame, values: GroupStatistics | None
) -> pd.DataFrame:
    """`centres` and `markers` are the tables of a result. The AUC takes the `values` themselves."""
    numbers, sizes = np.unique(labels.dropna().to_numpy(int), return_counts=True)
    means = centres.to_numpy(float).T[numbers - 1]
    spread = centres["spread"].to_numpy(float)
    n = sizes.sum()
    # As for markers: a feature that is constant within every group would have an infinite effect.
    least = np.maximum(spread, 0.01 * np.ptp(means, axis=0) + 1e-300)
    tables = []
    for group, size in enumerate(sizes):
        others = np.where(np.arange(len(sizes)) == group, 0, sizes)
        rest = others @ means / others.sum()
        squares = (n - len(sizes)) * spread**2 + others @ (means - rest) ** 2
        effect = (means[group] - rest) / np.maximum(np.sqrt(squares / (n - 2)), least)
        ranks = markers[markers["group"] == numbers[group]].groupby("feature")["rank"].min()
        columns = {
            "group": numbers[group],
            "feature": centres.index,
            "mean": means[group],
            "difference": means[group] - rest,
            "effect_size": effect,
            "t": effect / np.sqrt(1 / size + 1 / (n - size)),
            "marker_rank": ranks.reindex(centres.index).astype("Int64").array,
        }
        if values is not None:
            columns["auc"] = values.against_rest(group, np.arange(len(centres)))[1]
        tables.append(pd.DataFrame(columns).sort_values("t", ascending=False, kind="stable"))
    return pd.concat(tables, ignore_index=True)
