"""The answer of a search, in plain words."""

from typing import Any

from unshuffle._core.wording import counted, listed
from unshuffle.discovery.cautions import caution


def search_verdict(found: Any) -> str:
    return " ".join(filter(None, [_structure(found), caution(found)]))


def _structure(found: Any) -> str:
    samples = f"The {counted(found.labels.count(), 'sample')}"
    groups = f"{found.k} groups, of {listed([f'{size:,}' for size in found.sizes], found.k)}"
    p = f"(p = {found.p_value:.2f})"
    if found.chosen_by == "user":
        test = {
            "groups": f"The data do hold groups {p}, though not necessarily this many.",
            "continuum": f"The data look more like a continuum {p}, so the cut is arbitrary.",
            "none": f"The data show no groups {p}, so the cut is arbitrary.",
        }
        return f"{samples} were divided as you asked into {groups}. {test[found.structure]}"
    return {
        "groups": f"{samples} fall into {groups}. Data without groups rarely "
        f"separate this well {p}.",
        "continuum": f"No groups: {samples.lower()} look like a continuum. They differ by "
        f"degrees, with no clear gap between them {p}.",
        "none": f"No groups: {samples.lower()} separate no better than data without groups {p}.",
    }[found.structure]
