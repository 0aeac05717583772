"""Which columns hold survival, by the names that TCGA, GDC, cBioPortal and clinics give them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATIONS
from unshuffle.data.annotations.join import Joined
from unshuffle.data.annotations.technical import words_of
from unshuffle.data.cells import holds_dates

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

_UNITS = {"days": "days?", "weeks": "weeks?", "months": "months?|mo", "years": "years?|yrs"}
_TIME = rf"\b(time|futime|stime|{'|'.join(_UNITS.values())})\b"
_EVENT = r"\b(event|status|dead|death|died|deceased|fustat|censor|censored|censoring|cens)\b"
_OVERALL = r"\b(os|overall|survival|surv|vital)\b"
_DEATH = r"\b(death|died|dod)\b"
_FOLLOW_UP = r"\b(follow ?up|fu|last (contact|seen|visit|known alive|alive))\b"
_FILLER = r"\b(last|in|to|of|or|ind|indicator|date|dt|patient|s)\b"
_CALENDAR = r"\b(year|month|day) of\b"
# Where survival starts, the likeliest first.
_STARTS = ("(initial )?(pathologic )?(diagnosis|dx)", "surgery", "enroll?ment|randomi[sz]ation")
# GDC and Firehose name a column after its table too.
_TABLE = r"^(cases|demographic|diagnoses|follow_ups|patient)\.|\.(demographic|diagnoses)$"
_RESPELT = {
    "daysto": "days to ",
    "vitalstatus": "vital status",
    "lastfollowup": "last followup",
    "lastknownalive": "last known alive",
    "progression": "progress",
}
_MOST_TIME_POINTS = 5


@dataclass(frozen=True)
class SurvivalColumns:
    """Where one endpoint is written. The times are durations, or dates if there is a `start`."""

    status: str | None  # without one, an event is wherever `event_time` is filled in
    event_time: str  # read for those with an event
    follow_up: tuple[str, ...]  # read for the others, and the latest counts; may be `event_time`
    start: str | None = None

    @property
    def ends(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.event_time, *self.follow_up]))

    @property
    def names(self) -> list[str]:
        return [name for name in (self.status, self.start, *self.ends) if name is not None]

    @property
    def unit(self) -> str | None:
        return "days" if self.start else next(filter(None, map(unit_of, self.ends)), None)

    @property
    def is_overall(self) -> bool:
        """Whether the event is death, or at least is not named as anything else."""
        return not _subject(self.status or self.event_time)

    @property
    def is_guess(self) -> bool:
        """DIABETES with DIABETES_DAYS_TO may be an endpoint, but is likelier a medical history."""
        is_time_to = "to" in _words(self.event_time).split()
        return is_time_to and self.status is not None and not _has(_EVENT, self.status)

    @property
    def title(self) -> str:
        if self.names == [self.status, self.event_time]:
            return self.event_time
        what = "overall survival" if self.is_overall else f"time to {self.status}"
        return f"{what} in {self.unit}" if self.unit else what

    def described(self) -> str:
        ends = f"'{self.event_time}'"
        if len(self.ends) > 1:
            follow_up = " or ".join(f"'{name}'" for name in self.follow_up)
            ends += f" for those with an event and {follow_up} for the others"
        return f"the days from '{self.start}' to {ends}" if self.start else ends


def unit_of(name: str) -> str | None:
    return next((unit for unit, words in _UNITS.items() if _has(rf"\b({words})\b", name)), None)


def candidates(annotations: Joined) -> list[list[SurvivalColumns]]:
    """For each endpoint that the names suggest, the ways to read it, the surest first."""
    sheet = _Sheet(annotations)
    by_subject = defaultdict(list)
    for time in sheet.durations:
        if sheet.split is None or time not in sheet.split.ends:
            for status in sheet.statuses_for(time):
                by_subject[_subject(time)].append(SurvivalColumns(status, time, (time,)))
    for columns in filter(None, (sheet.split, sheet.dated)):
        if statuses := sheet.statuses_for(columns.event_time):
            by_subject[""] += [replace(columns, status=status) for status in statuses]
        elif columns.event_time not in columns.follow_up:
            by_subject[""].append(columns)
    return [sorted(ways, key=_sureness, reverse=True) for ways in by_subject.values()]


def named_columns(times: list[str], status: str, annotations: Joined) -> SurvivalColumns:
    """The user's choice: a time, or those of event and follow-up; with dates, the start first."""
    sheet = _Sheet(annotations)
    if len(times) == 1 and not _subject(status):
        # Half of such a pair would drop the deaths, or date them early.
        for columns in filter(None, (sheet.split, sheet.dated)):
            if times[0] in columns.ends:
                return replace(columns, status=status)
    start = None
    if holds_dates(annotations.values_of(times[0])):
        start, times = (times[0], times[1:]) if len(times) > 1 else (sheet.start, times)
        if start in (None, *times):
            raise InputError(
                f"'{times[0]}' holds dates, so survival also needs the date on which it starts. "
                "Give the time as 'START,END'."
            )
    if len(times) > 2:
        raise InputError("The survival time takes at most two columns, or three if they are dates.")
    return SurvivalColumns(status, times[0], (times[-1],), start)


class _Sheet:
    """The columns that can play a part in survival."""

    def __init__(self, annotations: Joined) -> None:
        self._values_of = annotations.values_of
        self._names = list(annotations.cells.columns)
        self._most_time_points = min(_MOST_TIME_POINTS, len(annotations.cells) / 2)
        self.durations = [name for name in self._names if self._is_duration(name)]
        self.start = self._start()
        self.split = self._death_and_follow_up()
        self.dated = self._dates()

    def statuses_for(self, time: str) -> list[str]:
        def names_its_event(name: str) -> bool:
            is_prefix = _words(time).startswith(f"{_words(name)} ")
            return (_has(_EVENT, name) or is_prefix) and _subject(name) == _subject(time)

        return [
            name
            for name in self._names
            if name not in self.durations
            and names_its_event(name)
            and 0 < self._values_of(name).str.lower().nunique() <= 4
            and not holds_dates(self._values_of(name))
        ]

    def _is_duration(self, name: str) -> bool:
        is_bare = re.fullmatch("(overall )?survival|os|pfs|dfs|rfs", _words(name))
        if not (is_bare or _has(_TIME, name)) or _has(_CALENDAR, name):
            return False
        values = self._values_of(name)
        if holds_dates(values):
            return False
        numbers = values[values.str.contains(r"\d")]
        # A few deaths may be all there are. Otherwise so few values are time points or a status.
        is_time_to_death = _has(rf"\bto\b.*{_DEATH}|{_DEATH}.*\bto\b", name)
        return len(numbers) > (0 if is_time_to_death else self._most_time_points)

    def _death_and_follow_up(self) -> SurvivalColumns | None:
        deaths, follow_up = _ends_of_life(self.durations)
        return SurvivalColumns(None, deaths[0], follow_up) if deaths and follow_up else None

    def _start(self) -> str | None:
        for pattern in _STARTS:
            for name in self._names:
                words = " ".join(re.sub(_FILLER, "", _words(name)).split())
                if re.fullmatch(pattern, words) and holds_dates(self._values_of(name)):
                    return name
        return None

    def _dates(self) -> SurvivalColumns | None:
        ends = [name for name in self._names if _has(f"{_DEATH}|{_FOLLOW_UP}", name)]
        deaths, follow_up = _ends_of_life([n for n in ends if holds_dates(self._values_of(n))])
        if self.start is None or not follow_up:
            return None
        return SurvivalColumns(None, (deaths or follow_up)[0], follow_up, self.start)


def _ends_of_life(times: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The times of death, and those of the last follow-up."""
    overall = [name for name in times if not _subject(name)]
    deaths = tuple(name for name in overall if _has(_DEATH, name))
    return deaths, tuple(name for name in overall if _has(_FOLLOW_UP, name))


def _sureness(columns: SurvivalColumns) -> tuple[bool, ...]:
    """OS_MONTHS with OS_STATUS is surer than death with follow-up, and that than a bare time."""
    status = columns.status or ""
    is_one_duration = columns.names == [columns.status, columns.event_time]
    named_alike = not set(_words(columns.event_time).split()).isdisjoint(_words(status).split())
    return (
        is_one_duration and (named_alike or _has(_OVERALL, columns.event_time)),
        not is_one_duration and columns.start is None,
        columns.start is None,
        named_alike,
        _has(f"{_OVERALL}|{_DEATH}", status),
    )


def _subject(name: str) -> str:
    """What tells one endpoint from another: "pfs" for PFS_MONTHS, and "" for overall survival."""
    general = f"{_FOLLOW_UP}|{_TIME}|{_EVENT}|{_OVERALL}|{_DEATH}|{_FILLER}"
    return "".join(re.sub(general, "", _words(name)).split())


def _has(pattern: str, name: str) -> bool:
    return re.search(pattern, _words(name)) is not None


@lru_cache(MAX_ANNOTATIONS)
def _words(name: str) -> str:
    words = words_of(re.sub(_TABLE, "", name))
    for written, meant in _RESPELT.items():
        words = words.replace(written, meant)
    return words
