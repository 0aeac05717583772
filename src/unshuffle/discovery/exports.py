"""The large tables of a result, which are made only when they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EXPORTED_CELLS
from unshuffle._core.wording import check_choice
from unshuffle.analyses.feature_statistics import feature_statistics
from unshuffle.discovery.cohort import checked_groups, prepared_values
from unshuffle.discovery.figure_choices import VIEWS
from unshuffle.discovery.names import with_name_columns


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
    sizes = found.labels[found.coordinates.index].value_counts().sort_index().to_numpy(int)
    values = None if found.cohort is None else checked_groups(found, "").statistics
    return with_name_columns(found, feature_statistics(found.centres, sizes, found.markers, values))


def _check_features(found: Any) -> None:
    if found.centres.empty:
        raise InputError("This result has no features: it came from a table of pairs of samples.")


EXPORTS: dict[str, Callable[[Any], pd.DataFrame]] = {
    "matrix": _matrix,
    "coordinates": _coordinates,
    "consensus": _consensus,
    "statistics": _statistics,
}
