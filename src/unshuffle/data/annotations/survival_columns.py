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
_DEATH = r"\b(death|died|dead|deceased|dod)\b"
_FOLLOW_UP = r"\b(follow ?up|fu|last (contact|seen|visit|known alive|alive))\b"
_FILLER = (
    r"\b(last|in|to|until|of|or|(from|since) (diagnosis|dx)|ind|indicator|date|dt|patient|s|"
    r"[xy]|dd|mm|yy(yy)?)\b"
)
_NO_TIME = r"\b((year|month|day) of|age|cause|reason)\b"
_VITAL_STATES = {"dead", "died", "deceased", "alive", "living"}
# Where survival starts, the likeliest first.
_STARTS = ("(initial )?(pathologic )?(diagnosis|dx)", "surgery", "enroll?ment|randomi[sz]ation")
# GDC and Firehose name a column after its table too.
_TABLE = r"^(cases|demographic|diagnoses|follow_ups|patient|CLI)[._]|\.(demographic|diagnoses)$"
_RESPELT = {
    "daysto": "days to ",
    "vitalstatus": "vital status",
    "lastfollowup": "last followup",
    "lastknownalive": "last known alive",
    "progression": "progress",
}
_MOST_TIME_POINTS = 5  # a column with so few distinct numbers is the design, or a status
_MOST_STATES = 4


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
    endpoints = defaultdict(list)
    for time in sheet.durations:
        if sheet.split and time in sheet.split.ends:
            continue
        for status in sheet.statuses_for(time):
            # Beside a time of death, a bare time and event are an endpoint of their own.
            is_another = sheet.has_deaths and not (sheet.is_vital(status) or _has(_OVERALL, time))
            name = _subject(time) or ("event" if is_another else "")
            endpoints[name].append(SurvivalColumns(status, time, (time,)))
    for columns in sheet.composites:
        statuses = [s for s in sheet.statuses_for(columns.event_time) if sheet.suits(s, columns)]
        endpoints[""] += [replace(columns, status=status) for status in statuses]
        if not statuses and columns.event_time not in columns.follow_up:
            endpoints[""].append(columns)
    return [sorted(ways, key=_precedence) for ways in endpoints.values() if ways]


def check_deaths_are_used(columns: SurvivalColumns, annotations: Joined) -> None:
    """Raise InputError if follow-up would date the deaths, though another column may do so."""
    time = columns.event_time
    if not columns.is_overall or not _has(_FOLLOW_UP, time) or _has(_DEATH, time):
        return
    for name in annotations.cells.columns.difference(columns.names):
        if _has(_DEATH, name) and not _has(_NO_TIME, name):
            values = annotations.values_of(name)
            if values.str.contains(r"\d\d").any():
                start = f"{columns.start}," if columns.start else ""
                raise InputError(
                    f"'{name}' may hold the time of death, which '{time}' would date early. Give "
                    f"the time as '{start}{name},{time}' or, if it does not, as "
                    f"'{start}{time},{time}'."
                )


def vital_status(annotations: Joined) -> str | None:
    """A column that says who is dead, if there is one."""
    sheet = _Sheet(annotations)
    return next(filter(sheet.is_vital, sheet.statuses_for("overall survival")), None)


def named_columns(times: list[str], status: str, annotations: Joined) -> SurvivalColumns:
    """The user's choice: a time, or those of event and follow-up; with dates, the start first."""
    sheet = _Sheet(annotations)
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
    if len(times) == 2:
        return SurvivalColumns(status, times[0], (times[1],), start)
    # One half of a pair of death and follow-up would drop the deaths, or date them early.
    for pair in (sheet.split, sheet.dates):
        if pair and times[0] in pair.ends and not _subject(status) and sheet.suits(status, pair):
            return replace(pair, status=status, start=start)
    columns = SurvivalColumns(status, times[0], (times[0],), start)
    check_deaths_are_used(columns, annotations)
    return columns


class _Sheet:
    """The columns that can play a part in survival."""

    def __init__(self, annotations: Joined) -> None:
        self._annotations = annotations
        self._distinct = annotations.values_of
        self._names = list(annotations.cells.columns)
        times = [name for name in self._names if self._count_times(name)]
        most_time_points = min(_MOST_TIME_POINTS, len(annotations.cells) / 2)
        self.durations = [name for name in times if self._count_times(name) > most_time_points]
        self.start = self._start()

        deaths, follow_up = _deaths_and_follow_up(times)
        self.split = SurvivalColumns(None, deaths[0], follow_up) if deaths and follow_up else None
        ends = [name for name in self._names if _has(f"{_DEATH}|{_FOLLOW_UP}", name)]
        dated = [name for name in ends if holds_dates(self._distinct(name))]
        death_dates, contacts = _deaths_and_follow_up(dated)
        self.dates = None
        if contacts:
            self.dates = SurvivalColumns(None, (death_dates or contacts)[0], contacts, self.start)
        self.has_deaths = bool(self.split or death_dates)

    @property
    def composites(self) -> list[SurvivalColumns]:
        """Overall survival from several columns, as yet without a status."""
        return list(filter(None, [self.split, self.dates if self.start else None]))

    def statuses_for(self, time: str) -> list[str]:
        def goes_with_time(name: str) -> bool:
            if not _subject(time) and _has(r"\b(outcome|state)\b", name):
                return self._says_who_is_dead(name)
            is_prefix = _words(time).startswith(f"{_words(name)} ")
            return (_has(_EVENT, name) or is_prefix) and _subject(name) == _subject(time)

        return [
            name
            for name in self._names
            if goes_with_time(name)
            and not _has(_TIME, name)
            and 0 < self._distinct(name).str.lower().nunique() <= _MOST_STATES
            and not holds_dates(self._distinct(name))
            and name not in self.durations
        ]

    def is_vital(self, status: str) -> bool:
        return _has(f"{_OVERALL}|{_DEATH}", status) or self._says_who_is_dead(status)

    def suits(self, status: str, columns: SurvivalColumns) -> bool:
        """Whether a status can go with a time of death: it is about death, or agrees with it."""
        if self.is_vital(status) or columns.event_time in columns.follow_up:
            return True
        rows = self._annotations.rows([status, columns.event_time])
        return rows[status][rows[columns.event_time].notna()].nunique() == 1

    def _says_who_is_dead(self, name: str) -> bool:
        return bool(self._distinct(name).str.lower().isin(_VITAL_STATES).any())

    def _count_times(self, name: str) -> int:
        """The distinct numbers in a column that is named like a duration."""
        is_bare = re.fullmatch("(overall )?survival|os|pfs|dfs|rfs", _words(name))
        if not (is_bare or _has(_TIME, name)) or _has(_NO_TIME, name):
            return 0
        values = self._distinct(name)
        return 0 if holds_dates(values) else int(values.str.contains(r"\d").sum())

    def _start(self) -> str | None:
        for pattern in _STARTS:
            for name in self._names:
                words = " ".join(re.sub(_FILLER, "", _words(name)).split())
                if re.fullmatch(pattern, words) and holds_dates(self._distinct(name)):
                    return name
        return None


def _deaths_and_follow_up(times: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    overall = [name for name in times if not _subject(name)]
    deaths = tuple(name for name in overall if _has(_DEATH, name))
    return deaths, tuple(name for name in overall if _has(_FOLLOW_UP, name))


def _precedence(columns: SurvivalColumns) -> tuple[int, bool, bool]:
    """By layout; then a status that is named like its time comes first, and then a vital one."""
    status = columns.status or ""
    named_alike = not set(_words(columns.event_time).split()).isdisjoint(_words(status).split())
    if columns.start:
        layout = 3
    elif len(columns.ends) > 1:
        layout = 1  # days_to_death with days_to_last_follow_up
    elif named_alike or _has(_OVERALL, columns.event_time):
        layout = 0  # OS_MONTHS
    else:
        layout = 2  # a bare time, or follow-up alone
    return layout, not named_alike, not _has(f"{_OVERALL}|{_DEATH}", status)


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
