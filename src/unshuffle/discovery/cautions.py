"""What a verdict adds when the groups may not be what they seem."""

from typing import Any

from unshuffle._core.wording import listed
from unshuffle.preprocessing import DEPTH
from unshuffle.search.evidence import ALPHA

_NOTABLE = 0.3  # in a large cohort, far weaker ties are significant


def caution(found: Any) -> str:
    if found.k == 1 and (names := found.settings.get("adjust")):
        return f"Any groups that coincide with {_quoted(names)} were removed with it."
    repeats = found.repeats.sum()
    if found.k == 1 and 3 * repeats >= found.labels.count():
        distinct = found.labels.count() - repeats
        return f"Near-identical repeats counted once, which leaves {distinct:,} to be compared."
    if names := found.confounders:
        still = " still" if set(names) & set(found.settings.get("adjust", ())) else ""
        evened = ""
        if DEPTH in names:
            evened = " Depth was evened out first, and kinds of cells can differ in it by nature."
        return (
            f"But the groups{still} follow {_quoted(names)}, so they may be a technical effect and "
            f"not biology.{evened}"
        )
    partly = [
        row.annotation
        for row in found.associations.itertuples()
        if row.technical and row.q_value <= ALPHA and row.strength >= _NOTABLE
    ]
    return f"They go in part with {_quoted(partly)}, which is technical." if partly else ""


def _quoted(names: list[str]) -> str:
    return listed([f"'{name}'" for name in names], 3)
