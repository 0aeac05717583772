"""Which column of a table about samples holds their ids."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from unshuffle._core.wording import folded
from unshuffle.data.column_names import names_samples
from unshuffle.data.id_parts import Column, paired_ids, without_shared_ends
from unshuffle.data.ids import (
    LEADING_ZEROS,
    SAMPLE_SPELLINGS,
    TCGA_PATIENT,
    Matches,
    is_tcga_sample,
    match_ids,
)

_SHARED_ENDS = "the start or end that all ids share"


class IdColumn(NamedTuple):
    place: int | None  # among the columns; None if the ids are made of two
    name: str
    cells: list[str]
    found: int  # how many of the samples it names


def names_patients(name: str) -> bool:
    """Whether a column of ids with this name stands for people, who may have many records."""
    people = "patient|case|subject|participant|donor|person|individual|submitter"
    return re.search(people, folded(name)) is not None and "sample" not in folded(name)


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells run 1, 2, 3 or 0, 1, 2 and so on, which is never a measurement."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, base)) for base in (0, 1)
    )


def match_samples(samples: Sequence[str], ids: Sequence[str]) -> Matches:
    matches = _match_whole(samples, ids)
    if matches.found:
        return matches
    # Only one side is cut: tumour_1 is not normal_1. Nor is it the row that is numbered 1.
    if (cut := without_shared_ends(samples, ids)) and not _are_row_numbers(ids):
        matches = _match_whole(cut, ids)
    elif (cut := without_shared_ends(ids, samples)) and not _are_row_numbers(samples):
        matches = _match_whole(samples, cut)
    if not matches.found:
        return matches
    return matches._replace(respelt={_SHARED_ENDS: np.flatnonzero(matches.places >= 0)})


def _match_whole(samples: Sequence[str], ids: Sequence[str]) -> Matches:
    # Zeros were lost on one side only if none is left there. Otherwise 01005 is not 1005.
    padded = [any(re.fullmatch(r"0\d+", name) for name in names) for names in (samples, ids)]
    spellings = (*SAMPLE_SPELLINGS, LEADING_ZEROS) if sum(padded) == 1 else SAMPLE_SPELLINGS
    return match_ids(samples, ids, spellings)


def _are_row_numbers(ids: Sequence[str]) -> bool:
    return first_row_number(ids) is not None


def first_row_number(ids: Sequence[str]) -> int | None:
    """0 or 1, if the ids count up from there, in whatever order."""
    distinct = set(ids)
    base = int("0" not in distinct)
    return base if all(str(base + row) in distinct for row in range(len(ids))) else None


def count_known(cells: Iterable[str], samples: list[str]) -> int:
    """How many of the samples are among the cells."""
    return match_samples(samples, list(dict.fromkeys(map(str, cells)))).found if samples else 0


def id_column(columns: Sequence[Column], samples: Sequence[str]) -> IdColumn | None:
    """The column that names the samples, or else the two that do so together."""
    single = _best_column(columns, samples)
    found = single.found if single else 0
    if found < len(samples) / 2 and (pair := paired_ids(columns, samples)):
        paired = _best_column([pair], samples)
        if paired and paired.found > max(found, 1):
            return paired._replace(place=None)
    return single


def _best_column(columns: Sequence[Column], samples: Sequence[str]) -> IdColumn | None:
    """Numbers match by chance: ages do, and so do row numbers."""
    # In a table of samples, a patient's normal tissue must not take the row of their tumour.
    rows_are_samples = any(map(is_tcga_sample, samples)) and any(
        any(map(is_tcga_sample, cells)) for name, cells in columns if "matched" not in name.lower()
    )
    counts = {}
    merits = {}
    for place, (name, cells) in enumerate(columns):
        distinct = [cell for cell in dict.fromkeys(cells) if cell]
        matches = match_samples(samples, distinct)
        if not (found := matches.found):
            continue
        if rows_are_samples and TCGA_PATIENT.difference in matches.respelt:
            continue
        exact = found - sum(map(len, matches.respelt.values()))
        numeric = sum(map(str.isdecimal, distinct)) > len(distinct) / 2
        running = counts_rows(cells)
        whole = found in (len(samples), len(distinct)) and len(distinct) > len(cells) / 2
        uncut = _SHARED_ENDS not in matches.respelt
        is_headed = names_samples(name)
        if not numeric or is_headed or (uncut and (whole or (place == 0 and not running))):
            counts[place] = found
            merits[place] = uncut, 0 if numeric else found, is_headed, not running, found, exact
    candidates = [place for place, found in counts.items() if found >= 0.8 * max(counts.values())]
    best = max(candidates, key=merits.__getitem__, default=None)
    return None if best is None else IdColumn(best, *columns[best], counts[best])
