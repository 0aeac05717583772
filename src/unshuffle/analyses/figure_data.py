"""The small tables that figures are drawn from: images, points, affinities and matrices."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.labels import indicators
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.data.fitted import FittedModel
from unshuffle.search.layout import MOST_PROJECTED

TYPICAL_SHOWN = 14
DOUBTFUL_SHOWN = 4
_MOST_SIDE = 64


def picture_table(
    X: Floats, shape: tuple[int, ...], labels: Ints, confidence: Floats, samples: pd.Index
) -> pd.DataFrame:
    """Small copies, from 0 to 1: some at random from each group, then its least certain.

    The columns are named by the row of the image that they lie in, and its number of channels.
    """
    rng = np.random.default_rng(0)
    chosen = list[int]()
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        members = members[np.argsort(-np.nan_to_num(confidence[members]), kind="stable")]
        rest, last = np.split(
            members, [max(len(members) - DOUBTFUL_SHOWN, min(len(members), TYPICAL_SHOWN))]
        )
        chosen += [*rest[np.sort(rng.permutation(len(rest))[:TYPICAL_SHOWN])], *last]
    step = -(-max(shape[:2]) // _MOST_SIDE)
    images = X[chosen].reshape(len(chosen), *shape[:2], -1)[:, ::step, ::step]
    images = images[..., :3] if images.shape[3] >= 3 else images[..., :1]
    low, high = np.nanquantile(images, [0.001, 0.999])
    images = ((images - low) / (high - low or 1)).clip(0, 1).astype(np.float16)
    rows = np.arange(images[0].size) // images[0, 0].size
    columns = pd.Index(rows, name="colour" if images.shape[3] == 3 else "grey")
    return pd.DataFrame(images.reshape(len(images), -1), samples[chosen], columns)


MOST_DRAWN = 20_000
_MOST_MEASURED = 2000
_MOST_BINS = 300
_MOST_COLUMNS = 60
BICLUSTER_COLUMNS = 600


def coordinate_table(X: Floats, samples: pd.Index, features: pd.Index) -> pd.DataFrame:
    """Two features as they are; of more, the first two principal components."""
    some = np.sort(np.random.default_rng(0).permutation(len(X))[:MOST_DRAWN])
    if X.shape[1] == len(features) == 2 and features.is_unique:
        return pd.DataFrame(X[some], samples[some], features.astype(str), float)
    centred = np.nan_to_num(X[some] - np.nanmean(X[some], axis=0))
    axes = principal_scores(centred, 2) if centred.any() else centred[:, :0]
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
    shares = np.sum(axes**2, axis=0) / (np.sum(centred**2, dtype=float) or 1)
    names = [
        f"{which} principal component ({share:.1%} of variance)"
        for which, share in zip(("First", "Second"), shares, strict=True)
    ]
    return pd.DataFrame(axes, samples[some], names)


def axis_shares(groups: Groups) -> Tables:
    """The share of the searched features' variance that each axis of `coordinates` explains.

    It is missing where the samples are drawn as a map, whose axes mean nothing.
    """
    space = groups.embedding.space
    shares = np.full(2, np.nan)
    if groups.selection.k <= MOST_PROJECTED or space.values.shape[1] <= 2:
        values = space.values[:_MOST_MEASURED]  # the searched samples are in a random order
        values = values - values.mean(axis=0)
        axes = groups.tables["coordinates"].loc[groups.embedding.searched[:_MOST_MEASURED]]
        axes = (axes - axes.mean()).to_numpy(values.dtype)
        lengths = np.sum(axes**2, axis=0, dtype=float).clip(1e-300)
        explained = (axes.T @ values).astype(float) ** 2 / lengths[:, None]
        totals = np.einsum("ij,ij->j", values, values).astype(float).clip(1e-300)
        # In a table, each feature has its own unit.
        in_one_unit = space.scale != "table"
        shares = np.average(explained / totals, axis=1, weights=totals if in_one_unit else None)
    return {"axes": pd.DataFrame({"share": shares}, ["x", "y"])}


def matrix_table(fit: FittedModel, columns: Ints | None = None) -> pd.DataFrame:
    """Some of the samples at these columns; by default those that set the groups apart."""
    X = np.nan_to_num(fit.X)
    if columns is None:
        means = np.array([X[fit.labels == g].mean(axis=0) for g in range(fit.labels.max() + 1)])
        columns = leading_columns((means - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-300))
    some = slice(None, None, 1 + len(X) // MOST_DRAWN)
    return pd.DataFrame(X[some, columns], fit.samples[some], fit.features[columns])


def leading_columns(profiles: Floats) -> Ints:
    """Group by group, those that weigh most in it beside the others."""
    others = np.sort(profiles, axis=0)[-2] if len(profiles) > 1 else 0
    each = max(1, min(15, _MOST_COLUMNS // len(profiles)))
    return pd.unique(np.argsort(others - profiles, axis=1, kind="stable")[:, :each].ravel())


def ordered_affinities(graph: Any, labels: Ints) -> pd.DataFrame:
    """Mean affinities between runs of samples, indexed by group."""
    # Shuffled within a group, or near neighbours would draw a thin line in place of a block.
    order = np.lexsort((np.random.default_rng(0).permutation(len(labels)), labels))
    order = order[labels[order] >= 0]
    places = np.arange(len(order)) // -(-len(order) // _MOST_BINS)
    starts = np.append(True, (np.diff(places) > 0) | (np.diff(labels[order]) > 0))
    bins = np.full(len(labels), -1)
    bins[order] = np.cumsum(starts) - 1
    members = indicators(bins)
    sizes = members.sum(axis=0)
    groups = labels[order][starts] + 1
    means = sparse.csr_array(members.T @ graph @ members).toarray() / np.outer(sizes, sizes)
    return pd.DataFrame(means.astype(np.float32), groups, groups)
