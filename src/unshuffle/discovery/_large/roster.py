"""How the labels of a sketch reach every sample: by a vote of its nearest sketched neighbours."""

from copy import copy

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators
from unshuffle._core.wording import counted
from unshuffle._runtime.parallel import in_blocks
from unshuffle.discovery._large.crowd import Crowd
from unshuffle.discovery._large.patches import closeness
from unshuffle.discovery._tables import Roster

_VOTERS = 9
_BLOCK = 2048


class SketchRoster(Roster):
    def __init__(self, ids: pd.Index, crowd: Crowd, shallow: Mask) -> None:
        self.ids, self._crowd = ids.rename("sample"), crowd
        usable = crowd.rows.samples
        self.searched_ids = self.ids[usable[crowd.sketch]]
        self.flags = np.where(shallow, "too few counts", "empty").astype(object)
        self.flags[usable] = ""
        self._voters = _voters(crowd)

    def following(self, labels: Ints) -> "SketchRoster":
        roster, chosen = copy(self), np.empty(len(self._voters), np.int32)
        _elect(self._voters, labels.astype(np.int32), np.zeros(labels.max() + 1, np.int32), chosen)
        chosen[self._crowd.sketch] = np.arange(len(labels))
        roster._stand_in = np.full(len(self.ids), -1)
        roster._stand_in[self._crowd.rows.samples] = chosen
        return roster

    def own(self, values: Floats | Ints, dtype: object) -> pd.Series:
        return pd.Series(values, self.searched_ids, dtype).reindex(self.ids)

    def label_table(self, labels: Ints, confidence: Floats) -> pd.DataFrame:
        """Confidence is that of the voters who agree, times the share in the group's islands."""
        crowd, roster = self._crowd, self.following(labels)
        group = labels[roster._stand_in[crowd.rows.samples]]
        sure = np.zeros(len(group))
        for voters in self._voters.T:
            sure += confidence[voters] * (labels[voters] == group) / self._voters.shape[1]
        on_island = (indicators(labels).T @ indicators(crowd.islands[crowd.sketch])).toarray() > 0
        sure *= np.einsum("ij,ij->i", crowd.shares, on_island[group]).clip(max=1)
        sure[crowd.blended] /= 2
        table = pd.DataFrame({"group": roster.spread(labels + 1, "Int64"), "confidence": 0.0})
        table.iloc[crowd.rows.samples, 1] = sure if labels.any() else 1.0
        return table

    def steps(self) -> list[str]:
        crowd = self._crowd
        steps = [
            f"Placed all {len(crowd.points):,} samples on {crowd.points.shape[1]} axes "
            f"of {counted(len(crowd.axes.features), 'feature')}, and looked for valleys between "
            f"them. A sketch of {len(crowd.sketch):,}, in which rare kinds have more than their "
            "share, was then clustered, and the others joined their nearest neighbours in it."
        ]
        if blended := crowd.blended.sum():
            steps.append(
                f"Found {counted(blended, 'sample')} midway between two far larger groups, as "
                "doublets are. They joined the nearer one, with a confidence of at most 0.5."
            )
        return steps


def _voters(crowd: Crowd) -> Ints:
    """For each sample, the nearest sketched ones on its island, nearest first."""
    count = min(_VOTERS, np.bincount(crowd.islands[crowd.sketch]).min())
    voters = np.empty((len(crowd.points), count), np.int32)
    for island in range(crowd.islands.max() + 1):
        members = np.flatnonzero(crowd.islands == island)
        fellows = np.flatnonzero(crowd.islands[crowd.sketch] == island)
        near = _nearest(
            crowd.points[members], crowd.points[crowd.sketch[fellows]], count, crowd.rows.n_jobs
        )
        voters[members] = fellows[near]
    return voters


def _nearest(points: Floats, among: Floats, count: int, n_jobs: int | None) -> Ints:
    near, origin = np.zeros((len(points), count), np.int32), among.mean(axis=0)

    def find(rows: slice) -> None:
        fits = closeness(points[rows] - origin, among - origin)
        _best(fits, np.empty(count, np.float32), near[rows])

    in_blocks(find, len(points), _BLOCK, n_jobs)
    return near


@kernel
def _best(fits: Floats, kept: Floats, near: Ints) -> None:
    last = len(kept) - 1
    for row in range(len(fits)):
        for place in range(len(kept)):
            kept[place] = -np.inf
        for column in range(fits.shape[1]):
            if fits[row, column] > kept[last]:
                place = last
                while place > 0 and kept[place - 1] < fits[row, column]:
                    kept[place] = kept[place - 1]
                    near[row, place] = near[row, place - 1]
                    place -= 1
                kept[place] = fits[row, column]
                near[row, place] = column


@kernel
def _elect(voters: Ints, labels: Ints, votes: Ints, chosen: Ints) -> None:
    """Choose the nearest voter of the commonest label."""
    for row in range(len(voters)):
        for voter in voters[row]:
            votes[labels[voter]] += 1
        most = 0
        for voter in voters[row]:
            if votes[labels[voter]] > most:
                most = votes[labels[voter]]
                chosen[row] = voter
            votes[labels[voter]] = 0
