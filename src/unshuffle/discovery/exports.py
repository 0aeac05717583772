"""The large tables of a result, which are made only when they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EXPORTED_CELLS
from unshuffle._core.wording import check_choice
from unshuffle.analyses.feature_statistics import feature_statistics
from unshuffle.analyses.symbols import with_symbols
from unshuffle.discovery.cohort import checked_groups, prepared_values
from unshuffle.discovery.figure_choices import VIEWS
from unshuffle.discovery.names import marker_ids, with_name_columns
from unshuffle.search.statistics import JoinedStatistics, LayerStatistics


def exported(found: Any, name: str) -> pd.DataFrame:
    check_choice("export", name, list(EXPORTS))
    return EXPORTS[name](found)


def _matrix(found: Any) -> pd.DataFrame:
    _check_features(found)
    n, p = len(found.samples), len(found.centres)
    if n * p > MAX_EXPORTED_CELLS:
        raise InputError(
            f"The prepared matrix has {n:,} × {p:,} cells, and at most {MAX_EXPORTED_CELLS:,} can "
            "be exported."
        )
    return prepared_values(checked_groups(found, "The prepared matrix"), np.arange(p))


def _coordinates(found: Any) -> pd.DataFrame:
    maps = [found.tables[view] for view in VIEWS if view in found.tables]
    table = found.samples.loc[found.coordinates.index, ["group"]].join([found.coordinates, *maps])
    return with_name_columns(found, table)


def _consensus(found: Any) -> pd.DataFrame:
    return found.consensus[found.best_k].rename_axis(index="sample", columns=None)


def _statistics(found: Any) -> pd.DataFrame:
    _check_features(found)
    if found.k == 1:
        raise InputError("There are no groups, so no feature can be compared between them.")
    labels = found.labels[found.coordinates.index]
    values = None if found.cohort is None else checked_groups(found, "").statistics
    if found.layer_of:
        parts = values.parts if isinstance(values, JoinedStatistics) else {}
        tables = [_of_layer(found, name, labels, parts.get(name)) for name in found.layers["layer"]]
        table = pd.concat(tables).sort_values("group", kind="stable", ignore_index=True)
    else:
        table = feature_statistics(found.centres, labels, found.markers, values)
    return with_name_columns(found, with_symbols(table, found.symbol_of))


def _of_layer(
    found: Any, name: str, labels: pd.Series, part: LayerStatistics | None
) -> pd.DataFrame:
    """Among the samples that have the layer."""
    lacks = ", " + found.samples["lacks"][labels.index] + ", "
    labels = labels[~lacks.str.contains(f", {name}, ", regex=False)]
    if not 1 < labels.nunique() < len(labels):
        return pd.DataFrame()
    centres = found.centres[found.centres.index.map(found.layer_of) == name]
    markers = found.markers.assign(feature=marker_ids(found, found.markers))
    values = part.statistics if part else None
    return feature_statistics(centres, labels, markers, values).assign(layer=name)


def _check_features(found: Any) -> None:
    if found.centres.empty:
        raise InputError("This result has no features: it came from a table of pairs of samples.")


EXPORTS: dict[str, Callable[[Any], pd.DataFrame]] = {
    "matrix": _matrix,
    "coordinates": _coordinates,
    "consensus": _consensus,
    "statistics": _statistics,
}
