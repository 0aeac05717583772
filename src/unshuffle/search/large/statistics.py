"""The groups' profiles and markers, from all samples and all features of a large matrix."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle.preprocessing import Profiles
from unshuffle.search.embedding import GroupStatistics, auc_against_rest
from unshuffle.search.large.density import Density


class BlockwiseStatistics(GroupStatistics):
    def __init__(self, density: Density, labels: Ints) -> None:
        self._density = density
        self._labels = labels
        self.sizes = np.bincount(labels)
        rows = density.rows
        offsets, variances = rows.moments(labels)
        squares = self.sizes @ variances
        self._effects = np.empty((0, len(squares)))
        if density.design.shape[1]:
            # The effects are fitted within groups, so a batch rich in one takes none of its marks.
            make_up = indicators(labels).T @ density.design / self.sizes[:, None]
            within = density.design - make_up[labels]
            sums = sum(rows.map(lambda block, place: block.weighted_sums(within[place])))
            self._effects = np.linalg.pinv(within.T @ within, rcond=1e-9, hermitian=True) @ sums
            offsets = offsets - make_up @ self._effects
            squares = np.maximum(squares - np.sum(self._effects * sums, axis=0), 0)
        self._squares = squares
        spread = np.sqrt(squares / (len(labels) - len(self.sizes)))
        self.profiles = Profiles(offsets + rows.preparation.means, spread)
        self._sketched = rows.some(density.sketch).dense(np.arange(len(spread)))

    def searched(self, features: Ints) -> Floats:
        effects = self._density.design[self._density.sketch] @ self._effects[:, features]
        return self._sketched[:, features] - effects

    def against_rest(self, group: int, features: Ints) -> tuple[Floats, Floats]:
        """The AUC is that of the sketch, each of whose samples counts as those it stands for."""
        density = self._density
        sizes = np.where(np.arange(len(self.sizes)) == group, 0, self.sizes)
        centres = self.profiles.centres[:, features]
        between = sizes @ (centres - sizes @ centres / sizes.sum()) ** 2
        pooled = np.sqrt((self._squares[features] + between) / (len(self._labels) - 2))

        modes = density.modes[density.sketch]
        inside = self._labels[density.sketch] == group
        weights = (np.bincount(density.modes) / np.bincount(modes))[modes]
        return pooled, auc_against_rest(self.searched(features), inside, weights)
