"""The groups' profiles and what ranks their markers, from all samples and all features."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.labels import indicators
from unshuffle.preprocessing import Profiles, Rows, group_profiles
from unshuffle.search.embedding import Embedding
from unshuffle.search.layers import JoinedEmbedding
from unshuffle.search.selection import Selection


class GroupStatistics:
    """What ranking the markers of groups takes, from values that are all in memory."""

    def __init__(self, values: Floats, labels: Ints) -> None:
        self._values = values
        self._labels = labels
        self.sizes = np.bincount(labels)
        self.places: Ints = np.arange(len(labels))  # of the searched samples that are at hand
        self.profiles: Profiles = group_profiles(values, labels)

    def searched(self, features: Ints) -> Floats:
        """The values of the samples at `places`."""
        return self._values[:, features]

    def against_rest(self, group: int, features: Ints) -> tuple[Floats, Floats]:
        """The pooled standard deviation of a group and the rest, and the AUC between them."""
        values = self._values[:, features]
        inside = self._labels == group
        n = len(values)
        sides = values[inside], values[~inside]
        squares = sum(len(side) * side.var(axis=0, dtype=float) for side in sides)
        return np.sqrt(squares / (n - 2)), auc_against_rest(values, inside, np.ones(n))


def auc_against_rest(values: Floats, inside: Mask, weights: Floats) -> Floats:
    """By column, the chance that a sample `inside` is higher than one outside. Ties count half."""
    own_weights = weights[inside]
    rest_weights = weights[~inside]
    wins = np.empty(values.shape[1])
    sides = (np.ascontiguousarray(values[side].T) for side in (inside, ~inside))
    for column, (own, rest) in enumerate(zip(*sides, strict=True)):
        order = rest.argsort()
        cumulative = np.append(0, rest_weights[order].cumsum())
        lower = cumulative[rest.searchsorted(own, "left", order)]
        not_higher = cumulative[rest.searchsorted(own, "right", order)]
        wins[column] = own_weights @ (lower + not_higher) / 2
    return wins / (own_weights.sum() * rest_weights.sum())


class BlockwiseStatistics(GroupStatistics):
    """From values that are read in blocks. Only the samples that are shown are kept at hand."""

    def __init__(self, embedding: Embedding, prepared: Rows, selection: Selection) -> None:
        independent = embedding.independent_rows
        labels = selection.labels[selection.spread.stand_ins[embedding.usable[independent]]]
        rows = prepared.some(independent)
        design = embedding.design[independent]
        self.sizes = np.bincount(labels)
        self.places = selection.shown
        self._labels = selection.labels[self.places]

        offsets, variances = rows.moments(labels)
        squares = self.sizes @ variances
        effects = np.empty((0, len(squares)))
        if design.shape[1]:
            # The effects are fitted within groups, so a batch rich in one takes none of its marks.
            make_up = indicators(labels).T @ design / self.sizes[:, None]
            within = design - make_up[labels]
            sums = sum(rows.map(lambda block, place: block.weighted_sums(within[place])))
            effects = np.linalg.pinv(within.T @ within, rcond=1e-9, hermitian=True) @ sums
            offsets = offsets - make_up @ effects
            squares = np.maximum(squares - np.sum(effects * sums, axis=0), 0)
        self._squares = squares
        spread = np.sqrt(squares / (len(labels) - len(self.sizes)))
        self.profiles = Profiles(offsets + prepared.preparation.means, spread)

        shown = embedding.searched_rows[self.places]
        self._values = prepared.some(shown).dense(np.arange(len(spread)))
        self._design = embedding.design[shown]
        self._effects = effects

    def searched(self, features: Ints) -> Floats:
        values = self._values.take(features, axis=1).astype(np.float64)
        if len(self._effects):
            values -= self._design @ self._effects[:, features]
        return values

    def against_rest(self, group: int, features: Ints) -> tuple[Floats, Floats]:
        """The AUC is that of the samples at hand, each of which counts as those it stands for."""
        sizes = np.where(np.arange(len(self.sizes)) == group, 0, self.sizes)
        centres = self.profiles.centres[:, features]
        between = sizes @ (centres - sizes @ centres / sizes.sum()) ** 2
        pooled = np.sqrt((self._squares[features] + between) / (self.sizes.sum() - 2))
        weights = (self.sizes / np.bincount(self._labels))[self._labels]
        return pooled, auc_against_rest(self.searched(features), self._labels == group, weights)


class LayerStatistics(NamedTuple):
    statistics: GroupStatistics
    groups: Ints  # those with a member that has this layer
    first: int  # the place of its first feature among all
    one_unit: bool


class JoinedStatistics(GroupStatistics):
    """Each layer's part is from the samples that have it. A group without any has its mean."""

    def __init__(self, embedding: JoinedEmbedding, selection: Selection) -> None:
        super().__init__(np.asarray(embedding.prepared)[embedding.searched_rows], selection.labels)
        self.parts: dict[str, LayerStatistics] = {}
        columns = slice(0, 0)
        for layer in embedding.layers:
            own = layer.embedding
            columns = slice(columns.stop, columns.stop + len(own.columns))
            rows = layer.counting(embedding.flags)
            stand_ins = selection.spread.stand_ins[layer.usable[rows]]
            if not len(rows):
                continue
            groups, labels = np.unique(selection.labels[stand_ins], return_inverse=True)
            part = GroupStatistics(np.asarray(own.prepared)[rows], labels)
            one_unit = own.space.scale != "table"
            self.parts[layer.name] = LayerStatistics(part, groups, columns.start, one_unit)
            self.profiles.centres[groups, columns] = part.profiles.centres
            self.profiles.spread[columns] = part.profiles.spread


def statistics_of(embedding: Embedding, selection: Selection) -> GroupStatistics:
    if isinstance(embedding, JoinedEmbedding):
        return JoinedStatistics(embedding, selection)
    prepared = embedding.prepared
    if isinstance(prepared, Rows):
        return BlockwiseStatistics(embedding, prepared, selection)
    values = prepared[embedding.searched_rows, : len(embedding.columns)]
    return GroupStatistics(values, selection.labels)
