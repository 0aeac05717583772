"""The nearest centre, with limits on strangeness that are set by cross-validation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.seeds import stream
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.scales import EXPRESSION_SCALES, MANY_FEATURES
from unshuffle.prediction.base import ANOTHER_SCALE, EMPTY, Placement, Reference
from unshuffle.prediction.features import LEAST_OVERLAP, Overlap, namesakes_by_size, overlap
from unshuffle.prediction.geometry import (
    MEASURES,
    Geometry,
    distances,
    fit_geometry,
    strangeness,
)
from unshuffle.prediction.neighbours import (
    MOST_MEMBER_CELLS,
    MOST_MEMBERS,
    Members,
    fit_members,
)
from unshuffle.prediction.scale_check import ScaleCheck
from unshuffle.preprocessing import most_variable

_MOST_FEATURES = 10_000
_MOST_VALIDATED = 400
_MOST_CHECKED = 64  # new samples, for the base of their logs
_FOLDS = 10
_LEAST_MARKING = 0.3  # of what sets the groups apart
# In standard deviations among samples that were left out. A sample that is merely noisy is high
# in one measure, and one of another kind in the sum of the first three.
_SURPRISE_LIMIT = 4.0
_POSITION_LIMIT = 3.0
_SUM_LIMIT = 1.68
# The measures are logs. In a very uniform cohort, a trifle must not count as far.
_LEAST_DEVIATION = 0.06
_LEAST_SURPRISE = 0.17
_LEAST_DISPLACEMENT = 1.2
_TAIL_SHARES = np.array([0.5, 0.5, 0.5, 0])  # noisy samples make a tail, but not in position


class Classifier(NamedTuple):
    features: Ints  # columns of the prepared values
    geometry: Geometry
    shifts: Floats  # (batches, features) that were removed; a new sample may have any of them
    usual: Floats  # (groups, measures)
    deviations: Floats  # (measures + 1,), the last being that of the sum
    temperature: Floats
    upward: bool
    members: Members | None = None  # which then decide, in place of the centres

    def place_all(self, matrix: Dataset, reference: Reference) -> Placement:
        centres, preparation = reference
        deciding = self.features[: len(self.geometry.weights)]
        shared = overlap(centres.index, deciding, matrix.features)
        self._check_markers(shared, deciding, centres.index)
        check = ScaleCheck(preparation, centres)
        n = len(matrix.samples)
        placed = np.zeros((n, 3))
        chances = np.zeros((n, len(self.usual)))
        flags = np.full(n, "", object)
        faults = []
        some = []
        for place, row in enumerate(_dense_rows(matrix.values)):
            sample = namesakes_by_size(shared.take(row[None]), centres.index, preparation.means)[0]
            missing = preparation.missing(sample)
            blank = preparation.scale in EXPRESSION_SCALES and not sample[~missing].any()
            if blank or 1 - missing[deciding].mean() < 0.8 * LEAST_OVERLAP:
                flags[place] = EMPTY
            elif fault := check.fault(sample):
                faults.append(fault)
                flags[place] = ANOTHER_SCALE
            else:
                if place % (1 + n // _MOST_CHECKED) == 0:
                    some.append(sample)
                prepared = np.where(missing, np.nan, preparation.apply(sample[None])[0])
                placed[place] = self.place(prepared, chances[place])
        check.refuse_most(faults, np.sum(flags != EMPTY))
        check.refuse_other_base(np.reshape(some, (-1, len(centres))))
        nearest, chance, distance = placed.T
        by_group = None if self.members else chances
        return Placement(nearest.astype(int), chance, distance, flags, shared.notes, by_group)

    def _check_markers(self, shared: Overlap, deciding: Ints, ids: pd.Index) -> None:
        offsets = self.geometry.offsets[:, : len(deciding)]
        if len(offsets) == 1 or self.members:
            return
        marking = np.sum((offsets * self.geometry.weights) ** 2, axis=0)
        if marking[shared.columns[deciding] >= 0].sum() < _LEAST_MARKING * marking.sum():
            lacking = [at for at in deciding[np.argsort(-marking)] if shared.columns[at] < 0]
            raise InputError(
                f"{shared.notes[0]} But that overlap is too small where it counts: most of the "
                f"markers are missing, such as {listed(ids[lacking[:3]])}."
            )

    def place(self, sample: Floats, out: Floats | None = None) -> tuple[int, float, float]:
        """The nearest group from 0, the chance of that, and how far away it is (1 at the limit).

        If the centres decide, the chance of each group is written to `out`.
        """
        candidates = sample[self.features] - self.shifts
        if self.members:
            return min(map(self.members.place, candidates), key=lambda placed: placed[2])
        squares = np.array([distances(self.geometry, candidate) for candidate in candidates])
        batch, group = np.unravel_index(squares.argmin(), squares.shape)
        excess = (
            strangeness(self.geometry, candidates[batch], int(group), self.upward)
            - self.usual[group]
        )
        chances = softmax(-squares[batch] / self.temperature)
        if out is not None:
            out[:] = chances
        # With features missing, each measure is less certain.
        excess *= np.mean(~np.isnan(candidates[batch, : len(self.geometry.weights)])) ** 0.5
        z = excess / self.deviations[:-1]
        together = z[:3].sum() / self.deviations[-1] / _SUM_LIMIT
        unlike = min(max(together, z[0] / _SURPRISE_LIMIT), excess[0] / _LEAST_SURPRISE)
        misplaced = min(z[3] / _POSITION_LIMIT, excess[3] / _LEAST_DISPLACEMENT)
        return int(group), float(chances[group]), float(max(0, unlike, misplaced))


def _dense_rows(values: Any) -> Iterator[Floats]:
    for first in range(0, values.shape[0], 64):
        yield from as_dense(values[first : first + 64])


def fit_classifier(
    values: Floats, labels: Ints, scale: str, seed: int, shifts: Floats | None = None
) -> Classifier:
    features = most_variable(values, _MOST_FEATURES)
    if not len(features):  # only outliers differed, and a new sample may differ like them
        features = np.arange(values.shape[1])[:_MOST_FEATURES]
    values = values.take(features, axis=1)
    upward = scale in EXPRESSION_SCALES
    some = _evenly_from_groups(labels, stream(seed, "classifier"))
    squares, measures = _left_out(values[some], labels[some], scale, upward)
    nearest = squares.argmin(axis=1)
    usual = np.array([_typical(measures, nearest == group) for group in range(labels.max() + 1)])
    excess = measures - usual[nearest]

    deviations = np.maximum(_deviation(excess, _TAIL_SHARES), _LEAST_DEVIATION)
    sums = np.sum((excess / deviations)[:, :3], axis=1)
    of_sums = max(1.0, float(_deviation(sums, 0.5))) if len(features) >= MANY_FEATURES else np.inf
    deviations = np.append(deviations, of_sums)
    if shifts is not None:  # they were fitted to these samples, and will fit new ones less well
        leverage = min(0.5, (np.linalg.matrix_rank(shifts[:, features]) + 1) / len(values))
        usual[:, :3] += np.log((1 + leverage) / (1 - leverage))
    no_shift = np.zeros((1, len(features)))
    return Classifier(
        features,
        fit_geometry(values, labels, scale),
        no_shift if shifts is None else np.vstack([no_shift, shifts[:, features]]),
        usual,
        deviations,
        _temperature(squares, labels[some]),
        upward,
    )


def with_members(
    classifier: Classifier, values: Floats, labels: Ints, scale: str, seed: int
) -> Classifier:
    """Let members decide if the centres do not describe the groups. `scale` may be "points"."""
    geometry = classifier.geometry
    columns = classifier.features[: len(geometry.weights)]
    most = min(MOST_MEMBERS, MOST_MEMBER_CELLS // len(columns))
    some = _evenly_from_groups(labels, stream(seed, "members"), most)
    values = values[np.ix_(some, columns)]
    labels = labels[some]
    tried = range(0, len(some), 1 + len(some) // 2000)
    whole = geometry._replace(mean=geometry.mean[: len(columns)])
    by_centres = np.mean([distances(whole, values[i]).argmin() == labels[i] for i in tried])
    spreads = np.maximum(values.std(axis=0), 1e-100)
    weights = {"table": 1 / spreads, "points": np.full(len(columns), 1 / spreads.max())}
    members, by_members = fit_members(values, labels, weights.get(scale, geometry.weights))
    return classifier._replace(members=members) if by_members > by_centres else classifier


def _evenly_from_groups(
    labels: Ints, rng: np.random.Generator, most: int = _MOST_VALIDATED
) -> Ints:
    """About `most` samples or all, group by group, with small groups kept whole."""
    order = rng.permutation(len(labels))
    members = [order[labels[order] == group] for group in range(labels.max() + 1)]
    share = most / len(labels)
    return np.concatenate([group[: max(20, int(share * len(group)))] for group in members])


def _left_out(values: Floats, labels: Ints, scale: str, upward: bool) -> tuple[Floats, Floats]:
    """Each sample's distances and strangeness, in a geometry that was fitted without it."""
    squares = np.full((len(labels), labels.max() + 1), np.inf)
    measures = np.empty((len(labels), len(MEASURES)))
    folds = np.arange(len(labels)) % _FOLDS
    for fold in range(folds.max() + 1):
        groups, kept = np.unique(labels[folds != fold], return_inverse=True)
        geometry = fit_geometry(values[folds != fold], kept, scale)
        for row in np.flatnonzero(folds == fold):
            squares[row, groups] = found = distances(geometry, values[row])
            measures[row] = strangeness(geometry, values[row], int(found.argmin()), upward)
    return squares, measures


def _typical(measures: Floats, members: Ints) -> Floats:
    """The group's median, drawn towards everyone's if the group is small."""
    overall = np.median(measures, axis=0)
    size = members.sum()
    own = np.median(measures[members], axis=0) if size else overall
    return overall + (own - overall) * size / (size + 3)


def _deviation(excess: Floats, tail: Floats | float) -> Floats:
    """That of the bulk, which a few odd samples do not move, mixed with that of the upper tail."""
    cap = 3.7 * np.median(np.abs(excess), axis=0)
    bulk = np.sqrt(np.mean(np.minimum(np.abs(excess), cap) ** 2, axis=0))
    return (1 - tail) * bulk + tail * np.quantile(excess, 0.93, axis=0) / 1.5


def _temperature(squares: Floats, labels: Ints) -> Floats:
    """What best turns distances into chances. Platt's (1999) targets keep them short of 1."""
    n, k = squares.shape
    squares = np.minimum(squares, squares[np.isfinite(squares)].max())
    targets = (np.eye(k)[labels] * n + 1 / k) / (n + 1)
    tried = (np.mean(squares) + 1e-12) * np.geomspace(1e-4, 1, 60)
    fits = [np.sum(targets * log_softmax(-squares / heat, axis=1)) for heat in tried]
    return np.asarray(tried[np.argmax(fits)])
