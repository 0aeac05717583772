"""From the user's matrix to the samples and values that are searched."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.limits import MAX_SAMPLES, MIN_SAMPLES
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted, listed
from unshuffle.data.matrix import Matrix, as_matrix
from unshuffle.discovery._annotations import Known, measured_columns, measured_table, take_in
from unshuffle.discovery._cohort import UNTESTED, Cohort
from unshuffle.discovery._large import Crowd, Sketch, SketchRoster, survey_crowd
from unshuffle.discovery._pairwise import pairwise_table, prepare_pairwise
from unshuffle.discovery._screen import Screen, screen_samples
from unshuffle.discovery._settings import Settings
from unshuffle.discovery._tables import Roster
from unshuffle.discovery._tested import tested_values
from unshuffle.preprocessing import Preparation, prepare, prepare_rows, remove_effects

_MOST_SHIFTS = 30


class Intake(NamedTuple):
    cohort: Cohort
    roster: Roster
    preparation: Preparation
    features: Ints  # the columns of the matrix that were kept; none for a pairwise table
    pairs: Floats | None  # the pairwise table of the searched samples
    measured: pd.DataFrame  # by sample: depth and the like
    shifts: Floats | None  # what was removed from each batch
    steps: list[str]
    crowd: Crowd | None = None  # all samples of a large matrix, of which the cohort is a sketch


def take_matrix(matrix: Matrix, scale: str | None, known: Known, settings: Settings) -> Intake:
    if matrix.large:
        return _take_large(matrix, scale, known, settings)
    pairs = pairwise_table(matrix, scale)
    if pairs is None:
        prepared = prepare(matrix.values, scale)
        whole = prepared.samples.all() and prepared.features.all()
        kept = (
            matrix.values if whole else matrix.values[np.ix_(prepared.samples, prepared.features)]
        )
    else:
        prepared = prepare_pairwise(pairs, scale)
        kept = prepared.values
    values, preparation, steps = prepared.values, prepared.preparation, list(prepared.steps)
    design, batches = _design(known, prepared.samples)
    # Adjusting leaves nothing of a sample whose partner is left out.
    in_pairs = batches is not None and np.median(np.unique(batches, return_counts=True)[1]) <= 2
    tested, deep = tested_values(
        kept, prepared, stream(settings.seed, "tested"), keep_all=bool(in_pairs)
    )
    measured = measured_columns(kept, preparation).set_axis(matrix.samples[prepared.samples])

    shifts = None
    if batches is not None:
        missing = preparation.missing(kept)
        adjusted = remove_effects(values, design, missing, batches)
        if tested is values:
            tested = adjusted.values
        else:
            rest = design[deep], missing[deep], batches[deep]
            tested[deep] = remove_effects(tested[deep], *rest).values
        values, shifts = adjusted.values, _distinct_rows(design) @ adjusted.effects
        steps += _adjustment_steps(known, adjusted.unbalanced)

    scale = preparation.scale
    screen = _screened(values, tested, deep, scale, settings)
    roster = Roster(matrix.samples, prepared, screen)
    searched = screen.searched
    family = screen.family if batches is None else _with_pairs(screen.family, batches)
    if not deep.all() and len(set(family[searched][deep[searched]])) >= MIN_SAMPLES:
        family = np.where(deep, family, UNTESTED)
        steps.append(_poor_step(roster.ids[prepared.samples][~deep]))
    return Intake(
        _searched_cohort(values, tested, family, screen, scale, settings),
        roster,
        preparation,
        np.flatnonzero(prepared.features & (pairs is None)),
        None if pairs is None else pairs[np.ix_(searched, searched)],
        measured,
        shifts,
        steps + roster.steps(),
    )


def _screened(values: Floats, tested: Floats, deep: Mask, scale: str, settings: Settings) -> Screen:
    """Sets of replicates are the groups, unless the sets themselves fall into groups."""
    screen = screen_samples(values, tested, deep, scale, settings.n_jobs, of_design=True)
    if screen.conditions is None:
        return screen
    family = np.where(deep & ~screen.outlier, screen.conditions, UNTESTED)
    sets, everyone = Cohort(values, tested, family, scale, settings), np.arange(len(values))
    if sets.can_split(everyone) and sets.examine(everyone).evidence.verdict == "groups":
        return screen_samples(values, tested, deep, scale, settings.n_jobs, of_design=False)
    return screen


def _searched_cohort(
    values: Floats, tested: Floats, family: Ints, screen: Screen, scale: str, settings: Settings
) -> Cohort:
    searched, conditions = screen.searched, screen.conditions
    if conditions is not None:
        conditions = np.unique(conditions[searched], return_inverse=True)[1]
    if len(searched) < len(values):
        same = tested is values
        values = values[searched]
        tested = values if same else tested[searched]
    return Cohort(values, tested, family[searched], scale, settings, conditions=conditions)


def take_values(values: Any, scale: str | None, settings: Settings) -> Intake:
    """For a bare matrix, of whose samples nothing else is known."""
    matrix = as_matrix(values, to_group=True)
    return take_matrix(matrix, scale, take_in([], matrix.samples), settings)


def _take_large(matrix: Matrix, scale: str | None, known: Known, settings: Settings) -> Intake:
    rows, steps, shallow, depths, gaps = prepare_rows(matrix.values, scale, settings.n_jobs)
    usable = np.isin(np.arange(len(shallow)), rows.samples)
    design, batches = _design(known, usable)
    adjusts = batches is not None
    design = design - design.mean(axis=0)
    crowd, featureless = survey_crowd(rows, design, batches, settings.seed)
    shifts = _distinct_rows(design) @ crowd.effects if adjusts else None
    steps += _adjustment_steps(known, crowd.unbalanced) if adjusts else []
    cohort = Sketch(crowd, featureless, settings)
    roster = SketchRoster(matrix.samples, crowd, shallow)
    measured = measured_table(rows.preparation, depths, gaps).set_axis(matrix.samples[usable])
    steps += roster.steps()
    return Intake(
        cohort, roster, rows.preparation, rows.features, None, measured, shifts, steps, crowd
    )


def _design(known: Known, samples: Mask) -> tuple[Floats, Ints | None]:
    """Without anything to adjust for, no columns and no batches."""
    if not known.adjusted.shape[1]:
        return np.empty((samples.sum(), 0)), None
    return known.design(samples)


def _poor_step(ids: pd.Index) -> str:
    return (
        f"Left {counted(len(ids), 'shallow sample')} ({listed(list(ids))}) out of the test for "
        "groups, which ran at the depth of the others. They are clustered all the same."
    )


def _adjustment_steps(known: Known, unbalanced: bool) -> list[str]:
    removed = [
        f"the trend with '{name}'" if cells.dtype.kind == "f" else f"the effect of '{name}'"
        for name, cells in known.adjusted.items()
    ]
    kept = "The batches differ in their make-up, and that difference was kept."
    return [f"Removed {listed(removed)} from each feature.", *[kept] * unbalanced]


def _distinct_rows(design: Floats) -> Floats:
    rows = np.unique(
        (design - design.mean(axis=0))[:: 1 + len(design) // (MAX_SAMPLES + 1)], axis=0
    )
    return rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_SHIFTS).round().astype(int))]


def _with_pairs(family: Ints, batches: Ints) -> Ints:
    """The two samples of a batch of two end up as mirror images, so they count once in the test."""
    _, first, inverse, sizes = np.unique(batches, True, True, True)
    paired = np.where(sizes[inverse] == 2, family[first[inverse]], family)
    return paired if len(np.unique(paired)) >= MIN_SAMPLES else family
