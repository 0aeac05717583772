"""The answer of a search, in plain words."""

from typing import Any

import pandas as pd

from unshuffle._core.wording import counted, listed, p_text
from unshuffle.discovery.cautions import caution
from unshuffle.discovery.names import called, sizes_by_name
from unshuffle.search.support import CUT, FAINT, OVERLAPPING, SEPARATE

# What is said of one group, and of several.
_MOST_SIZES = 8
_SUPPORT = {
    SEPARATE: ("is clearly separate", "are clearly separate"),
    OVERLAPPING: ("overlaps another but is stable", "overlap but are stable"),
    CUT: ("is a mere cut of a continuum", "are mere cuts of a continuum"),
    FAINT: ("differs only faintly", "differ only faintly"),
}


def search_verdict(found: Any) -> str:
    if found.k == 1:
        sentences = [_no_groups(found)]
    else:
        sentences = [_groups(found), _support(found), _test(found), _levels(found)]
    return " ".join(filter(None, [*sentences, caution(found)]))


def level_of(found: Any, level: str) -> pd.DataFrame:
    """Some rows of `groups`. A result of version 0.6 or earlier has none."""
    groups = found.groups
    return groups[groups["level"] == level] if len(groups) else groups


def _no_groups(found: Any) -> str:
    samples = f"the {counted(found.labels.count(), 'sample')}"
    p = f"({p_text(found.p_value)})"
    if found.structure == "continuum":
        return (
            f"No groups: {samples} look like a continuum. They differ by degrees, with no clear "
            f"gap between them {p}."
        )
    if found.structure == "faint":
        return (
            f"No groups, only a faint split: {samples} divide better than data without groups {p}, "
            "but hardly any feature differs twofold. A hidden batch would look like this. The "
            "split is in the column subgroup."
        )
    return f"No groups: {samples} separate no better than data without groups {p}."


def _groups(found: Any) -> str:
    samples = f"The {counted(found.labels.count(), 'sample')}"
    sizes = found.sizes
    groups = f"{found.k} groups, of {_sizes(sizes.tolist())}"
    if any(str(group) in found.names for group in sizes.index):
        groups = f"{found.k} groups: {sizes_by_name(found)}"
    if level := found.settings.get("level"):
        return f"At a level {level} the one that the search chose, {samples.lower()} form {groups}."
    if found.chosen_by == "user":
        return f"{samples} were divided as you asked into {groups}."
    if supported := found.settings.get("supported_k"):
        return (
            f"{samples} hold {supported} groups, a number that you ruled out. They were divided "
            f"into {groups}."
        )
    if found.chosen_by == "replicates":
        return f"{samples} fall into {groups}, which look like sets of replicates."
    return f"{samples} fall into {groups}."


def _sizes(sizes: list[int]) -> str:
    if len(set(sizes)) == 1 and len(sizes) > 3:
        return f"{sizes[0]:,} each"
    if len(sizes) > _MOST_SIZES:
        return f"{min(sizes):,} to {max(sizes):,} each"
    return listed([f"{size:,}" for size in sizes], _MOST_SIZES)


def _support(found: Any) -> str:
    chosen = level_of(found, "chosen")
    if chosen.empty or found.structure not in ("groups", "faint"):
        return ""
    clauses = []
    for support, (of_one, of_several) in _SUPPORT.items():
        names = [called(found, group) for group in chosen["group"][chosen["support"] == support]]
        if len(names) == found.k:
            return f"{'Both' if found.k == 2 else 'All'} {of_several}."
        if len(names) > 6:
            clauses.append(f"{len(names)} of them {of_several}")
        elif len(names) > 1:
            clauses.append(f"groups {listed(names, 6)} {of_several}")
        elif names:
            clauses.append(f"group {names[0]} {of_one}")
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _test(found: Any) -> str:
    """The p-value, beside the claim that was tested."""
    p = f"({p_text(found.p_value)})"
    test = found.settings.get("test", {})
    if found.structure == "continuum":
        return f"The data look more like a continuum {p}, so the cut is arbitrary."
    if found.structure == "none":
        return f"The data show no groups {p}, so the cut is arbitrary."
    if test.get("chosen"):
        return f"Data without groups rarely have such gaps {p}."
    if "sets" in test:
        division = f"into {test['sets']} sets"
        if test["sets"] == found.k:
            division = "which is not exactly this one"
        return f"Chance does not explain their clearest division, {division} {p}."
    return f"The data do hold groups {p}, though that test does not say how many."


def _levels(found: Any) -> str:
    clauses = []
    if len(above := level_of(found, "above")):
        clauses.append(f"join into {len(above)} larger sets")
    if len(below := level_of(found, "below")):
        parents = [called(found, group) for group in below["parent"].unique()]
        which = f"{len(parents)} of them split"
        if len(parents) in (1, found.k):
            which = "each splits" if len(parents) == found.k else f"group {parents[0]} splits"
        clauses.append(f"{which} again")
    if not clauses:
        return ""
    sentence = ", and ".join(clauses)
    return f"They {sentence}." if len(above) else f"{sentence[0].upper()}{sentence[1:]}."


def chosen_k_step(k: int, structure: str, p_value: float) -> str:
    """For a single fit that took its k from the search."""
    test = {
        "groups": "Its test finds groups",
        "faint": "No groups: its test finds only a faint split",
        "continuum": "No groups: by its test the samples look like a continuum",
        "none": "No groups: its test finds none",
    }
    return (
        f"No k was given, so {k} was used, the best by discover. "
        f"{test[structure]} ({p_text(p_value)})."
    )
