"""The analyses that follow the search, in order. None may cost the labels."""

import math
from collections.abc import Callable, Container, Mapping
from typing import Any

import pandas as pd

from unshuffle._runtime.context import Failures
from unshuffle._runtime.parallel import side_by_side, thread_count
from unshuffle.analyses.associations import annotation_tables
from unshuffle.analyses.criteria import further_criteria
from unshuffle.analyses.figure_data import axis_shares
from unshuffle.analyses.follow_up import follow_up
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.analyses.hazards import hazard_ratios
from unshuffle.analyses.hierarchy import chosen_level, level_below
from unshuffle.analyses.layers import layer_tables
from unshuffle.analyses.markers import marker_tables
from unshuffle.analyses.metagenes import metagene_tables
from unshuffle.analyses.partitions import consensus_measures, evidence_tables
from unshuffle.analyses.robustness import robustness
from unshuffle.analyses.shades import shade_tables
from unshuffle.analyses.subgroups import subgroup_associations, subgroup_markers
from unshuffle.analyses.survival import survival_curves

Analysis = Callable[[Groups], Tables]

# Each under its name in a message that says that it failed. They run side by side, in this order.
# They may read the tables of `partition_tables`.
FIRST_ANALYSES: dict[str, Analysis] = {
    "The search for markers": marker_tables,
    "The variance along each axis": axis_shares,
}
VERDICT_ANALYSES: dict[str, Analysis] = {
    "The evidence for each group": chosen_level,
    "The search inside each group": level_below,
    "The comparison with the annotations": annotation_tables,
}
# These may run long after `discover` has returned, so they must not read the caller's matrix.
ANALYSES: dict[str, Analysis] = {
    "NMF": metagene_tables,
    "The measures of each consensus": consensus_measures,
    "The comparison with data that have no groups": evidence_tables,
    "The further criteria for k": further_criteria,
    "The survival analysis": survival_curves,
    "The Cox model": hazard_ratios,
    "The record of survival times": follow_up,
}
# These may also read the tables of the analyses above.
LATER_ANALYSES: dict[str, Analysis] = {
    "The check with other features and methods": robustness,
    "The contribution of each layer": layer_tables,
    "The record of values for the report's map": shade_tables,
    "The search for the subgroups' markers": subgroup_markers,
    "The comparison of the subgroups with the annotations": subgroup_associations,
}


def all_analyses() -> list[Analysis]:
    return [*(FIRST_ANALYSES | VERDICT_ANALYSES | ANALYSES | LATER_ANALYSES).values()]


def analyse(
    groups: Groups, beside: Mapping[str, Callable[[Groups], Any]], wanted: Container[object]
) -> dict[str, Any]:
    """Fill `groups.tables`. A table under a name that is taken is added to that one.

    The work that is done `beside` the `wanted` analyses gives its results under its names, unless
    it fails.
    """
    tables = groups.tables
    first, later = (
        {title: work for title, work in each.items() if work in wanted}
        for each in (FIRST_ANALYSES | VERDICT_ANALYSES | ANALYSES, LATER_ANALYSES)
    )
    steps = {"Describing the groups": first, "Checking them": later}
    steps["Checking them" if later else "Describing the groups"] |= beside
    results: dict[str, Any] = {}
    for step, works in steps.items():
        for title, result in _side_by_side(groups, step, works):
            if title in beside:
                results[title] = result
                continue
            with groups.failures.surviving(title):
                for name, table in result.items():
                    tables[name] = _added(tables[name], table) if name in tables else table
    return results


def _side_by_side(
    groups: Groups, step: str, works: Mapping[str, Callable[[Groups], Any]]
) -> list[tuple[str, Any]]:
    """The results of those that do not fail."""

    def attempt(title: str) -> tuple[Any, Failures]:
        failures = Failures()
        with failures.surviving(title):
            return works[title](groups), failures
        return None, failures

    # As many run at once as each then has threads of its own.
    n_jobs = math.ceil(math.sqrt(thread_count(groups.settings.n_jobs)))
    with groups.context.step(step):
        outcomes = dict(zip(works, side_by_side(attempt, list(works), n_jobs), strict=True))
    for _, failures in outcomes.values():
        groups.failures.extend(failures)
    return [(title, result) for title, (result, failures) in outcomes.items() if not failures]


def _added(table: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """As further rows if it has the same columns, and otherwise as columns."""
    if table.columns.equals(more.columns):
        return pd.concat([table, more], ignore_index=True)
    return table.assign(**more)
