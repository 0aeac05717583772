"""Recovering counts from CPM, TPM, FPKM, their logs, and counts with a pseudo-count.

Library size can only be taken out of counts, and these forms still show it. They are
recognised by their smallest values, which are whole multiples of what one read is worth.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask

UNLOG: dict[str, Callable[[Floats], Floats]] = {
    "none": lambda X: X,
    "log2": np.exp2,
    "ln": np.exp,
    "log10": lambda X: 10**X,
}
_CELLS_LOOKED_AT = 2_000_000
_SHOWING_READS = 0.99  # of the samples


@dataclass(frozen=True)
class CountNormalisation:
    """value = log(floor + count × the sample's unit × the feature's unit)."""

    log: str
    floor: float | None  # None: each sample's own lowest value, as voom makes it
    # Gene length in TPM and FPKM, NaN where it does not show. None: counts were never rescaled.
    feature_units: Floats | None

    def counts(self, X: Floats) -> Floats:
        above = _above_floor(X, self.log, self.floor)
        if self.feature_units is None:
            return above
        above /= np.nan_to_num(self.feature_units, nan=1)
        return above / _one_read(np.where(np.isnan(self.feature_units), 0, above))[:, None]

    def narrowed(self, kept: Mask | Ints) -> "CountNormalisation":
        if self.feature_units is None:
            return self
        return replace(self, feature_units=self.feature_units[kept])

    def widened(self, known: Ints, n_features: int) -> "CountNormalisation":
        """For all features. One that is constant in a pilot may still mark a rare group."""
        if self.feature_units is None:
            return self
        units = np.full(n_features, 1.0 if (self.feature_units == 1).all() else np.nan)
        units[known] = self.feature_units
        return replace(self, feature_units=units)


def find_normalisation(X: Floats) -> CountNormalisation | None:
    """Say how X was made from counts, or return None if it was not, or holds them as they are."""
    rows = X[:: max(1, X.size // _CELLS_LOOKED_AT)]
    lowest = np.nanmin(rows, axis=1)
    zeros = np.sum(rows == lowest[:, None], axis=1)
    if zeros.max() < 3 or len(np.unique(rows[:20])) < 12:
        return None  # counts too large for library size to show, or codes
    shared_floor = np.sum(lowest == lowest.min()) > max(1, 0.1 * len(rows))
    for log in UNLOG if np.nanmax(np.abs(rows)) < 40 else ["none"]:
        floor = float(UNLOG[log](lowest.min())) if shared_floor else None
        if floor is not None and abs(floor - 1) < 1e-9:
            floor = 1.0  # exactly, so that zeros stay zeros
        above = _above_floor(rows, log, floor)
        units = _one_read(above)
        if abs(units.min() - 1) < 0.02 and floor is not None and _are_whole(above):
            # Intensities are often whole too, but their floor is higher than a pseudo-count.
            return CountNormalisation(log, floor, None) if 0 < floor <= 2 else None
        # Values that were merely rounded are multiples too, but of one unit in every sample.
        if np.mean(np.isclose(units, np.median(units), rtol=1e-6, atol=0)) > 0.5:
            continue
        if _are_whole(reads := above / units[:, None]):
            # Where some features are no counts, a stray small value passes for one read.
            if np.mean(np.sum((reads > 0) & (reads < 8.5), axis=1) > 1) < _SHOWING_READS:
                return None
            return CountNormalisation(log, floor, np.ones(X.shape[1]))
        sparsest = zeros >= min(0.6 * zeros.max(), np.sort(zeros)[-5:][0])
        if floor is not None and (per_feature := _feature_units(above[sparsest])) is not None:
            return CountNormalisation(log, floor, per_feature)
    return None


def _above_floor(X: Floats, log: str, floor: float | None) -> Floats:
    linear = UNLOG[log](X)
    above = linear - (np.nanmin(linear, axis=1, keepdims=True) if floor is None else floor)
    return np.where(above < 1e-9 * np.abs(linear), 0, above)


def _one_read(above: Floats) -> Floats:
    """Per sample, the middle of its smallest positive values, short of those of two reads."""
    least = np.min(above, axis=1, where=above > 0, initial=np.inf)
    ones = (row[(row > 0) & (row < 1.5 * bar)] for row, bar in zip(above, least, strict=True))
    return np.array([np.median(values) if len(values) else 1 for values in ones])


def _feature_units(above: Floats) -> Floats | None:
    """Fit both kinds of unit in turn, on the features that are rare enough to show single reads."""
    rare = (above == 0).any(axis=0) & (np.sum(above > 0, axis=0) >= 2)
    if rare.sum() < 20:
        return None
    logs = np.log(np.where(above > 0, above, np.nan)[:, rare])
    logs = logs[~np.isnan(logs).all(axis=1)]
    per_sample = _low_peak(logs, axis=1)
    for round_ in range(20):
        per_feature = _low_peak(logs - per_sample, axis=0)
        hits = _near_whole(np.exp(logs - per_feature - per_sample))
        whole = hits.sum() / max(len(hits), 200)
        if whole > 0.999 or (round_ >= 3 and whole < 0.3):
            break
        per_sample = _low_peak(logs - per_feature, axis=1)
    units = np.full(above.shape[1], np.nan)
    units[rare] = np.exp(per_feature[0] - np.median(per_feature))
    return units if whole > 0.5 else None


def _low_peak(logs: Floats, axis: int) -> Floats:
    """The middle of the lowest cluster of values, which a few outliers do not move."""
    ordered = np.sort(logs, axis=axis)  # NaN comes last

    def at(places: Floats) -> Floats:
        return np.take_along_axis(ordered, places.astype(int), axis)

    low = at(0.02 * (np.sum(~np.isnan(ordered), axis=axis, keepdims=True) - 1))
    size = np.sum(ordered < low + 0.45, axis=axis, keepdims=True)
    return (at((size - 1) // 2) + at(size // 2)) / 2


def _are_whole(counts: Floats) -> bool:
    hits = _near_whole(counts)
    return len(hits) > 50 and bool(hits.mean() > 0.95)


def _near_whole(counts: Floats) -> Mask:
    """For each count from 2 to 8, whether it is nearly whole. By chance a fifth are."""
    small = counts[(counts > 1.5) & (counts < 8.5)]
    return np.abs(small - small.round()) < 0.1
