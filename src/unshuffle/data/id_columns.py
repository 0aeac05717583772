"""Which column of a table about samples holds their ids."""

import re
from collections.abc import Iterable, Sequence

from unshuffle._core.wording import folded
from unshuffle.data.column_names import names_samples
from unshuffle.data.ids import (
    LEADING_ZEROS,
    SAMPLE_SPELLINGS,
    TCGA_PATIENT,
    Matches,
    is_tcga_sample,
    match_ids,
)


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
    # Zeros were lost on one side only if none is left there. Otherwise 01005 is not 1005.
    padded = [any(re.fullmatch(r"0\d+", name) for name in names) for names in (samples, ids)]
    spellings = (*SAMPLE_SPELLINGS, LEADING_ZEROS) if sum(padded) == 1 else SAMPLE_SPELLINGS
    return match_ids(samples, ids, spellings)


def count_known(cells: Iterable[str], samples: list[str]) -> int:
    """How many of the samples are among the cells."""
    return match_samples(samples, list(dict.fromkeys(map(str, cells)))).found if samples else 0


def id_column(columns: Sequence[tuple[str, list[str]]], samples: Sequence[str]) -> int | None:
    """Choose among (name, cells). Numbers match by chance: ages do, and so do row numbers."""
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
        if not numeric or names_samples(name) or whole or (place == 0 and not running):
            counts[place] = found
            merits[place] = 0 if numeric else found, names_samples(name), not running, found, exact
    candidates = [place for place, found in counts.items() if found >= 0.8 * max(counts.values())]
    return max(candidates, key=merits.__getitem__, default=None)
