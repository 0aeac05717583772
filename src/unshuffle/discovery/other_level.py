"""A result whose groups are the level above or below those that the search chose."""

from dataclasses import replace
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.analyses.criteria import further_criteria
from unshuffle.analyses.figure_data import axis_shares
from unshuffle.analyses.hierarchy import chosen_level, level_below
from unshuffle.analyses.partitions import consensus_measures, evidence_tables
from unshuffle.analyses.registry import all_analyses, analyse
from unshuffle.discovery.cohort import checked_groups, groups_of
from unshuffle.discovery.figure_choices import FIGURE_TABLES, choices, level_column
from unshuffle.discovery.meaning import enriched_like, with_gene_symbols
from unshuffle.discovery.names import with_names
from unshuffle.discovery.steps import MODEL, predictor_of

# The tables that are the same at every level.
_OF_THE_SEARCH = ("survey", "evidence", "coordinates", "axes", "background", *FIGURE_TABLES)


def check_level(found: Any, level: str) -> None:
    check_choice("level", level, ["above", "chosen", "below"])
    if (count := found.samples[level_column(found, level)].replace("", None).nunique()) > MAX_K:
        raise InputError(f"The level {level} has {count} groups, and the limit is {MAX_K}.")


def at_level(found: Any, level: str) -> Any:
    """Its groups are numbered from the largest, and named as they were: 1a, B, or by the user."""
    check_level(found, level)
    if level == "chosen":
        return found
    checked_groups(found, "Another level")
    cells = found.samples[level_column(found, level)]
    sizes = cells[cells != ""].value_counts().sort_index()
    marks = sizes.sort_values(ascending=False, kind="stable").index
    numbers = {mark: number for number, mark in enumerate(marks, 1)}
    labels = cells.map(numbers).astype("Int64")

    groups = groups_of(found, labels)
    groups.tables.update(
        samples=_samples(found.samples, labels),
        groups=_rows(found.groups, numbers),
    )
    of_the_search = {chosen_level, level_below, axis_shares}
    of_the_search |= {consensus_measures, evidence_tables, further_criteria}
    wanted = set(all_analyses()) - of_the_search
    with one_blas_thread():
        predictor = analyse(groups, {MODEL: predictor_of}, wanted).get(MODEL)

    steps = [
        f"Took the level {level} the {found.k} groups. A sample's confidence is still that of its "
        "group in the search."
    ]
    if len(found.survival) and not groups.annotations.endpoints:
        steps.append("Survival was left out, because this result does not hold each one's time.")
    settings = {name: s for name, s in found.settings.items() if name not in ("names", "colours")}
    settings |= {"level": level, "test": settings["test"] | {"chosen": False}}
    if "level" in choices(found):
        settings["figures"] = {name: c for name, c in choices(found).items() if name != "level"}
    kept = {name: found.tables[name] for name in _OF_THE_SEARCH if name in found.tables}
    moved = replace(
        found,
        k=len(marks),
        tables=groups.tables | kept,
        predictor=predictor,
        steps=[*found.steps, *steps],
        settings=settings,
        failures=list(groups.failures),
    )
    moved = enriched_like(with_gene_symbols(moved, found.symbol_of), found, groups.matrix)
    names = {n: found.names.get(mark) or _former(mark, n) for mark, n in numbers.items()}
    colours = found.settings.get("colours", {})
    return with_names(moved, names, {numbers[m]: c for m, c in colours.items() if m in numbers})


def _former(mark: str, number: int) -> str:
    if not mark.isdecimal():
        return mark
    return "" if mark == str(number) else f"Former group {mark}"


def _samples(samples: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """As they are before any analysis."""
    return samples.drop(columns=samples.filter(regex="group_name$").columns).assign(
        group=labels,
        supergroup="",
        subgroup=labels.astype("string").fillna("").astype(str),
        nmf_group=pd.Series(None, samples.index, "Int64"),
    )


def _rows(groups: pd.DataFrame, numbers: dict[str, int]) -> pd.DataFrame:
    """The rows of the table `groups` that become the chosen level."""
    rows = groups.drop(columns="group_name", errors="ignore").set_index("group").loc[list(numbers)]
    texts = {mark: str(number) for mark, number in numbers.items()}
    nearest = [texts.get(mark, "") for mark in rows["nearest"]]
    return rows.assign(level="chosen", parent="", nearest=nearest).rename(texts).reset_index()
