"""What the page says of each annotation, group by group."""

from typing import Any

import pandas as pd

from unshuffle._core.wording import counted
from unshuffle.discovery import Discovery, Result
from unshuffle.report._style import in_order, number_text
from unshuffle.search.thresholds import ALPHA

_MOST_DETAILED = 4
_MOST_LEVELS = 12


def breakdowns(found: Result) -> list[dict[str, Any]]:
    """For the clearest associations, a table with a column per group."""
    if found.associations.empty or "programme" in found.associations:
        return []
    clear = found.associations[found.associations["kind"] != "survival"]
    clear = clear[clear["q_value"] <= ALPHA]
    clear = clear.sort_values("followed", ascending=False, kind="stable")[:_MOST_DETAILED]
    counted_once = found.coordinates.index if isinstance(found, Discovery) else found.labels.index
    groups = found.labels[counted_once].dropna().astype(int)
    return [
        {"name": name, "rows": _breakdown(found.annotations[name][groups.index], groups, found.k)}
        for name in clear["annotation"]
    ]


def _breakdown(cells: pd.Series, groups: pd.Series, k: int) -> list[tuple[str, list[str]]]:
    by_group = [cells[groups == group] for group in range(1, k + 1)]
    if cells.dtype.kind == "f":
        names = {"Lower quartile": 0.25, "Median": 0.5, "Upper quartile": 0.75}
        return [
            (name, [number_text(part.quantile(q)) for part in by_group])
            for name, q in names.items()
        ]
    levels = in_order(cells.value_counts().index[:_MOST_LEVELS])
    rows = [(level, [f"{(part == level).sum():,}" for part in by_group]) for level in levels]
    if others := cells.nunique() - len(levels):
        rest = [f"{(part.notna() & ~part.isin(levels)).sum():,}" for part in by_group]
        rows.append((counted(others, "other"), rest))
    return rows


def survival_summary(found: Result) -> list[dict[str, Any]]:
    if found.survival.empty:
        return []
    return [
        {
            "endpoint": endpoint,
            "group": group,
            "samples": curve["at_risk"].max(),
            "events": curve["events"].sum(),
            "median": _halved_at(curve, "survival"),
            "interval": [_halved_at(curve, side) for side in ("lower", "upper") if side in curve],
        }
        for (endpoint, group), curve in found.survival.groupby(["endpoint", "group"], sort=False)
    ]


def _halved_at(curve: pd.DataFrame, column: str) -> float:
    return curve["time"][curve[column] <= 0.5 + 1e-9].min()
