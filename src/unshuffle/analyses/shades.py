"""Many features' values in a few shades each, so that a report can colour its map by them."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.search.layers import JoinedEmbedding

MISSING = 15  # the shades below it run from a feature's lowest value to its highest
MOST_VALUES = 6_000_000  # 4 MB of a page


def shade_tables(groups: Groups) -> Tables:
    """The markers and the most variable features, in the samples of `marker_values`."""
    embedding = groups.embedding
    if embedding.pairs is not None or _may_hold_genotypes(groups):
        return {}
    statistics = groups.statistics
    columns = np.sort(_by_interest(groups)[: MOST_VALUES // len(statistics.places)])
    rows = embedding.searched_rows[statistics.places]
    values = statistics.searched(columns)
    if isinstance(embedding, JoinedEmbedding):
        values = np.where(embedding.are_measured(columns)[rows], values, np.nan)
    return shaded_features(values[rows.argsort()], groups.features[columns])


def shaded_features(values: Floats, features: pd.Index) -> Tables:
    """By feature: its range, and its shade in each row of `values`, with two to a byte."""
    low = np.fmin.reduce(values)
    high = np.fmax.reduce(values)
    steps = values - low
    steps *= (MISSING - 1) / np.where(high > low, high - low, 1)
    steps += 0.5
    shades = np.full((len(values) + len(values) % 2, len(features)), MISSING, np.uint8)
    shades[: len(values)] = np.fmin(steps, MISSING)
    return {
        "shades": pd.DataFrame((shades[::2] + 16 * shades[1::2]).T, features),
        "shade_ranges": pd.DataFrame({"low": low, "high": high}, features),
    }


def _may_hold_genotypes(groups: Groups) -> bool:
    """Many genotypes identify a person, and a report is made to be passed on."""
    embedding = groups.embedding
    if isinstance(embedding, JoinedEmbedding):
        return any(layer.embedding.preparation.scale == "binary" for layer in embedding.layers)
    return embedding.preparation.scale == "binary"


def _by_interest(groups: Groups) -> Ints:
    profiles = groups.statistics.profiles
    variances = profiles.spread**2 + profiles.centres.var(axis=0)
    ranks = groups.tables["markers"].groupby("feature")["rank"].min().reindex(groups.features)
    return np.lexsort((-variances, ranks.to_numpy(float, na_value=np.inf)))
