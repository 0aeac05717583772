"""What the page says of each subgroup."""

from typing import Any

from unshuffle.analyses.associations import related
from unshuffle.discovery import Discovery
from unshuffle.discovery.names import marker_names
from unshuffle.discovery.verdicts import level_of

_MARKERS = 5
_ANNOTATIONS = 3


def subgroup_rows(found: Discovery) -> list[dict[str, Any]]:
    """None for a result that has no table of its subgroups' markers or annotations."""
    markers = found.subgroup_markers
    tests = found.subgroup_associations
    if markers.empty and tests.empty:
        return []
    rows = []
    for name, size in level_of(found, "below")[["group", "size"]].to_numpy():
        row = {"name": name, "size": size, "markers": [], "tests": []}
        if len(markers):
            row["markers"] = marker_names(found, markers[markers["group"] == name][:_MARKERS])
        if len(tests):
            own = tests[tests["group"] == name]
            row["tests"] = list(
                own[own["annotation"].isin(related(own))][:_ANNOTATIONS].itertuples()
            )
        rows.append(row)
    return rows
