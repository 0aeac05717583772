"""What preparing a cohort gives, and how a further sample is treated the same way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._runtime.parallel import runs_of
from unshuffle.data.scales import EXPRESSION_SCALES
from unshuffle.preprocessing._library_size import thinned_log
from unshuffle.preprocessing._normalisation import CountNormalisation

_CACHED_CELLS = 100_000


@dataclass(frozen=True)
class Preparation:
    """All that was learnt from one cohort and is needed to treat another sample the same way."""

    scale: str
    means: Floats  # per feature, on the prepared scale
    logged: Mask  # per feature: a table's skewed columns
    missing_code: float | None = None
    normalisation: CountNormalisation | None = None  # how counts were saved, if not as they are
    depth: float = 0.0  # the common library size, to which counts are thinned
    offset: float = 0.0  # added to intensities before the log
    floor: float | None = None  # for the gaps, if they mean that a value was too low to be seen
    by_median: bool = False  # centre samples so, or one-sided changes would move all the rest

    def apply(self, X: Floats) -> Floats:
        """Prepare samples that have the kept features. No sample affects another."""
        return self.centred(self.rescaled(X))

    def narrowed(self, kept: Mask | Ints) -> "Preparation":
        """For samples that have only the `kept` features."""
        depth = self.depth
        if depth and (usual := self.usual_counts) is not None:
            depth *= float(usual[kept].sum() / usual.sum())
        return replace(
            self,
            means=self.means[kept] if len(self.means) else self.means,
            logged=self.logged[kept],
            normalisation=self.normalisation and self.normalisation.narrowed(kept),
            depth=depth,
        )

    def of_chosen(self, chosen: Mask) -> "Preparation":
        """For describing the `chosen` features of samples that were prepared with all of them."""
        return replace(self.narrowed(chosen), depth=self.depth)

    def missing(self, X: Floats) -> Mask:
        return np.isnan(decoded(X, self.missing_code))

    def floored(self, X: Floats) -> Floats:
        """With NaN for a missing cell, unless the gaps are filled with the floor."""
        X = decoded(X, self.missing_code)
        return X if self.floor is None else np.fmax(X, self.floor)

    def counts(self, X: Floats) -> Floats:
        if self.normalisation:
            return self.normalisation.counts(X)
        return np.maximum(X, 0) if (X < 0).any() else X

    @cached_property
    def usual_counts(self) -> Floats | None:
        return np.exp2(self.means) - 1 + 1e-9 if len(self.means) else None

    def rescaled(self, X: Floats) -> Floats:
        """The first half of `apply`: the transform of the scale."""
        X = self.floored(X)
        if self.scale == "counts":
            return thinned_log(self.counts(X), self.depth, self.usual_counts)
        if self.scale == "linear":
            values = np.maximum(X, 0) + self.offset
            if not self.offset and len(self.means):  # a zero, of which the first cohort had none
                values = np.where(values == 0, np.exp2(self.means.min() - 2), values)
            return np.log2(values, out=values).astype(np.float32, copy=False)
        values = X.astype(np.float64 if self.scale == "table" else np.float32)
        values[:, self.logged] = np.log2(np.maximum(values[:, self.logged], 1e-300))
        return values

    def centred(self, values: Floats) -> Floats:
        """The second half, in place: centre expression per sample, and fill the missing cells."""
        means = self.means.astype(values.dtype)
        for rows in runs_of(len(values), 1 + _CACHED_CELLS // values.shape[1]):
            block = values[rows]
            block -= means
            missing = np.isnan(block)
            if self.scale in EXPRESSION_SCALES:
                block -= self._middles(block, missing)[:, None].astype(block.dtype)
            block[missing] = 0
            block += means
        return values

    def _middles(self, deviations: Floats, missing: Mask) -> Floats:
        seen = np.count_nonzero(~missing, axis=1)
        if not self.by_median:
            return np.nansum(deviations, axis=1, dtype=np.float64) / seen
        ordered = np.sort(deviations)  # NaN comes last. This is faster than NumPy's medians
        rows = np.arange(len(seen))
        return (ordered[rows, (seen - 1) // 2] + ordered[rows, seen // 2]) / 2


class Prepared(NamedTuple):
    """A prepared matrix of any size.

    Attributes
    ----------
    values : array or Rows
        Kept samples × kept features, complete. Those of a large matrix are computed when read.
    samples, features : array of bool
        Which were kept.
    steps : list of str
        What was done, in sentences.
    small_libraries : array of bool
        The samples that were not kept because they have too few counts.
    library_sizes : array
        By kept sample. Of other values than counts, the number of features that are not zero.
    missing_shares : array
        By kept sample, the share of its cells that were filled.
    order : array
        The places of the kept samples, in a random order that depends on their values alone.
    useful_depth : float
        The library size at which counts show groups best. It is at most the common one.
    damped : array or None
        The values at that size, if it is smaller.
    pairs : array or None
        If the input compares the samples, that table. The `values` are then coordinates.
    """

    values: Any
    samples: Mask
    features: Mask
    preparation: Preparation
    steps: list[str]
    small_libraries: Mask
    library_sizes: Floats = np.empty(0)
    missing_shares: Floats = np.empty(0)
    order: Ints = np.arange(0)
    useful_depth: float = 0.0
    damped: Floats | None = None
    pairs: Floats | None = None


def decoded(X: Floats, missing_code: float | None) -> Floats:
    return X if missing_code is None else np.where(missing_code == X, np.nan, X)
