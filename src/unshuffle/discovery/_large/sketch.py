"""The sketch of a large matrix, as a cohort that knows what all the samples showed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MAX_K
from unshuffle.discovery._cohort import CleanSplits, Cohort, Examination
from unshuffle.discovery._evidence import DRAWS, Evidence
from unshuffle.discovery._large.crowd import Crowd
from unshuffle.discovery._settings import Settings
from unshuffle.preprocessing import remove_effects

_APART = 8  # islands lie this many radii of the widest from each other
_LEAST_KEPT = 0.05
_FEWEST_ON_ISLAND = 10


class Sketch(Cohort):
    def __init__(self, crowd: Crowd, featureless: bool, settings: Settings) -> None:
        rows, scale = crowd.sketch, crowd.rows.preparation.scale
        values, alone = crowd.rows.some(rows).dense(crowd.axes.leading), np.arange(len(rows))
        if crowd.design.shape[1]:
            batches = np.unique(crowd.design[rows] > 0, axis=0, return_inverse=True)[1]
            values = remove_effects(values, crowd.design[rows], np.zeros(1, bool), batches).values
        super().__init__(values, values, alone, scale, settings)
        self._crowd, self._featureless, self._islands = crowd, featureless, crowd.islands[rows]
        plain = crowd.points[rows].astype(np.float64)
        self._plain = Cohort(plain, plain, alone, "distance", settings)
        self._kept, self._anchors = _drawing_in(plain, self._islands)

    def _drawn_in(self, rows: Ints) -> Floats:
        """Samples of the crowd as the clusterer gets them: each moved towards its island's centre.

        Otherwise k-means would halve a large island, and pass over a small one beside it.
        """
        points = self._anchors[self._crowd.islands[rows]]
        points[:, : self._crowd.points.shape[1]] += self._kept * self._crowd.points[rows]
        return points

    def default_ks(self) -> tuple[int, ...]:
        count = int(self._islands.max()) + 1
        around = range(max(2, count - 1), min(count + 1, MAX_K) + 1)
        return tuple(sorted({*super().default_ks(), *around}))

    def judged(self, evidence: Evidence) -> tuple[str, float]:
        """Only a valley makes groups. The nulls tell a continuum from a plain cloud."""
        if self._islands.any():
            return "groups", max(float(self._crowd.p_value), 2 / (DRAWS + 1))
        plain = self._featureless or evidence.verdict == "none"
        return "none" if plain else "continuum", float(self._crowd.p_value)

    def can_split(self, members: Ints) -> bool:
        return len(self._islands_of(members)) > 1

    def examine(self, members: Ints, also_ks: Sequence[int] = ()) -> Examination:
        points = self._drawn_in(self._crowd.sketch[members])
        examination = self._plain.examine(members)
        return replace(examination, pieces=None, points=points - points.mean(axis=0))

    def clean_splits(self, members: Ints, most: int) -> CleanSplits:
        islands = self._islands[members]
        sides = [np.where(islands == one, 1.0, -1.0) for one in self._islands_of(members)[1:]]
        return CleanSplits(sides, settled=True)

    def _islands_of(self, members: Ints) -> Ints:
        sizes = np.bincount(self._islands)
        present = np.bincount(self._islands[members], minlength=len(sizes))
        return np.flatnonzero(present >= np.minimum(_FEWEST_ON_ISLAND, sizes))


def _drawing_in(points: Floats, islands: Ints) -> tuple[float, Floats]:
    """The share of its offset that a sample keeps, and what is then added to it, by island."""
    members = [points[islands == island] for island in range(islands.max() + 1)]
    if len(members) == 1:
        return 1.0, np.zeros((1, points.shape[1]))
    centres = np.array([each.mean(axis=0) for each in members])
    wanted = _APART * np.sqrt(max(each.var(axis=0).sum() for each in members)) + 1e-12
    least = pdist(centres).min()
    kept = float(np.clip(least / wanted, _LEAST_KEPT, 1))
    if least / wanted >= _LEAST_KEPT:
        return kept, (1 - kept) * centres
    # Nested rings have one centre, so each island also gets an axis of its own.
    return kept, np.hstack([(1 - kept) * centres, kept * wanted * np.eye(len(centres))])
