"""A result in a few lines."""

from typing import Any

from unshuffle._core.wording import counted, listed

_LINE = 150  # characters of a description
_MOST_SUBGROUPS = 12
_MEASURES = ("stability", "cohesion", "silhouette", "agreement", "seconds", "ari", "nmi")


def fit_answer(found: Any) -> list[str]:
    lines = _groups(found)
    if len(found.descriptions):
        if len(lines) == 1 or found.source["n_features"] <= 40:
            lines[1:] = [
                f"  Group {group}: {text[:_LINE]}{'…' if len(text) > _LINE else ''}"
                for group, text in found.descriptions["description"].items()
                if text
            ]
        lines.append(f"The groups explain {found.descriptions['share'].sum():.1%} of the scatter.")
    return [*lines, *(_associations(found) if len(found.associations) else [])]


def _groups(found: Any) -> list[str]:
    lines = [found.verdict]
    of_pixels = len(found.tables.get("pictures", ())) > 0
    telling = len(found.markers) > 0 and found.source["n_features"] > 3 and not of_pixels
    for group, markers in found.markers.groupby("group") if telling else ():
        lines.append(f"  Group {group} is marked by {listed(list(markers['feature'][:3]))}.")
    return lines


def search_answer(found: Any) -> list[str]:
    lines = _groups(found)
    if len(found.splits):
        groups = [parent for parent in found.splits["parent"] if parent.isdecimal()]
        lines.append(f"Groups that split again: {listed(groups, found.k)}.")
    if len(markers := found.subgroup_markers) and markers["group"].nunique() <= _MOST_SUBGROUPS:
        for group, ids in markers.groupby("group", sort=False)["feature"]:
            lines.append(f"  Subgroup {group} is marked by {listed(list(ids[:3]))}.")
    if len(found.metagenes):
        others = len(found.disagreements)
        lines.append(
            f"NMF places {counted(others, 'sample')} differently: "
            f"{listed(list(found.disagreements.index), 3)}."
            if others
            else "NMF places every sample in the same group."
        )
    if tried := len(found.robustness):
        held = found.robustness["holds"].sum()
        lines.append(
            f"With other features or methods, {held} of {tried} runs give back every group."
        )
    if len(found.associations):
        lines += _associations(found)
    return lines


def _associations(found: Any) -> list[str]:
    from unshuffle.analyses.associations import related, without_incidental

    table = without_incidental(found.associations)
    survival, others = (table[(table["kind"] == "survival") == side] for side in (True, False))
    lines = [
        f"Survival ({row.annotation}): log-rank p = {row.p_value:.2g}, corrected {row.q_value:.2g}."
        for row in survival.itertuples()
    ]
    if clear := related(others):
        return [f"The groups go with {listed(clear)}.", *lines]
    if len(others):
        tested = listed(list(others["annotation"]))
        return [f"No annotation goes with the groups (tested: {tested}).", *lines]
    return lines


def comparison_answer(found: Any) -> list[str]:
    columns = [name for name in _MEASURES if name in found.methods]
    width = max(len("method"), *map(len, found.methods.index))
    lines = ["  ".join([f"{'method':{width}}", *(f"{name:>5}" for name in columns)])]
    for method, row in found.methods.iterrows():
        cells = [f"{row[name]:{max(len(name), 5)}.2f}" for name in columns]
        lines.append(
            "  ".join([f"{method:{width}}", *([row["problem"]] if row["problem"] else cells)])
        )
    return [*lines, "", found.reason, *fit_answer(found)]


def resolution_answer(found: Any) -> list[str]:
    if not found.settings["mismatches"]:
        return [found.verdict]
    counts = [
        f"{k:,}{'' if proven else ' or fewer'} at {allowed}"
        for allowed, k, _, proven in found.survey.itertuples()
    ]
    return [found.verdict, f"By the mismatches allowed: {listed(counts, len(counts))}."]


def validation_answer(found: Any) -> list[str]:
    lines = [
        f"  Group {row.Index}: in-group proportion {row.in_group_proportion:.2f} "
        f"({row.null_proportion:.2f} without groups), agreement of the markers {row.agreement:.2f}."
        for row in found.replication.dropna(subset="q_value").itertuples()
    ]
    return [found.verdict, *lines, *(_associations(found) if len(found.associations) else [])]


def prediction_answer(placed: Any) -> str:
    sizes = placed["group"].value_counts().sort_index()
    parts = [f"{size:,} in group {group}" for group, size in sizes.items()]
    if left := placed["group"].isna().sum():
        parts.append(f"{left:,} unassigned")
    return f"{counted(len(placed), 'sample')}: {listed(parts, 60)}."
