"""The answer in plain words."""

from typing import TYPE_CHECKING

from unshuffle._core.wording import counted, listed
from unshuffle.discovery._annotations import DEPTH
from unshuffle.discovery._evidence import ALPHA

if TYPE_CHECKING:
    from unshuffle.discovery._result import Discovery

_NOTABLE = 0.3  # in a large cohort, far weaker ties are significant


def verdict(found: "Discovery") -> str:
    return " ".join(filter(None, [_structure(found), _caution(found)]))


def _structure(found: "Discovery") -> str:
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


def _caution(found: "Discovery") -> str:
    if found.k == 1 and (names := found.settings.get("adjust")):
        return f"Any groups that coincide with {_quoted(names)} were removed with it."
    repeats = found.samples["flag"].str.startswith("repeat").sum()
    if found.k == 1 and 3 * repeats >= found.labels.count():
        distinct = found.labels.count() - repeats
        return f"Near-identical repeats counted once, which leaves {distinct:,} to be compared."
    if names := found.confounders:
        still = " still" if set(names) & set(found.settings.get("adjust", ())) else ""
        evened = " Depth was evened out first, and kinds of cells can differ in it by nature."
        return (
            f"But the groups{still} follow {_quoted(names)}, so they may be a technical effect and "
            f"not biology.{evened * (DEPTH in names)}"
        )
    partly = [
        row.annotation
        for row in found.associations.itertuples()
        if row.technical and row.q_value <= ALPHA and row.strength >= _NOTABLE
    ]
    return f"They go in part with {_quoted(partly)}, which is technical." if partly else ""


def _quoted(names: list[str]) -> str:
    return listed([f"'{name}'" for name in names], 3)
