"""Placing the samples that lack a searched layer, by the layers that they have."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle._runtime.parallel import runs_of
from unshuffle.search import thresholds
from unshuffle.search.layers import JoinedEmbedding

_RIDGE = 0.05  # of each component's variance
_DRAWN_AMONG = 3  # nearest members


class Placed(NamedTuple):
    """By sample, as in a Spread."""

    stand_ins: Ints
    certainty: Floats
    coordinates: Floats


def place_incomplete(
    embedding: JoinedEmbedding, labels: Ints, drawn: Floats, above: pd.Series | None
) -> Placed:
    """Each goes to its likeliest group within its group `above`, and follows the nearest member.

    Each layer has a linear discriminant on its leading components, and their evidence is summed.
    """
    stand_ins = embedding.originals.copy()
    placed = Placed(stand_ins, np.ones(len(stand_ins)), drawn[stand_ins])
    searched = embedding.usable[embedding.searched_rows]
    layers = [layer for layer in embedding.layers if layer.is_used]
    waiting = np.flatnonzero((stand_ins < 0) & np.any([each.rows >= 0 for each in layers], axis=0))
    if not len(waiting):
        return placed

    k = labels.max() + 1
    evidence = np.tile(np.log(np.bincount(labels)), (len(waiting), 1))
    points = []
    for layer in layers:
        view = layer.embedding.space.whole.wide
        scores = view.scores[:, : np.clip(view.signal, 2, max(thresholds.TESTED_COMPONENTS, k))]
        scores = np.where(layer.rows[:, None] >= 0, scores[layer.rows], np.nan)
        whitened, centres = _discriminant(scores, searched, labels)
        evidence -= np.nan_to_num(cdist(whitened[waiting], centres, "sqeuclidean")) / 2
        points.append(whitened)
    if above is not None:
        parents = above.fillna(0).to_numpy(int)
        of_groups = parents[searched[np.unique(labels, return_index=True)[1]]]
        evidence[of_groups != parents[waiting, None]] = -np.inf
    groups = evidence.argmax(axis=1)
    placed.certainty[waiting] = softmax(evidence, axis=1).max(axis=1)

    together = np.hstack(points)
    for group in np.unique(groups):
        members = np.flatnonzero(labels == group)
        joining = waiting[groups == group]
        nearest = members[_nearest(together[joining], together[searched[members]])]
        placed.stand_ins[joining] = nearest[:, 0]
        placed.coordinates[joining] = drawn[nearest].mean(axis=1)
    return placed


def _discriminant(scores: Floats, searched: Ints, labels: Ints) -> tuple[Floats, Floats]:
    """The scores and the groups' centres, on axes with unit variance within groups.

    A group none of whose members has this layer lies at the origin, which is the layer's mean.
    """
    has_layer = ~np.isnan(scores[searched, 0])
    known = scores[searched[has_layer]]
    members = indicators(labels[has_layer], labels.max() + 1)
    sizes = members.sum(axis=0)
    centres = members.T @ known / np.maximum(sizes, 1)[:, None]
    within = known - centres[labels[has_layer]]
    freedom = len(known) - np.count_nonzero(sizes)
    # The whole spread counts as one more sample, for the sake of layers that few members have.
    spread = np.diag(np.nanvar(scores, axis=0))
    covariance = (within.T @ within + spread) / (freedom + 1) + _RIDGE * spread
    axes = np.linalg.cholesky(np.linalg.inv(covariance))
    return scores @ axes, centres @ axes


def _nearest(points: Floats, members: Floats) -> Ints:
    """Over the columns that each point has. Where a member lacks one, it has the members' mean."""
    table = pd.DataFrame(members)
    filled = table.fillna(table.mean()).fillna(0).to_numpy()
    found = []
    for rows in runs_of(len(points), 1000):
        seen = ~np.isnan(points[rows])
        squares = seen @ (filled**2).T - 2 * np.nan_to_num(points[rows]) @ filled.T
        found.append(np.argsort(squares, axis=1, kind="stable")[:, :_DRAWN_AMONG])
    return np.vstack(found)
