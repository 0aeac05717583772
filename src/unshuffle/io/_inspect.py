"""What was understood of a file: facts for programs, and lines for people."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import BY_POSITION, as_array
from unshuffle.data.layers import split_layers

_MOST_COLUMNS = 40


def file_facts(dataset: Dataset) -> dict[str, Any]:
    """The size of the data, their first ids and their sum, for `inspect` to print as JSON."""
    n_samples, n_features = dataset.values.shape
    if dataset.samples.name == BY_POSITION:
        labels = dataset.annotations[-1].iloc[:, 0].tolist()
        return {"n_samples": n_samples, "labels": labels, "notes": dataset.notes}
    values = _stored_numbers(dataset.values)
    missing = np.isnan(values)
    facts = {
        "n_samples": n_samples,
        "n_features": n_features,
        "first_sample": next(iter(dataset.samples), None) if dataset.source.names_samples else None,
        "first_feature": next(iter(dataset.features), None),
        "sum": None if np.isinf(values).any() else float(values.sum(dtype=float, where=~missing)),
        "n_missing": int(missing.sum()),
        "rows_are": dataset.source.rows_are,
        "annotations": [str(name) for sheet in dataset.annotations for name in sheet.columns],
        "notes": dataset.notes,
    }
    if dataset.layers:
        facts["layers"] = {
            name: {"n_samples": len(part.samples), "n_features": len(part.features)}
            for name, part in split_layers(dataset).items()
        }
    if dataset.strings is not None:
        lengths = list(map(len, dataset.strings))
        facts.update(kind=dataset.kind, shortest=min(lengths), longest=max(lengths))
        facts["total_length"] = sum(lengths)
    elif dataset.kind == "mixed":
        worded = dataset.frame().select_dtypes("category")
        facts["n_missing"] += int(worded.isna().sum().sum())
        facts["kind"] = dataset.kind
        facts["categories"] = {name: list(cells.cat.categories) for name, cells in worded.items()}
    return facts


def file_summary(dataset: Dataset) -> list[str]:
    """The notes on how the file was read, and a glimpse of its values."""
    if dataset.samples.name == BY_POSITION:
        sizes = dataset.annotations[-1].iloc[:, 0].value_counts(sort=False)
        return [*dataset.notes, f"They are {listed([f'{c} ({n})' for c, n in sizes.items()], 10)}."]
    if dataset.strings is not None:
        return [*dataset.notes, "", *_describe_strings(dataset, dataset.strings)]
    if dataset.kind == "mixed":
        columns = dataset.frame().iloc[:, :_MOST_COLUMNS].items()
        return [*dataset.notes, "", *(_describe_column(name, cells) for name, cells in columns)]
    if dataset.codes is not None:
        return [*dataset.notes, "", *first_cells(dataset).to_string().splitlines()]
    if dataset.source.obstacle:
        return list(dataset.notes)
    if dataset.layers:
        return [*dataset.notes, *_describe_layers(dataset), ""]
    return [*dataset.notes, "", *_describe_matrix(dataset)]


def first_cells(dataset: Dataset, samples: int = 5, features: int = 4) -> pd.DataFrame:
    """The top left corner of the data, as text."""
    ids = dataset.samples[:samples]
    if dataset.strings is not None:
        starts = [_short(" ".join(text[:200].split()), 60) for text in dataset.strings[:samples]]
        return pd.DataFrame({dataset.kind: starts}, ids)
    if isinstance(dataset.values, pd.DataFrame):
        corner = dataset.values.iloc[:samples, :features].astype(object)
    else:
        values = as_array(dataset.values[:samples, :features])
        corner = pd.DataFrame(values, ids, dataset.features[:features])
    if (codes := dataset.codes) is not None:
        return corner.map(lambda place: codes[int(place)])
    return corner.map(lambda cell: f"{cell:.6g}" if isinstance(cell, Real) else str(cell))


def _describe_layers(dataset: Dataset) -> list[str]:
    lines = []
    complete = dataset.samples
    for name, part in split_layers(dataset).items():
        size = f"{counted(len(part.samples), 'sample')} × {counted(len(part.features), 'feature')}"
        lines += ["", f"Layer {name}: {size}", *_describe_matrix(part)]
        complete = complete.intersection(part.samples)
    return [*lines, "", f"Samples with every layer: {len(complete):,} of {len(dataset.samples):,}."]


def _describe_matrix(dataset: Dataset) -> list[str]:
    corner = first_cells(dataset).rename(index=_short, columns=_short)
    lines = [*corner.to_string().splitlines(), ""]
    values = _stored_numbers(dataset.values)
    if (missing := int(np.isnan(values).sum())) < values.size:
        has_unstored_zeros = values.size < np.prod(dataset.values.shape)
        low = np.nanmin(values, initial=0 if has_unstored_zeros else np.inf)
        lines.append(
            f"Values run from {low:.6g} to {np.nanmax(values):.6g}, with "
            f"{counted(missing, 'missing cell')}."
        )
    return lines


def _describe_strings(dataset: Dataset, strings: list[str]) -> list[str]:
    starts = first_cells(dataset).iloc[:, 0]
    lengths = list(map(len, strings))
    return [
        *(f"{_short(name):22}  {start}" for name, start in starts.items()),
        "",
        f"Lengths run from {min(lengths):,} to {max(lengths):,} characters, with a median of "
        f"{np.median(lengths):,.0f}.",
    ]


def _describe_column(name: str, cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        holds = listed([f"{_short(kind)} ({n:,})" for kind, n in cells.value_counts().items()])
    else:
        holds = f"{cells.min():.6g} to {cells.max():.6g}"
    if missing := int(cells.isna().sum()):
        holds += f"; {missing:,} missing"
    return f"{_short(name):22}  {holds}"


def _short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def _stored_numbers(values: Any) -> Floats:
    """All numbers; of a sparse matrix, only those that it stores."""
    if isinstance(values, pd.DataFrame):
        return values.select_dtypes(exclude="category").to_numpy(float)
    return values if isinstance(values, np.ndarray) else values.data
