"""Survival columns: which they are, and which value means that the event happened."""

import re
from typing import NamedTuple

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.discovery._annotations.cells import as_numbers
from unshuffle.discovery._annotations.technical import words_of

_TIME = r"\b(time|months?|mo|days?|years?|yrs|weeks?|futime|stime)\b"
_EVENT = r"\b(event|status|dead|death|died|deceased|fustat|censor|censored|censoring|cens)\b"
_FILLER = r"\b(os|overall|survival|surv|vital|follow ?up|fu|last|in|to|of|ind|indicator)\b"
_HAPPENED = re.compile(
    r"1(:.*)?|true|t|yes|y|event|dead|died|death|deceased|dod|relapsed?|recurr(ed|ence)|"
    r"(recurred/)?progress(ed|ion)"
)
_NOT_YET = re.compile(
    r"0(:.*)?|false|f|no|n|censored|alive|living|ned|awd|no .+|(disease|relapse|event)[ -]?free"
)


class Endpoint(NamedTuple):
    time_column: str
    event_column: str
    time: pd.Series  # by sample; NaN where either is unknown
    happened: pd.Series
    note: str


def endpoint(text: pd.DataFrame, time_column: str, event_column: str, value: str = "") -> Endpoint:
    """`value` is the one in `event_column` that marks an event, where the words do not say."""
    time, states = (
        as_numbers(text[time_column]),
        text[event_column].dropna().astype(str).str.lower(),
    )
    if len(bad := text[time_column][~(time >= 0)].dropna()):
        raise InputError(
            f"'{time_column}' cannot be the survival time: it is '{bad.iloc[0]}' for "
            f"'{bad.index[0]}', where a number from 0 up is needed."
        )
    states = states.str.replace(r"^(\d)[.,]0$", r"\1", regex=True)
    happened = _happened(states, event_column, value.strip().lower())
    time = time.where(time.index.isin(states.index))
    timed = time.notna()[states.index]
    if not happened[timed].any():
        raise InputError(
            f"No sample has both a time in '{time_column}' and an event in '{event_column}'. "
            "One column must give the time of the event or, without one, of the last follow-up."
        )
    if happened[timed].all() and not happened.all():
        raise InputError(
            f"'{time_column}' is empty for every sample without an event. It must give their time "
            "of follow-up too."
        )
    events = [f"'{state}'" for state in sorted(set(states[happened]))]
    note = (
        f"Survival is '{time_column}', with an event where '{event_column}' is {listed(events)}: "
        f"{counted(happened[timed].sum(), 'event')} among {counted(timed.sum(), 'sample')}."
    )
    return Endpoint(
        time_column, event_column, time, happened.reindex(time.index, fill_value=False), note
    )


def _happened(states: pd.Series, column: str, value: str) -> pd.Series:
    levels = sorted(set(states))
    if value:
        values = [value] if value in levels else [part.strip() for part in value.split(",")]
        if absent := [each for each in values if each not in levels]:
            raise InputError(f"'{column}' never is '{absent[0]}'; it holds {listed(levels)}.")
        return states.isin(values)
    happened, not_yet = (states.map(p.fullmatch).notna() for p in (_HAPPENED, _NOT_YET))
    # Under some names 1 or yes means an event in one study, and its absence in another.
    name, answers = words_of(column), set(levels) <= {*"tfyn", "true", "false", "yes", "no"}
    either_way = (answers or set(levels) <= {"0", "1"}) and (
        re.search(r"cens|cnsr|alive|living|surviv(ed|or|al$)|free$", name)
        or (answers and re.search("surviv|status|vital", name))
    )
    if either_way or not (happened | not_yet).all():
        raise InputError(
            f"'{column}' holds {listed(levels)}, and it is not plain which means that the event "
            f"happened. Say so by giving the event as '{column}=VALUE'."
        )
    return happened


def recognised_endpoints(text: pd.DataFrame) -> tuple[list[Endpoint], list[str]]:
    """Pairs such as time and status, OS_MONTHS and OS_STATUS, or PFI.time and PFI."""

    def stem(name: str) -> str:
        return "".join(re.sub(f"{_TIME}|{_EVENT}|{_FILLER}", "", words_of(name)).split())

    def is_time(name: str) -> bool:
        bare = re.fullmatch("(overall )?survival|os|pfs|dfs|rfs", words_of(name))
        return bool(re.search(_TIME, words_of(name)) or bare) and as_numbers(
            text[name]
        ).nunique() > min(5, text[name].count() / 2)

    times = list(filter(is_time, text))
    found, doubts = {}, {}
    for time in times:
        for event in text.columns.difference(times, sort=False):
            named = re.search(_EVENT, words_of(event)) or words_of(time).startswith(
                words_of(event) + " "
            )
            if (
                named
                and stem(event) == stem(time)
                and stem(time) not in found
                and text[event].nunique() <= 4
            ):
                try:
                    found[stem(time)] = endpoint(text, time, event)
                except InputError as error:
                    doubts[stem(time)] = f"Survival was not analysed. {error}"
    return list(found.values()), [doubt for key, doubt in doubts.items() if key not in found]
