"""The analyses that follow the search, in order. None may cost the labels."""

from collections.abc import Callable

from unshuffle.analyses.associations import annotation_tables
from unshuffle.analyses.criteria import further_criteria
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.analyses.markers import marker_tables
from unshuffle.analyses.metagenes import metagene_tables
from unshuffle.analyses.partitions import partition_tables
from unshuffle.analyses.robustness import robustness
from unshuffle.analyses.subgroups import subgroups
from unshuffle.analyses.survival import survival_curves

# Each under its name in a message that says that it failed. One may read the tables of those
# before it, as the check with other methods reads those of NMF.
ANALYSES: dict[str, Callable[[Groups], Tables]] = {
    "The search inside each group": subgroups,
    "NMF": metagene_tables,
    "The check with other features and methods": robustness,
    "The further criteria for k": further_criteria,
    "The comparison with the annotations": annotation_tables,
    "The survival analysis": survival_curves,
    "The search for markers": marker_tables,
}


def analyse(groups: Groups) -> None:
    """Fill `groups.tables`. A table under a name that is taken adds its columns to that one."""
    tables = groups.tables
    tables |= partition_tables(groups)
    for title, analysis in ANALYSES.items():
        groups.context.check()
        with groups.failures.surviving(title):
            for name, table in analysis(groups).items():
                tables[name] = tables[name].assign(**table) if name in tables else table
