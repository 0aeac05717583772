"""How the labels of the searched samples reach all the others."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first
from unshuffle._core.seeds import stream
from unshuffle.preprocessing import Block, Rows
from unshuffle.search.axes import Axes, fit_axes
from unshuffle.search.embedding import Embedding
from unshuffle.search.layers import JoinedEmbedding
from unshuffle.search.micro_clusters import MicroClusters, cover, micro_clusters_of
from unshuffle.search.placing import place_incomplete


class Atlas(NamedTuple):
    """The groups as mixtures of micro-clusters, on axes on which those have unit variance."""

    axes: Axes
    clusters: MicroClusters
    points: Floats  # of the searched samples
    assignments: Ints  # their micro-clusters
    effects: Floats  # of the batches


class Spread(NamedTuple):
    """Each sample takes whatever is known of its stand-in: itself, its original, or a likeness."""

    samples: pd.Index
    stand_ins: Ints  # places among the searched samples; -1 for a sample without a group
    certainty: Floats  # that the stand-in is of the sample's group
    coordinates: Floats  # in two dimensions

    def extend(self, values: np.ndarray, dtype: object) -> pd.Series:
        """Give each sample the value of its stand-in; those without one get a missing value."""
        return pd.Series(values[self.stand_ins], self.samples, dtype).where(self.stand_ins >= 0)

    def names(self, names: np.ndarray) -> pd.Series:
        """Like `extend` for text, with an empty one in place of a missing value."""
        return self.extend(names.astype(object), object).fillna("").astype(str)

    def largest_first(self, labels: Ints) -> Ints:
        """Renumber by size among all samples."""
        everyone = np.append(labels[self.stand_ins[self.stand_ins >= 0]], np.unique(labels))
        number = np.empty(labels.max() + 1, int)
        number[everyone] = largest_first(everyone)
        return number[labels]

    def partition(self, labels: Ints) -> pd.Series:
        """The groups of all samples, from 1 and the largest first."""
        return self.extend(self.largest_first(labels) + 1, "Int64")

    def label_table(self, labels: Ints, confidence: Floats) -> pd.DataFrame:
        sure = np.where(self.stand_ins >= 0, confidence[self.stand_ins] * self.certainty, 0)
        return pd.DataFrame({"group": self.extend(labels + 1, "Int64"), "confidence": sure})


def fit_atlas(embedding: Embedding, labels: Ints) -> Atlas:
    axes, points, effects = fit_axes(embedding, labels)
    assignments, metric = cover(points, stream(0, "cover"), embedding.space.settings.n_jobs)
    points = points @ metric
    clusters, assignments = micro_clusters_of(points, assignments, labels)
    axes = axes._replace(loadings=axes.loadings @ metric)
    return Atlas(axes, clusters, points, assignments, effects @ metric)


def spread_labels(
    embedding: Embedding, labels: Ints, drawn: Floats, above: pd.Series | None = None
) -> Spread:
    """A sample that was not searched goes to its likeliest group, within its group `above`.

    Its coordinates follow by regression from those at which the searched members are `drawn`.
    """
    if isinstance(embedding, JoinedEmbedding):
        return Spread(embedding.samples, *place_incomplete(embedding, labels, drawn, above))
    stand_ins = embedding.originals.copy()
    certainty = np.ones(len(stand_ins))
    coordinates = drawn[stand_ins]
    rows = embedding.unsearched_rows
    if not isinstance(embedding.prepared, Rows) or not len(rows):
        return Spread(embedding.samples, stand_ins, certainty, coordinates)

    atlas = fit_atlas(embedding, labels)
    clusters = atlas.clusters
    offsets = np.linalg.norm(atlas.points - clusters.centres[atlas.assignments], axis=1)
    medoids = pd.Series(offsets).groupby(atlas.assignments).idxmin().to_numpy()
    parents = np.zeros(len(stand_ins)) if above is None else above.fillna(0).to_numpy(int)
    cluster_parents = parents[embedding.usable[embedding.searched_rows[medoids]]]
    places = embedding.usable[rows]
    terms = _with_constant(atlas.points)
    maps = np.array(
        [
            np.linalg.lstsq(terms[labels == g], drawn[labels == g])[0]
            for g in range(labels.max() + 1)
        ]
    )

    def place(block: Block, part: slice) -> tuple[Ints, Floats, Floats]:
        points = atlas.axes.points(block) - embedding.design[rows[part]] @ atlas.effects
        weights = clusters.weights(points.astype(np.float32))
        weights *= cluster_parents == parents[places[part], None]
        shares = weights @ clusters.members
        groups = shares.argmax(axis=1)
        weights *= clusters.groups == groups[:, None]
        positions = np.einsum("ij,ijk->ik", _with_constant(points), maps[groups])
        return medoids[weights.argmax(axis=1)], shares.max(axis=1).clip(max=1), positions

    chosen, shares, positions = zip(*embedding.prepared.some(rows).map(place), strict=True)
    stand_ins[places] = np.concatenate(chosen)
    coordinates[places] = np.vstack(positions)
    certainty[places] = np.concatenate(shares) if labels.any() else 1
    return Spread(embedding.samples, stand_ins, certainty, coordinates)


def _with_constant(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])
