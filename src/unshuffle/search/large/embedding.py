"""The embedding of a large matrix. A sketch is searched, and its labels spread by a vote."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators
from unshuffle._core.wording import counted
from unshuffle._runtime.parallel import in_blocks
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.preprocessing import Prepared, quality_table
from unshuffle.search.embedding import (
    Embedding,
    GroupStatistics,
    adjustment_steps,
    batch_shifts,
    flags_of_unusable,
)
from unshuffle.search.large.axes import fit_axes
from unshuffle.search.large.density import Density, estimate_density, learnt_from
from unshuffle.search.large.layout import layout
from unshuffle.search.large.micro_clusters import closeness
from unshuffle.search.large.refinement import finer_axes
from unshuffle.search.large.sketch_tests import SketchTests
from unshuffle.search.large.statistics import BlockwiseStatistics
from unshuffle.search.settings import Settings

_VOTERS = 9
_BLOCK = 2048


@dataclass(frozen=True, kw_only=True)
class SketchEmbedding(Embedding):
    density: Density
    voters: Ints  # by usable sample, the nearest sketched ones

    def stand_ins(self, labels: Ints) -> Ints:
        chosen = np.empty(len(self.voters), np.int32)
        _elect(self.voters, labels.astype(np.int32), np.zeros(labels.max() + 1, np.int32), chosen)
        chosen[self.density.sketch] = np.arange(len(labels))
        stand_ins = np.full(len(self.samples), -1)
        stand_ins[self.density.rows.samples] = chosen
        return stand_ins

    def confidences(self, labels: Ints, confidence: Floats) -> Floats:
        """That of the voters who agree, times the sample's share in its group's modes."""
        density = self.density
        group = self.independent(labels).to_numpy()
        sure = np.zeros(len(group))
        for voters in self.voters.T:
            sure += confidence[voters] * (labels[voters] == group) / self.voters.shape[1]
        in_mode = (indicators(labels).T @ indicators(density.modes[density.sketch])).toarray() > 0
        sure *= np.einsum("ij,ij->i", density.shares, in_mode[group]).clip(max=1)
        sure[density.doublets] /= 2
        confidences = np.zeros(len(self.samples))
        confidences[density.rows.samples] = sure if labels.any() else 1.0
        return confidences

    def independent(self, labels: Ints) -> pd.Series:
        usable = self.density.rows.samples
        return pd.Series(labels[self.stand_ins(labels)[usable]], self.samples[usable])

    def own(self, values: Floats | Ints) -> pd.Series:
        return pd.Series(values, self.searched).reindex(self.samples)

    def statistics(self, labels: Ints) -> GroupStatistics:
        return BlockwiseStatistics(self.density, self.independent(labels).to_numpy())

    def undistorted(self, points: Floats) -> Floats:
        return self.density.points[self.density.sketch]

    def for_drawing(self, points: Floats) -> Floats:
        return layout(self.density)


def embed_by_sketch(
    matrix: Dataset, prepared: Prepared, annotations: Annotations, settings: Settings
) -> Embedding:
    rows = prepared.values
    steps = list(prepared.steps)
    samples = matrix.samples.rename("sample")
    design, batches = annotations.design(prepared.samples)
    design = design - design.mean(axis=0)
    axes, above_noise = fit_axes(rows.some(learnt_from(len(rows), settings.seed)))
    density = estimate_density(rows, axes, design, batches, settings.seed)
    if finer := finer_axes(density, settings.seed):
        density = estimate_density(rows, finer, design, batches, settings.seed)
    if batches is not None:
        steps += adjustment_steps(annotations, density.unbalanced)
    return SketchEmbedding(
        tests=SketchTests(density, above_noise == 0, settings),
        samples=samples,
        searched=samples[rows.samples[density.sketch]],
        flags=flags_of_unusable(prepared),
        preparation=rows.preparation,
        columns=rows.features,
        searched_columns=density.axes.leading,
        quality=quality_table(prepared, prepared.library_sizes).set_axis(samples[rows.samples]),
        shifts=None if batches is None else batch_shifts(design, density.effects),
        exhaustive=False,
        steps=steps + _steps(density),
        density=density,
        voters=_voters(density),
    )


def _steps(density: Density) -> list[str]:
    steps = [
        f"Placed all {len(density.points):,} samples on {density.points.shape[1]} principal "
        f"components of {counted(len(density.axes.features), 'feature')}, and looked for dips in "
        f"their density. A sketch of {len(density.sketch):,}, in which rare kinds have more than "
        "their share, was then clustered, and the others joined their nearest neighbours in it."
    ]
    if doublets := density.doublets.sum():
        steps.append(
            f"Found {counted(doublets, 'sample')} midway between two far larger groups, as "
            "doublets are. They joined the nearer one, with a confidence of at most 0.5."
        )
    return steps


def _voters(density: Density) -> Ints:
    """For each sample, the nearest sketched ones on its mode, nearest first."""
    count = min(_VOTERS, np.bincount(density.modes[density.sketch]).min())
    voters = np.empty((len(density.points), count), np.int32)
    for mode in range(density.modes.max() + 1):
        members = np.flatnonzero(density.modes == mode)
        fellows = np.flatnonzero(density.modes[density.sketch] == mode)
        near = _nearest(
            density.points[members],
            density.points[density.sketch[fellows]],
            count,
            density.rows.n_jobs,
        )
        voters[members] = fellows[near]
    return voters


def _nearest(points: Floats, among: Floats, count: int, n_jobs: int | None) -> Ints:
    near = np.zeros((len(points), count), np.int32)
    origin = among.mean(axis=0)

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
