"""The sketch of a large matrix, whose tests know what all the samples showed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MAX_K
from unshuffle.preprocessing import remove_effects
from unshuffle.search.evidence import DRAWS, Evidence
from unshuffle.search.large.density import Density
from unshuffle.search.settings import Settings
from unshuffle.search.subsets import CleanSplits, SubsetTests, TestResult

_APART = 8  # modes lie this many radii of the widest from each other
_LEAST_KEPT = 0.05
_FEWEST_IN_MODE = 10


class SketchTests(SubsetTests):
    def __init__(self, density: Density, featureless: bool, settings: Settings) -> None:
        rows = density.sketch
        scale = density.rows.preparation.scale
        values = density.rows.some(rows).dense(density.axes.leading)
        alone = np.arange(len(rows))
        if density.design.shape[1]:
            batches = np.unique(density.design[rows] > 0, axis=0, return_inverse=True)[1]
            values = remove_effects(values, density.design[rows], None, batches).values
        super().__init__(values, values, alone, scale, settings)
        self._density = density
        self._featureless = featureless
        self._modes = density.modes[rows]
        plain = density.points[rows].astype(np.float64)
        self._plain = SubsetTests(plain, plain, alone, "distance", settings)
        self._kept, self._anchors = _drawing_in(plain, self._modes)

    def _drawn_in(self, rows: Ints) -> Floats:
        """Samples as the clusterer gets them: each moved towards its mode's centre.

        Otherwise k-means would halve a large mode, and pass over a small one beside it.
        """
        points = self._anchors[self._density.modes[rows]]
        points[:, : self._density.points.shape[1]] += self._kept * self._density.points[rows]
        return points

    def default_ks(self) -> tuple[int, ...]:
        count = int(self._modes.max()) + 1
        around = range(max(2, count - 1), min(count + 1, MAX_K) + 1)
        return tuple(sorted({*super().default_ks(), *around}))

    def judged(self, evidence: Evidence) -> tuple[str, float]:
        """Only a dip makes groups. The nulls tell a continuum from a plain cloud."""
        if self._modes.any():
            return "groups", max(float(self._density.p_value), 2 / (DRAWS + 1))
        plain = self._featureless or evidence.verdict == "none"
        return "none" if plain else "continuum", float(self._density.p_value)

    def can_split(self, members: Ints) -> bool:
        return len(self._modes_of(members)) > 1

    def examine(self, members: Ints, also_ks: Sequence[int] = ()) -> TestResult:
        points = self._drawn_in(self._density.sketch[members])
        result = self._plain.examine(members)
        return replace(result, pieces=None, points=points - points.mean(axis=0))

    def clean_splits(self, members: Ints, most: int) -> CleanSplits:
        modes = self._modes[members]
        sides = [np.where(modes == one, 1.0, -1.0) for one in self._modes_of(members)[1:]]
        return CleanSplits(sides, settled=True, rule="density")

    def _modes_of(self, members: Ints) -> Ints:
        sizes = np.bincount(self._modes)
        present = np.bincount(self._modes[members], minlength=len(sizes))
        return np.flatnonzero(present >= np.minimum(_FEWEST_IN_MODE, sizes))


def _drawing_in(points: Floats, modes: Ints) -> tuple[float, Floats]:
    """The share of its offset that a sample keeps, and what is then added to it, by mode."""
    members = [points[modes == mode] for mode in range(modes.max() + 1)]
    if len(members) == 1:
        return 1.0, np.zeros((1, points.shape[1]))
    centres = np.array([each.mean(axis=0) for each in members])
    wanted = _APART * np.sqrt(max(each.var(axis=0).sum() for each in members)) + 1e-12
    least = pdist(centres).min()
    kept = float(np.clip(least / wanted, _LEAST_KEPT, 1))
    if least / wanted >= _LEAST_KEPT:
        return kept, (1 - kept) * centres
    # Nested rings have one centre, so each mode also gets an axis of its own.
    return kept, np.hstack([(1 - kept) * centres, kept * wanted * np.eye(len(centres))])
