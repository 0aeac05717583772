"""Square tables that compare each sample with each other one."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.seeds import stream
from unshuffle._core.wording import counted
from unshuffle.data.dataset import Dataset
from unshuffle.data.ids import SAMPLE_SPELLINGS, match_ids
from unshuffle.data.scales import MANY_FEATURES, PAIRWISE_SCALES, SCALES
from unshuffle.preprocessing._order import content_order
from unshuffle.preprocessing._preparation import Preparation, Prepared
from unshuffle.similarity import principal_coordinates

_MOST_ASYMMETRY = 0.5  # of the spread of the values


def pairwise_table(matrix: Dataset, scale: str | None) -> Floats | None:
    """The values as a symmetric table in the order of the rows, or None if they are not one."""
    asked = scale in PAIRWISE_SCALES
    n = len(matrix.samples)
    if len(matrix.features) != n or not (asked or scale is None):
        if asked:
            raise InputError(
                f"A {scale} table must be square, not {n:,} × {len(matrix.features):,}."
            )
        return None
    order = match_ids(matrix.samples, matrix.features, SAMPLE_SPELLINGS).places
    numbered = pd.Index(matrix.samples.astype(str)).isin(map(str, range(n + 1))).all()
    named = (order >= 0).all()
    table = matrix.values[:, order] if named else matrix.values.copy()
    upper = table[np.triu_indices(n, 1)]
    lower = table.T[np.triu_indices(n, 1)]
    if not np.nan_to_num(upper).any() or not np.nan_to_num(lower).any():  # one triangle only
        if not (asked or named) or (numbered and not asked and not np.isnan(table).any()):
            return None
        filled = np.triu(table, 1) if np.nan_to_num(upper).any() else np.tril(table, -1)
        return filled + filled.T + np.diag(np.diag(table))
    both = ~np.isnan(upper - lower)
    # Any square matrix has the same numbers on both axes, so those prove nothing.
    tolerance = _MOST_ASYMMETRY if named and not numbered else 1e-6
    if not asked and not (
        both.any() and np.std((upper - lower)[both]) <= tolerance * np.nanstd(upper)
    ):
        return None
    return np.where(
        np.isnan(table), table.T, np.where(np.isnan(table.T), table, (table + table.T) / 2)
    )


def pairwise_kind(table: Floats) -> str:
    diagonal = np.diag(table)
    others = table[~np.eye(len(table), dtype=bool)]
    if np.isnan(diagonal).all():
        raise InputError("The diagonal is empty, so give the scale: 'similarity' or 'distance'.")
    apart = np.nanmin(others) >= 0 and np.nanmedian(others) > 0
    return (
        "distance"
        if apart and not np.nan_to_num(diagonal).any() and not _high_is_alike(table)
        else "similarity"
    )


def _high_is_alike(table: Floats) -> bool:
    """Affinities may have no diagonal either. But their high values join samples with like rows."""
    from sklearn.metrics.pairwise import nan_euclidean_distances  # slow to import

    some = table[:: 1 + len(table) // 200, :: 1 + len(table) // 200].copy()
    np.fill_diagonal(some, np.nan)
    values = squareform(np.nan_to_num(some), checks=False)
    unlike = squareform(np.nan_to_num(nan_euclidean_distances(some)), checks=False)
    varied = len(some) >= MIN_SAMPLES and values.std() > 0 and unlike.std() > 0
    return bool(varied and np.corrcoef(values, unlike)[0, 1] < -0.25 - 4 / len(some))


def prepare_pairwise(table: Floats, scale: str | None) -> Prepared:
    """Points that lie as the table says, to be searched like any prepared values."""
    n = len(table)
    diagonal = np.diag(table)
    others = table[~np.eye(n, dtype=bool)]
    if np.isnan(others).mean() > 0.1:
        raise InputError("More than a tenth of the pairs of samples have no value.")
    no_diagonal = not np.nan_to_num(diagonal).any()
    chosen = scale or pairwise_kind(table)
    how = "were taken, as you asked, for" if scale else "look like"
    steps = [f"The values {how} {SCALES[chosen]}. The samples were placed by classical scaling."]
    if missing := int(np.isnan(others).sum()) // 2:
        steps.append(f"Filled {counted(missing, 'missing pair')} with the median.")
    filled = np.where(np.isnan(table), np.nanmedian(others), table)
    if chosen == "distance":
        np.fill_diagonal(filled, 0)
    elif no_diagonal or np.isnan(diagonal).any():  # no sample is nearer to another than to itself
        np.fill_diagonal(filled, np.nanmax(others))

    points = principal_coordinates(filled, distances=chosen == "distance")
    if not points.size or np.nanmax(others) == np.nanmin(others):
        raise InputError("There is nothing to group by: all pairs of samples are equally alike.")
    points /= points.std()
    if points.shape[1] >= min(MANY_FEATURES, n // 2):
        # Turned at random, the axes become features of one spread, as the search expects them.
        mixture = stream(0, "turn").normal(size=(max(2 * points.shape[1], 500), points.shape[1]))
        points = points @ np.linalg.qr(mixture)[0].T
    count = points.shape[1]
    preparation = Preparation(chosen, np.zeros(count), np.zeros(count, bool))
    return Prepared(
        values=points,
        samples=np.ones(n, bool),
        features=np.ones(count, bool),
        preparation=preparation,
        steps=steps,
        small_libraries=np.zeros(n, bool),
        missing_shares=np.zeros(n),
        order=content_order(np.sort(filled, axis=1), 1),
        pairs=table,
    )
