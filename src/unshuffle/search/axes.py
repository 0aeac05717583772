"""A linear map from the prepared values of any sample to a few axes that show the groups."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Block
from unshuffle.search import thresholds
from unshuffle.search.embedding import Embedding
from unshuffle.search.gaps import centres_of

_CLIP = 10  # standard deviations; stored models rely on it
_SHRINKAGE = 3  # standard errors


class Axes(NamedTuple):
    features: Ints  # columns of the prepared values
    factors: Floats  # which give them unit variance
    origin: Floats
    loadings: Floats  # (features, axes)

    def points(self, block: Block) -> Floats:
        values = block.columns(self.features, self.factors)
        values -= self.origin
        return _clipped(values) @ self.loadings


def _clipped(values: Floats) -> Floats:
    if values.shape[1] < MANY_FEATURES:  # a clipped tail would pile up, as a group does
        return values
    return values.clip(-_CLIP, _CLIP, out=values)


def fit_axes(embedding: Embedding, labels: Ints) -> tuple[Axes, Floats, Floats]:
    """The axes, the searched samples on them, and the effects of the batches on them.

    They span the leading components and the ways to the groups' shrunken centroids. A rare group
    may have no component, and its plain centroid would be mostly the noise of its own members.
    """
    space = embedding.space
    view = space.whole.wide
    columns = np.flatnonzero(np.ptp(space.values, axis=0) > 0)
    values = space.values.take(columns, axis=1)
    means = values.mean(axis=0, dtype=np.float64)
    values -= means.astype(values.dtype)
    spreads = np.sqrt(np.einsum("ij,ij->j", values, values, dtype=np.float64) / len(values))
    values /= spreads.astype(values.dtype)
    values = _clipped(values.astype(np.float32, copy=False))

    if len(columns) < MANY_FEATURES:
        loadings = np.eye(len(columns))
    else:
        count = np.clip(view.signal, 2, thresholds.CLUSTERED_COMPONENTS)
        components = values.T @ view.scores[:, :count].astype(np.float32)
        centres = centres_of(values, labels)
        errors = _SHRINKAGE / np.sqrt(np.bincount(labels))[:, None]
        shrunken = np.sign(centres) * np.maximum(np.abs(centres) - errors, 0)
        components *= (view.weights[columns] > 0)[:, None]
        loadings = np.linalg.qr(np.column_stack([components, shrunken[shrunken.any(axis=1)].T])).Q
    loadings = np.ascontiguousarray(loadings, np.float32)

    features = embedding.searched_columns[columns]
    origin = (means - embedding.preparation.means[features]) / spreads
    axes = Axes(features, 1 / spreads, origin.astype(np.float32), loadings)
    points = values @ loadings
    if embedding.offsets is not None:  # the samples that are placed on these axes keep theirs
        points += embedding.offsets[:, columns] @ (loadings / spreads[:, None]).astype(np.float32)
    return axes, points, embedding.effects[:, columns] / spreads @ loadings
