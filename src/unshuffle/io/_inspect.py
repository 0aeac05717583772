"""What was understood of a file: facts for programs, and lines for people."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import BY_POSITION

_MOST_COLUMNS = 40


def file_facts(table: Dataset) -> dict[str, Any]:
    data = table.frame()
    if data.index.name == BY_POSITION:
        return {"n_samples": len(data), "labels": data.iloc[:, 0].tolist(), "notes": table.notes}
    values = _stored_values(data)
    missing = np.isnan(values)
    total = (
        float(values.sum(dtype=float, where=~missing))
        if np.isfinite(values).all(where=~missing)
        else None
    )
    return {
        "n_samples": len(data),
        "n_features": data.shape[1],
        "first_sample": data.index[0] if table.source.names_samples and len(data) else None,
        "first_feature": data.columns[0] if data.shape[1] else None,
        "sum": total,
        "n_missing": int(missing.sum() + _categories(table).isna().sum().sum()),
        "rows_are": table.source.rows_are,
        "annotations": [str(name) for sheet in table.annotations for name in sheet.columns],
        "notes": table.notes,
    } | _facts_of_kind(table)


def _facts_of_kind(table: Dataset) -> dict[str, Any]:
    if table.strings is not None:
        lengths = list(map(len, table.strings))
        return {
            "kind": table.kind,
            "shortest": min(lengths),
            "longest": max(lengths),
            "total_length": sum(lengths),
        }
    if table.kind == "mixed":
        found = {name: list(cells.cat.categories) for name, cells in _categories(table).items()}
        return {"kind": table.kind, "categories": found}
    return {}


def _categories(table: Dataset) -> pd.DataFrame:
    return table.frame().select_dtypes("category") if table.kind == "mixed" else pd.DataFrame()


def file_summary(table: Dataset) -> list[str]:
    data = table.frame()
    if data.index.name == BY_POSITION:
        sizes = data.iloc[:, 0].value_counts(sort=False)
        return [*table.notes, f"They are {listed([f'{c} ({n})' for c, n in sizes.items()], 10)}."]
    if table.strings is not None:
        return [*table.notes, "", *_describe_strings(table.frame().index, table.strings)]
    if table.kind == "mixed":
        return [*table.notes, "", *map(_describe_column, list(data.items())[:_MOST_COLUMNS])]
    if table.source.obstacle:
        return list(table.notes)
    corner = data.iloc[:5, :4].rename(index=_short, columns=_short)
    corner = pd.DataFrame(corner.to_numpy(), corner.index, corner.columns).map("{:.6g}".format)
    lines = [*table.notes, "", *corner.to_string().splitlines(), ""]
    values = _stored_values(data)
    if (missing := int(np.isnan(values).sum())) < values.size:
        low, high = (
            np.nanmin(values, initial=0 if values.size < data.size else np.inf),
            np.nanmax(values),
        )
        lines.append(
            f"Values run from {low:.6g} to {high:.6g}, with {counted(missing, 'missing cell')}."
        )
    return lines


def _describe_strings(ids: pd.Index, strings: list[str]) -> list[str]:
    shown = zip(ids[:5], strings, strict=False)
    lengths = list(map(len, strings))
    return [
        *(
            f"{_short(name):22}  {_short(' '.join(string[:200].split()), 60)}"
            for name, string in shown
        ),
        "",
        f"Lengths run from {min(lengths):,} to {max(lengths):,} characters, with a median of "
        f"{np.median(lengths):,.0f}.",
    ]


def _describe_column(column: tuple[str, pd.Series]) -> str:
    name, cells = column
    if isinstance(cells.dtype, pd.CategoricalDtype):
        holds = listed([f"{_short(kind)} ({n:,})" for kind, n in cells.value_counts().items()])
    else:
        holds = f"{cells.min():.6g} to {cells.max():.6g}"
    missing = int(cells.isna().sum())
    return f"{_short(name):22}  {holds}" + f"; {missing:,} missing" * (missing > 0)


def _short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def _stored_values(data: pd.DataFrame) -> Floats:
    """All values; of a sparse matrix, only those that it stores."""
    if data.shape[1] and isinstance(data.dtypes.iloc[0], pd.SparseDtype):
        return np.concatenate([column.array.sp_values for _, column in data.items()])
    return data.select_dtypes(exclude="category").to_numpy(float)
