"""What a verdict adds when the groups may not be what they seem."""

from typing import Any

from unshuffle._core.wording import listed
from unshuffle.analyses.associations import related, without_incidental
from unshuffle.discovery.names import called
from unshuffle.search.thresholds import ALPHA

_NOTABLE = 0.3  # in a large cohort, far weaker ties are significant


def caution(found: Any) -> str:
    sentences = [_technical(found), _removed(found), _protected(found), sex_caution(found)]
    return " ".join(filter(None, sentences))


def sex_caution(found: Any) -> str:
    splits = found.sex_splits
    if splits.empty:
        return ""
    pairs = splits[["group", "other"]].drop_duplicates().to_numpy()
    genes = listed(list(splits["gene"].unique()[:3]))
    which = "The groups"
    if found.k > 2:
        named = [f"{called(found, group)} and {called(found, other)}" for group, other in pairs]
        which = f"Groups {', and groups '.join(named[:3])}{', among others,' if named[3:] else ''}"
    return f"{which} differ mainly in sex genes ({genes}), so they are probably male and female."


def _removed(found: Any) -> str:
    if found.removed_with.empty:
        return ""
    return " ".join(
        f"Removing '{batch}' also removed much of {_quoted(list(names))}, which went with it, so "
        f"this result says nothing about {'them' if len(names) > 1 else 'that'}."
        for batch, names in found.removed_with.groupby("adjusted")["annotation"]
    )


def _protected(found: Any) -> str:
    names = [n for n in related(found.associations) if n in found.settings.get("protect", ())]
    if not names:
        return ""
    return (
        f"The adjustment protected {_quoted(names)}, so the groups' agreement with "
        f"{'them' if len(names) > 1 else 'it'} is no independent evidence."
    )


def _technical(found: Any) -> str:
    if found.k == 1 and (names := found.settings.get("adjust")):
        return f"Any groups that coincide with {_quoted(names)} were removed with it."
    repeats = found.repeats.sum()
    if found.k == 1 and 3 * repeats >= found.labels.count():
        distinct = found.labels.count() - repeats
        return f"Near-identical repeats counted once, which leaves {distinct:,} to be compared."
    if names := found.confounders:
        still = " still" if set(names) & set(found.settings.get("adjust", ())) else ""
        return (
            f"But the groups{still} follow {_quoted(names)}, so they may be a technical effect and "
            "not biology."
        )
    partly = [
        row.annotation
        for row in without_incidental(found.associations).itertuples()
        if row.technical and row.q_value <= ALPHA and row.strength >= _NOTABLE
    ]
    return f"They go in part with {_quoted(partly)}, which is technical." if partly else ""


def _quoted(names: list[str]) -> str:
    return listed([f"'{name}'" for name in names], 3)
