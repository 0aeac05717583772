"""Whether a technical quantity accounts for the groups, and what removing a batch took along."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle.data.annotations.checked import centred_columns
from unshuffle.search.thresholds import ALPHA

STRONG = 0.6  # an association, on the scale of a correlation
_MOST = 0.5  # of a difference. Cells cut up by depth kept 0 to 0.5, and real kinds over 0.55
_FEWEST = 5  # samples in a group that is judged, and matched pairs to judge it by


def with_incidental(
    tests: pd.DataFrame,
    columns: pd.DataFrame,
    labels: pd.Series,
    prepared: Callable[[], pd.DataFrame | None],
) -> pd.DataFrame:
    """Add the column `incidental` to the tests of annotations; the groups follow no such one.

    Kinds of cells differ in depth by nature. So a technical quantity is incidental if every group
    still differs from the rest among samples that are alike in it. `prepared` gives their values.
    """
    if tests.empty:
        return tests
    suspect = tests["technical"] & (tests["kind"] == "quantity") & (tests["q_value"] <= ALPHA)
    incidental = []
    if suspect.any() and (values := prepared()) is not None:
        values = values[values.index.isin(labels.index)]
        groups = pd.factorize(labels[values.index])[0]
        contrasts = _contrast_scores(values.to_numpy(), groups)
        for name in tests["annotation"][suspect]:
            quantity = columns[name][values.index].to_numpy()
            left = [_share_left(contrasts[group], groups == group, quantity) for group in contrasts]
            if min(left, default=0) > _MOST:
                incidental.append(name)
    is_incidental = tests["annotation"].isin(incidental)
    return tests.assign(followed=tests["followed"] & ~is_incidental, incidental=is_incidental)


def _contrast_scores(values: Floats, groups: Ints) -> dict[int, Floats]:
    """By group, each sample's place on the line from the rest's centre to the group's."""
    n = len(values)
    sizes = np.bincount(groups)
    values = values - values.mean(axis=0)
    centres = indicators(groups).T @ values / sizes[:, None]
    squares = np.sum((values - centres[groups]) ** 2, axis=1)
    # A rare kind, such as platelets, may be shallower than all else and say nothing of the rest.
    fewest = max(_FEWEST, min(n / 20, sizes.max() / 4))
    scores = {}
    for group in np.flatnonzero(np.minimum(sizes, n - sizes) >= fewest).tolist():
        size = sizes[group]
        # A sample's noise pulls its own centre along, and would seem to set it apart.
        pull = np.where(groups == group, 1 / (size - 1), -1 / (n - size - 1))
        scores[group] = values @ centres[group] * n / (n - size) - pull * squares
    return scores


def _share_left(scores: Floats, inside: np.ndarray, quantity: Floats) -> float:
    """How much of a group's difference is left between neighbours in the quantity."""
    order = np.lexsort((np.random.default_rng(0).random(len(scores)), quantity))
    order = order[~np.isnan(quantity[order])]
    steps = np.diff(inside[order].astype(int))
    matched = (np.diff(scores[order]) * steps)[steps != 0]
    difference = scores[inside].mean() - scores[~inside].mean()
    return float(matched.mean() / difference) if len(matched) >= _FEWEST and difference > 0 else 0


def removed_with(columns: pd.DataFrame, adjusted: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """The annotations that an `adjusted` column explains well, and better than the groups do."""
    rows = []
    for batch, removed in adjusted.loc[labels.index].items():
        for name, cells in columns.loc[labels.index].items():
            share = _explained(cells, removed)
            if share >= STRONG**2 and share > _explained(cells, labels.astype(str)):
                rows.append((name, batch, share))
    table = pd.DataFrame(rows, columns=["annotation", "adjusted", "share"])
    return table.drop_duplicates("annotation", ignore_index=True)


def _explained(cells: pd.Series, by: pd.Series) -> float:
    """Adjusted R². Categories on either side count as their indicators."""
    known = cells.notna()
    if cells.nunique() < 2:
        return 0
    targets = centred_columns(cells[known].to_frame())
    design = centred_columns(by[known].to_frame())
    effects, _, rank, _ = np.linalg.lstsq(design, targets)
    if (freedom := len(targets) - 1 - rank) < 1:
        return 0
    left = np.sum((targets - design @ effects) ** 2) / np.sum(targets**2)
    return float(1 - left * (len(targets) - 1) / freedom)
