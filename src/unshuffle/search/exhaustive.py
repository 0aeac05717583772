"""The embedding of a matrix whose distinct samples can all be searched."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted, listed
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.preprocessing import Prepared, quality_table, remove_effects, robust_library_sizes
from unshuffle.search.embedding import (
    OUTLIER,
    REPEAT,
    Embedding,
    GroupStatistics,
    adjustment_steps,
    batch_shifts,
    flags_of_unusable,
)
from unshuffle.search.screening import Screen, screen_samples
from unshuffle.search.settings import Settings
from unshuffle.search.subsets import UNTESTED, SubsetTests
from unshuffle.search.tested_values import tested_values


@dataclass(frozen=True, kw_only=True)
class ExhaustiveEmbedding(Embedding):
    """A repeat takes the label of the sample that it repeats."""

    originals: Ints  # by sample, its place among the searched ones, or -1

    def stand_ins(self, labels: Ints) -> Ints:
        return self.originals

    def confidences(self, labels: Ints, confidence: Floats) -> Floats:
        return np.where(self.originals >= 0, confidence[self.originals], 0)

    def independent(self, labels: Ints) -> pd.Series:
        return pd.Series(labels, self.searched)

    def own(self, values: Floats | Ints) -> pd.Series:
        return pd.Series(values[self.originals], self.samples).where(self.originals >= 0)

    def statistics(self, labels: Ints) -> GroupStatistics:
        return GroupStatistics(self.tests.values[:, : len(self.columns)], labels)

    def undistorted(self, points: Floats) -> Floats:
        return points

    def for_drawing(self, points: Floats) -> Floats:
        return points


def embed_all(
    matrix: Dataset, prepared: Prepared, annotations: Annotations, settings: Settings
) -> Embedding:
    pairs = prepared.pairs
    kept = _kept_input(matrix, prepared)
    values = prepared.values
    preparation = prepared.preparation
    steps = list(prepared.steps)
    design, batches = annotations.design(prepared.samples)
    # Adjusting leaves nothing of a sample whose partner is left out.
    in_pairs = batches is not None and np.median(np.unique(batches, return_counts=True)[1]) <= 2
    rng = stream(settings.seed, "tested")
    tested, testable = tested_values(kept, prepared, rng, keep_all=bool(in_pairs))

    shifts = None
    if batches is not None:
        missing = preparation.missing(kept)
        adjusted = remove_effects(values, design, missing, batches)
        if tested is values:
            tested = adjusted.values
        else:
            tested[testable] = remove_effects(
                tested[testable], design[testable], missing[testable], batches[testable]
            ).values
        values = adjusted.values
        shifts = batch_shifts(design, adjusted.effects)
        steps += adjustment_steps(annotations, adjusted.unbalanced)

    screen = _screened(values, tested, testable, preparation.scale, settings)
    searched = screen.searched
    samples = matrix.samples.rename("sample")
    usable = samples[prepared.samples]
    family = screen.family if batches is None else _with_pairs(screen.family, batches)
    if not testable.all() and len(set(family[searched][testable[searched]])) >= MIN_SAMPLES:
        family = np.where(testable, family, UNTESTED)
        steps.append(
            f"Left {counted(len(usable[~testable]), 'sample')} with a small library "
            f"({listed(usable[~testable])}) out of the test for groups, which ran at the library "
            "size of the others. They are clustered all the same."
        )
    originals = np.full(len(samples), -1)
    places = np.searchsorted(searched, screen.original)
    originals[prepared.samples] = np.where(screen.outlier, -1, places)
    flags = flags_of_unusable(prepared)
    flags[prepared.samples] = _flags(screen, usable)
    columns = np.flatnonzero(prepared.features) if pairs is None else np.arange(0)
    return ExhaustiveEmbedding(
        tests=_tests_of_searched(values, tested, family, screen, preparation.scale, settings),
        samples=samples,
        searched=usable[searched],
        flags=flags,
        preparation=preparation,
        columns=columns,
        searched_columns=np.arange(len(columns)),
        pairs=None if pairs is None else pairs[np.ix_(searched, searched)],
        quality=quality_table(prepared, robust_library_sizes(kept, preparation)).set_axis(usable),
        shifts=shifts,
        exhaustive=True,
        steps=steps + _screening_steps(screen, usable),
        originals=originals,
    )


def _kept_input(matrix: Dataset, prepared: Prepared) -> Floats:
    """The kept samples and features before they were prepared. Of pairs, the coordinates."""
    if prepared.pairs is not None:
        return prepared.values
    if prepared.samples.all() and prepared.features.all():
        return matrix.values
    return matrix.values[np.ix_(prepared.samples, prepared.features)]


def _screened(
    values: Floats, tested: Floats, testable: Mask, scale: str, settings: Settings
) -> Screen:
    """Sets of replicates are the groups, unless the sets themselves fall into groups."""
    screen = screen_samples(values, tested, testable, scale, settings.n_jobs, of_design=True)
    if screen.conditions is None:
        return screen
    family = np.where(testable & ~screen.outlier, screen.conditions, UNTESTED)
    sets = SubsetTests(values, tested, family, scale, settings)
    everyone = np.arange(len(values))
    if sets.can_split(everyone) and sets.examine(everyone).evidence.verdict == "groups":
        return screen_samples(values, tested, testable, scale, settings.n_jobs, of_design=False)
    return screen


def _tests_of_searched(
    values: Floats, tested: Floats, family: Ints, screen: Screen, scale: str, settings: Settings
) -> SubsetTests:
    searched = screen.searched
    conditions = screen.conditions
    if conditions is not None:
        conditions = np.unique(conditions[searched], return_inverse=True)[1]
    if len(searched) < len(values):
        same = tested is values
        values = values[searched]
        tested = values if same else tested[searched]
    return SubsetTests(values, tested, family[searched], scale, settings, conditions=conditions)


def _with_pairs(family: Ints, batches: Ints) -> Ints:
    """The two samples of a batch of two end up as mirror images, so they count once in the test."""
    _, first, inverse, sizes = np.unique(batches, True, True, True)
    paired = np.where(sizes[inverse] == 2, family[first[inverse]], family)
    return paired if len(np.unique(paired)) >= MIN_SAMPLES else family


def _flags(screen: Screen, ids: pd.Index) -> list[str]:
    flags = [
        "" if original == place else f"{REPEAT}{ids[original]}"
        for place, original in enumerate(screen.original)
    ]
    return [OUTLIER if far else flag for flag, far in zip(flags, screen.outlier, strict=True)]


def _screening_steps(screen: Screen, ids: pd.Index) -> list[str]:
    steps = []
    if len(repeats := ids[screen.original != np.arange(len(ids))]):
        steps.append(
            f"Found {counted(len(repeats), 'near-identical repeat')} of other samples "
            f"({listed(repeats)}). Each set counts once, and shares one group."
        )
    if screen.conditions is not None:
        steps.append(
            f"The samples come in {len(set(screen.conditions))} tight sets, like conditions with "
            "replicates. If the samples pass the test for groups, those are the groups."
        )
    if relatives := len(screen.searched) - len(set(screen.family[screen.searched])):
        steps.append(
            f"Found {counted(relatives, 'close relative')} of other samples, such as "
            "replicates or samples of one patient. Each set counts once in the test for groups."
        )
    if len(outliers := ids[screen.outlier]):
        steps.append(
            f"Flagged {counted(len(outliers), 'outlier')} ({listed(outliers)}), far from all other "
            "samples and given no group."
        )
    return steps
