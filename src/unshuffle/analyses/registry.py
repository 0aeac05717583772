"""The analyses that follow the search, in order. None may cost the labels."""

from collections.abc import Callable, Container

import pandas as pd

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
from unshuffle.analyses.partitions import partition_tables
from unshuffle.analyses.robustness import robustness
from unshuffle.analyses.subgroups import subgroup_associations, subgroup_markers
from unshuffle.analyses.survival import survival_curves

# Each under its name in a message that says that it failed. One may read the tables of those
# before it, as the check with other methods reads those of NMF.
ANALYSES: dict[str, Callable[[Groups], Tables]] = {
    "The evidence for each group": chosen_level,
    "The variance along each axis": axis_shares,
    "The record of survival times": follow_up,
    "The search inside each group": level_below,
    "NMF": metagene_tables,
    "The check with other features and methods": robustness,
    "The further criteria for k": further_criteria,
    "The comparison with the annotations": annotation_tables,
    "The survival analysis": survival_curves,
    "The Cox model": hazard_ratios,
    "The search for markers": marker_tables,
    "The contribution of each layer": layer_tables,
    "The search for the subgroups' markers": subgroup_markers,
    "The comparison of the subgroups with the annotations": subgroup_associations,
}


def analyse(groups: Groups) -> None:
    """Fill `groups.tables`. A table under a name that is taken is added to that one."""
    groups.tables.update(partition_tables(groups))
    run_analyses(groups)


def run_analyses(groups: Groups, skipped: Container[object] = ()) -> None:
    tables = groups.tables
    for title, analysis in ANALYSES.items():
        if analysis in skipped:
            continue
        groups.context.check()
        with groups.failures.surviving(title):
            for name, table in analysis(groups).items():
                tables[name] = _added(tables[name], table) if name in tables else table


def _added(table: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """As further rows if it has the same columns, and otherwise as columns."""
    if table.columns.equals(more.columns):
        return pd.concat([table, more], ignore_index=True)
    return table.assign(**more)
