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
                f"  Group {_called(found, group)}: {text[:_LINE]}{'…' if len(text) > _LINE else ''}"
                for group, text in found.descriptions["description"].items()
                if text
            ]
        lines.append(f"The groups explain {found.descriptions['share'].sum():.1%} of the scatter.")
    lines += _gene_sets(found)
    return [*lines, *(_associations(found) if len(found.associations) else [])]


def _called(found: Any, group: object) -> str:
    from unshuffle.discovery.names import called

    return called(found, group)


def _groups(found: Any) -> list[str]:
    lines = [found.verdict]
    of_pixels = len(found.tables.get("pictures", ())) > 0
    telling = len(found.markers) > 0 and found.source["n_features"] > 3 and not of_pixels
    for group, markers in found.markers.groupby("group") if telling else ():
        lines.append(f"  Group {_marked(found, group, markers)}")
    return lines


def _marked(found: Any, group: object, markers: Any) -> str:
    from unshuffle.discovery.names import marker_names

    return f"{_called(found, group)} is marked by {listed(marker_names(found, markers[:3]))}."


def _gene_sets(found: Any) -> list[str]:
    from unshuffle.analyses.enrichment import leading_sets

    lines = [
        f"  Group {_called(found, group)}: {'; '.join(sets['gene_set'])}"
        for group in range(1, found.k + 1)
        if len(sets := leading_sets(found.enrichment, group, 2))
    ]
    return ["The gene sets that describe them best:", *lines] if lines else []


def search_answer(found: Any) -> list[str]:
    lines = [*_groups(found), *_gene_sets(found), *map(_layer, found.layers.itertuples())]
    if len(found.removed_with) and not found.settings.get("protect"):
        lines.append("--protect COLUMN keeps an annotation's effect, if it varies within batches.")
    if len(found.splits):
        groups = [parent for parent in found.splits["parent"] if parent.isdecimal()]
        named = listed([f"group {group}" for group in groups], found.k)
        lines.append(f"There are subgroups in {named}.")
    if len(markers := found.subgroup_markers) and markers["group"].nunique() <= _MOST_SUBGROUPS:
        for group, own in markers.groupby("group", sort=False):
            lines.append(f"  Subgroup {_marked(found, group, own)}")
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
    return [*lines, *_hazards(found)]


def _hazards(found: Any) -> list[str]:
    """For each endpoint, the groups' rows of the Cox model."""
    hazards = found.hazards
    covariates = found.settings.get("covariates")
    lines = []
    for endpoint, model in hazards.groupby("endpoint", sort=False) if len(hazards) else ():
        rows = model.dropna(subset=["group", "hazard_ratio"])
        ratios = [
            f"{row.hazard_ratio:.2f} ({row.lower:.2f} to {row.upper:.2f}) in group "
            f"{_called(found, row.group)}"
            for row in rows.itertuples()
        ]
        if ratios:
            adjusted = f", adjusted for {listed(covariates)}" if covariates else ""
            against, note = rows[["reference", "note"]].iloc[0]
            against = f"group {_called(found, against.split()[-1])}"
            adjusted += f" ({note})" if note else ""
            lines.append(
                f"Hazard ratio ({endpoint}) against {against}{adjusted}: {listed(ratios)}."
            )
    return lines


def _layer(row: Any) -> str:
    reason = "it looks like noise" if row.role == "noise" else "too many samples lack it"
    part = f"weight {row.weight:.2f}" if row.role == "searched" else f"not searched, as {reason}"
    line = f"Layer {row.layer}: {part}"
    if getattr(row, "explained", -1) >= 0:
        line += f"; the groups explain {row.explained:.0%} of its variance"
    return f"{line}."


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
        f"  Group {_called(found, row.Index)}: in-group proportion {row.in_group_proportion:.2f} "
        f"({row.null_proportion:.2f} without groups), agreement of the markers {row.agreement:.2f}."
        for row in found.replication.dropna(subset="q_value").itertuples()
    ]
    lines += _associations(found) if len(found.associations) else []
    return [found.verdict, *lines, *_hazards(found)]


def prediction_answer(placed: Any) -> str:
    if "confidence" not in placed:
        return f"The usages of {counted(len(placed), 'sample')}."
    sizes = placed["group"].value_counts().sort_index()
    names = dict(zip(placed["group"], placed.get("group_name", ()), strict=False))
    parts = [f"{size:,} in {names.get(group, f'group {group}')}" for group, size in sizes.items()]
    if left := placed["group"].isna().sum():
        parts.append(f"{left:,} unassigned")
    return f"{counted(len(placed), 'sample')}: {listed(parts, 60)}."
