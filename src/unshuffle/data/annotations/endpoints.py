"""From the columns of a survival endpoint to each sample's time and event."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.annotations.join import Joined
from unshuffle.data.annotations.patients import one_each, patients_of
from unshuffle.data.annotations.survival_columns import (
    DAYS_IN,
    SurvivalColumns,
    candidates,
    check_deaths_are_used,
    unit_of,
    vital_status,
)
from unshuffle.data.annotations.technical import words_of
from unshuffle.data.cells import as_dates, as_numbers, notes_on_thousands

_HAPPENED = re.compile(
    r"1(:.*)?|true|t|yes|y|event|dead|died|death|deceased|dod|relapsed?|recurr(ed|ence)|"
    r"(recurred/)?progress(ed|ion)"
)
_NOT_YET = re.compile(
    r"0(:.*)?|false|f|no|n|censored|alive|living|ned|awd|no .+|(disease|relapse|event)[ -]?free|"
    r"lost to follow[ -]?up"
)
_LONGEST_LIFE = 125 * DAYS_IN["years"]


class Endpoint(NamedTuple):
    name: str
    columns: SurvivalColumns
    time: pd.Series  # by sample; NaN where the time or the event is unknown
    happened: pd.Series
    patients: pd.Series  # as `patients_of` gives them
    notes: list[str]

    def times_among(self, samples: pd.Index) -> pd.Series:
        """Those that count if only these samples have a group: one for each patient."""
        return self.time[one_each(self.patients[self.patients.index.isin(samples)])]


def recognised_endpoints(annotations: Joined) -> tuple[list[Endpoint], list[str]]:
    """Those that the columns' names show, and why any that they promise could not be read."""
    found = []
    doubts = []
    for alternatives in candidates(annotations):
        errors = []
        for columns in alternatives:
            try:
                check_deaths_are_used(columns, annotations)
                found.append(endpoint(annotations, columns))
                break
            except InputError as error:
                if not columns.is_guess:
                    errors.append(f"Survival was not analysed. {error}")
        else:
            doubts += errors[:1]
    if not (found or doubts) and (status := vital_status(annotations)):
        doubts.append(
            f"Survival was not analysed. No time was recognised for '{status}'; name both with "
            f"{option('survival')}."
        )
    return found, doubts


def endpoint(annotations: Joined, columns: SurvivalColumns, value: str = "") -> Endpoint:
    """`value` is the status that marks an event, where the words do not say."""
    rows = annotations.rows(columns.names)
    samples = rows.index
    rows = rows.reset_index(drop=True)
    happened, meaning = _events(rows, columns, value)
    cells = _cells_in_use(rows, columns, happened)
    if columns.start:
        durations, notes = _days_between_dates(cells, columns.start)
    else:
        durations, notes = _durations(rows, cells, samples, columns.unit)
    by_row = pd.DataFrame({"time": durations.max(axis=1), "happened": happened}).set_axis(samples)
    by_sample = _per_sample(by_row, ends_life=columns.is_overall).reindex(annotations.cells.index)

    impossible = _impossible_times(by_sample["time"], columns)
    time = by_sample["time"].mask(impossible)
    had_event = by_sample["happened"] == 1
    _check_both_sides_have_times(time, by_sample["happened"], columns)
    patients = patients_of(annotations.cells, time, had_event)
    counting = one_each(patients)
    repeats = patients.index.difference(counting, sort=False)
    summary = (
        f"Survival is {columns.described()}, with an event where {meaning}: "
        f"{counted(had_event[counting].sum(), 'event')} among "
        f"{counted(len(counting), 'patient' if len(repeats) else 'sample')}."
    )
    if len(repeats):
        notes.append(
            f"Survival ({columns.title}) counts each patient once, so it leaves out "
            f"{counted(len(repeats), 'further sample')}: {listed(repeats)}."
        )
    notes += _notes_on_left_out(by_sample, impossible, columns.title)
    notes += _notes_on_contradictions(rows.set_axis(samples), by_sample["happened"], columns)
    return Endpoint(columns.title, columns, time, had_event, patients, [summary, *notes])


def _events(rows: pd.DataFrame, columns: SurvivalColumns, value: str) -> tuple[pd.Series, str]:
    """By row, 1 for an event, 0 for none and NaN if unknown; and what marks one, in words."""
    if columns.status is None:
        has_time = rows[list(columns.ends)].notna().any(axis=1)
        happened = rows[columns.event_time].notna().astype(float).where(has_time)
        if happened.dropna().all():
            raise InputError(
                f"'{columns.event_time}' is filled in for everyone, so it does not show who died. "
                f"Name the status with {option('survival')}."
            )
        return happened, f"'{columns.event_time}' is filled in"
    states = rows[columns.status].dropna().astype(str).str.lower().str.rstrip(".")
    states = states.str.replace(r"^(\d)[.,]0$", r"\1", regex=True)
    is_event = _is_event(states, columns.status, value.strip().lower())
    events = [f"'{state}'" for state in sorted(set(states[is_event]))]
    return is_event.astype(float).reindex(rows.index), f"'{columns.status}' is {listed(events)}"


def _is_event(states: pd.Series, column: str, value: str) -> pd.Series:
    levels = sorted(set(states))
    if value:
        values = [value] if value in levels else [part.strip() for part in value.split(",")]
        if absent := [each for each in values if each not in levels]:
            raise InputError(f"'{column}' never is '{absent[0]}'; it holds {listed(levels)}.")
        return states.isin(values)
    happened, not_yet = (states.map(p.fullmatch).notna() for p in (_HAPPENED, _NOT_YET))
    # Under some names 1 or yes means an event in one study, and its absence in another.
    name = words_of(column)
    answers = set(levels) <= {*"tfyn", "true", "false", "yes", "no"}
    either_way = (answers or set(levels) <= {"0", "1"}) and (
        re.search(r"cens|cnsr|alive|living|surviv(ed|or|al$)|free$", name)
        or (answers and re.search("surviv|status|vital", name))
    )
    if levels and (either_way or not (happened | not_yet).all()):
        raise InputError(
            f"'{column}' holds {listed(levels)}, and it is not plain which means that the event "
            f"happened. Say so by giving the event as '{column}=VALUE'."
        )
    return happened


def _cells_in_use(
    rows: pd.DataFrame, columns: SurvivalColumns, happened: pd.Series
) -> pd.DataFrame:
    """The time of the event where there was one, and else those of follow-up."""
    cells = {}
    for name in columns.ends:
        for_events = (happened == 1) & (name == columns.event_time)
        for_others = (happened == 0) & (name in columns.follow_up)
        cells[name] = rows[name].where(for_events | for_others)
    if columns.start:
        cells[columns.start] = rows[columns.start]
    return pd.DataFrame(cells)


def _days_between_dates(cells: pd.DataFrame, start: str) -> tuple[pd.DataFrame, list[str]]:
    """A row with a mistyped date gets an infinite time."""
    dates = as_dates(cells)
    days = dates.drop(columns=start).sub(dates[start], axis=0) / pd.Timedelta(days=1)
    unreal = cells.where(dates.isna())
    days[unreal.notna().any(axis=1)] = np.inf
    notes = [
        f"'{name}' holds mistyped dates: {listed(list(text.dropna().unique()))}."
        for name, text in unreal.items()
        if text.count()
    ]
    return days, notes


def _durations(
    rows: pd.DataFrame, cells: pd.DataFrame, samples: pd.Index, unit: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """The `cells` as numbers in one unit. All `rows` help to show how numbers are written."""
    durations = {}
    notes = []
    for name, text in cells.items():
        numbers = as_numbers(rows[name], marks=",.").where(text.notna())
        notes += notes_on_thousands(name, text, numbers)
        infinite = text.isin(["Inf", "-Inf", "inf", "-inf"])  # R's maximum of no follow-up
        numbers = numbers.mask(infinite, text[infinite].astype(float))
        # Such a cell may say "> 60". To leave all those out would bias the curves.
        if len(unreadable := text[numbers.isna()].dropna()):
            raise InputError(
                f"'{name}' cannot be the survival time: it is '{unreadable.iloc[0]}' for "
                f"'{samples[unreadable.index[0]]}', where a plain number is needed."
            )
        if unit and (own_unit := unit_of(name)):
            numbers *= DAYS_IN[own_unit] / DAYS_IN[unit]
        durations[name] = numbers
    return pd.DataFrame(durations), notes


def _per_sample(by_row: pd.DataFrame, *, ends_life: bool) -> pd.DataFrame:
    """Of a patient's rows, one with an event outweighs the others. Follow-up ends with the last."""
    had_event = by_row["happened"].groupby(level=0, sort=False)
    deciding = by_row[by_row["happened"].to_numpy() == had_event.transform("max").to_numpy()]
    rows = deciding.groupby(level=0, sort=False)
    merged = rows.max()
    if not ends_life:  # it can happen again, and the first time counts
        merged["time"] = rows["time"].min().where(merged["happened"] == 1, merged["time"])
    return merged


def _impossible_times(time: pd.Series, columns: SurvivalColumns) -> pd.Series:
    longest = _LONGEST_LIFE / DAYS_IN[columns.unit] if columns.unit else np.inf
    impossible = (time < 0) | (time >= longest)
    if impossible.sum() > time.count() / 2:
        sample = impossible.idxmax()
        raise InputError(
            f"The survival time cannot be {columns.described()}: it is impossible for most "
            f"samples, such as {time[sample]:g} for '{sample}'."
        )
    return impossible


def _check_both_sides_have_times(
    time: pd.Series, happened: pd.Series, columns: SurvivalColumns
) -> None:
    if not time[happened == 1].count():
        raise InputError(
            f"No sample has both an event in '{columns.status or columns.event_time}' and a time "
            f"in '{columns.event_time}'."
        )
    if (happened == 0).any() and not time[happened == 0].count():
        raise InputError(
            f"'{columns.follow_up[0]}' is empty for every sample without an event. It must give "
            "their time of follow-up too."
        )


def _notes_on_contradictions(
    rows: pd.DataFrame, happened: pd.Series, columns: SurvivalColumns
) -> list[str]:
    """Some sheets give everyone a time to death. If only a few of the living have one, say so."""
    living = happened.index[happened == 0]
    dated = list(living.intersection(rows[columns.event_time].dropna().index))
    if columns.event_time in columns.follow_up or len(dated) in (0, len(living)):
        return []
    return [
        f"'{columns.event_time}' was not used for {counted(len(dated), 'sample')} without an event "
        f"in '{columns.status}': {listed(dated)}."
    ]


def _notes_on_left_out(by_sample: pd.DataFrame, impossible: pd.Series, title: str) -> list[str]:
    time = by_sample["time"]
    happened = by_sample["happened"]
    reasons = {
        "an impossible time": [
            f"{name} ({value:g})" if value < np.inf else name
            for name, value in time[impossible].items()
        ],
        "an event but no time": list(time.index[time.isna() & (happened == 1)]),
        "no time of follow-up": list(time.index[time.isna() & (happened == 0)]),
        "an unknown status": list(time.index[happened.isna()]),
    }
    return [
        f"Survival ({title}) leaves out {counted(len(names), 'sample')} with {reason}: "
        f"{listed(names)}."
        for reason, names in reasons.items()
        if names
    ]
