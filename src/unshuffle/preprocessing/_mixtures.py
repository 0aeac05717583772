"""Values as amounts that add up, and the features of them to factorise (Kotliar et al. 2019).

Mixing is linear, so no log is taken, and counts that were saved as logs are turned back.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense, high_baseline, stored
from unshuffle._core.wording import counted
from unshuffle._runtime.parallel import runs_of
from unshuffle.data.dataset import Dataset
from unshuffle.data.scales import EXPRESSION_SCALES, SCALES
from unshuffle.preprocessing._features import HIGHLY_VARIABLE, falling
from unshuffle.preprocessing._normalisation import UNLOG, find_normalisation
from unshuffle.preprocessing._scales import recognise_scale

_BLOCK = 2**22  # values
_LOOKED_AT = 100  # samples, for the kind of values
_FOR_NEGATIVE = "Programmes add up, so give counts or other values that were not centred"
_BRIGHTEST = 20  # features, which show the least variation that depth does not explain


class Unlogging(NamedTuple):
    log: str
    floor: float  # what a count of 0 was raised to before the log

    def apply(self, X: Any) -> Any:
        if sparse.issparse(X) and self.floor == 1:
            return sparse.csr_array((self.apply(X.data), X.indices, X.indptr), X.shape)
        return np.maximum(UNLOG[self.log](as_dense(X)) - self.floor, 0)


class Moments(NamedTuple):
    means: Floats
    deviations: Floats
    seen: Floats  # the number of samples in which it is not 0


@dataclass(frozen=True)
class Amounts:
    """A matrix of any size, read in blocks of rows. It is never copied whole."""

    values: Any
    scale: str
    baseline: Floats  # by feature, what is subtracted
    unlogging: Unlogging | None = None
    totals: Floats | None = None  # by sample, where only its proportions mean something
    steps: tuple[str, ...] = ()

    def blocks(self, columns: Ints | None = None) -> Iterator[tuple[slice, Any]]:
        """The amounts, in float64, for each run of rows."""
        n = self.values.shape[0]
        for rows in runs_of(n, 1 + _BLOCK * n // max(self.values.size, 1)):
            block = self.values[rows]
            block = (block if columns is None else block[:, columns]).astype(float)
            if self.unlogging:
                block = self.unlogging.apply(block)
            if self.baseline.any():
                below = self.baseline if columns is None else self.baseline[columns]
                block = np.maximum(as_dense(block) - below, 0)
            yield rows, block

    def profiles(self) -> Iterator[tuple[slice, Any]]:
        """Like `blocks`, with each sample over its total if it has one."""
        for rows, block in self.blocks():
            if self.totals is not None:
                block = _times(block, 1 / self.totals[rows].clip(1e-300), axis=0)
            yield rows, block

    @cached_property
    def moments(self) -> Moments:
        """Those of the profiles."""
        return _moments(block for _, block in self.profiles())

    @cached_property
    def columns(self) -> Ints:
        """The features to factorise, in their order."""
        means, deviations, seen = self.moments
        spread = deviations**2
        if self.totals is not None and np.count_nonzero(spread) > HIGHLY_VARIABLE:
            # One count in a few cells would pass for the most variable of all.
            common = seen >= min(10, self.values.shape[0] // 50)
            spread = _overdispersion(means, spread) * common
        if not spread.any():
            raise InputError("There is nothing to decompose: the samples do not differ.")
        return np.sort(falling(spread)[:HIGHLY_VARIABLE])

    @cached_property
    def scaled(self) -> Any:
        """The chosen features, each over its standard deviation. Sparse values stay sparse."""
        parts = [block.astype(np.float32) for _, block in self.blocks(self.columns)]
        deviations = _moments(part.astype(float) for part in parts).deviations
        factors = (1 / np.where(deviations > 0, deviations, np.inf)).astype(np.float32)
        parts = [_times(part, factors, axis=1) for part in parts]
        return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)

    @property
    def scaling_step(self) -> str:
        n = len(self.columns)
        most = "overdispersed" if self.totals is not None else "variable"
        which = counted(n, f"most {most} feature" if n == HIGHLY_VARIABLE else "varying feature")
        return f"The {which} were factorised, each divided by its standard deviation."


def check_amounts(
    matrix: Dataset, user: str, *, may_be_missing: bool = False, may_be_negative: bool = False
) -> None:
    """Raise InputError for a cell that `user`, the subject of the message, cannot take."""
    X = matrix.values
    faults: list[tuple[str, bool, Any, str]] = [
        ("negative", may_be_negative, lambda cells: cells < 0, _FOR_NEGATIVE),
        ("missing", may_be_missing, np.isnan, "Fill them first, or use ls-nmf or bayesian-nmf"),
    ]
    for what, is_allowed, test, advice in faults:
        if is_allowed or not (bad := test(stored(X))).any():
            continue
        first = bad.argmax()
        row, column = np.unravel_index(first, X.shape)
        if sparse.issparse(X):
            row, column = X.indptr.searchsorted(first, "right") - 1, X.indices[first]
        raise InputError(
            f"{user} cannot take {what} values, but there are {bad.sum():,}, the first in sample "
            f"'{matrix.samples[row]}' at '{matrix.features[column]}'. {advice}."
        )


def amounts_of(matrix: Dataset, scale: str | None) -> Amounts:
    """`matrix` has checked numbers, none of them negative or missing."""
    whole = matrix.background.values if matrix.background else matrix.values
    whole = whole.tocsr() if sparse.issparse(whole) else np.asarray(whole)
    some = as_dense(whole[:: 1 + whole.shape[0] // _LOOKED_AT])
    some = some[some.any(axis=1)] if some.any() else some
    chosen = scale or recognise_scale(some)
    steps = [f"The values {'were taken for' if scale else 'look like'} {SCALES[chosen]}."]
    amounts = Amounts(matrix.values, chosen, np.zeros(len(matrix.features)))
    if chosen in EXPRESSION_SCALES and scale in (None, "counts") and some.max() < 40:
        saved = find_normalisation(some)
        if saved and saved.log != "none" and saved.floor is not None:
            amounts = replace(amounts, scale="counts", unlogging=Unlogging(saved.log, saved.floor))
            steps = ["The values look like logs of counts, so the log was undone."]
    if amounts.scale in ("counts", "linear"):
        everything = replace(amounts, values=whole, baseline=np.zeros(whole.shape[1]))
        totals = np.concatenate([block.sum(axis=1) for _, block in everything.blocks()])
        amounts = replace(amounts, totals=totals)
    elif (baseline := high_baseline(matrix.values)).any():
        amounts = replace(amounts, baseline=baseline)
        steps.append("They lie on a high baseline, so each feature's minimum was subtracted.")
    return replace(amounts, steps=tuple(steps))


def _times(block: Any, factors: Floats, axis: int) -> Any:
    """Each row (axis 0) or column times its factor."""
    if not sparse.issparse(block):
        return block * np.expand_dims(factors, 1 - axis)
    by_value = factors[block.indices] if axis else factors.repeat(np.diff(block.indptr))
    return sparse.csr_array((block.data * by_value, block.indices, block.indptr), block.shape)


def _moments(blocks: Iterator[Any]) -> Moments:
    n = 0
    sums: Any = 0.0
    for block in blocks:
        n += block.shape[0]
        if sparse.issparse(block):
            powers = block.data, block.data**2, block.data != 0
            sums += np.array([np.bincount(block.indices, each, block.shape[1]) for each in powers])
        else:
            squares = np.einsum("ij,ij->j", block, block)
            sums += np.array([block.sum(axis=0), squares, np.count_nonzero(block, axis=0)])
    means = sums[0] / n
    variances = sums[1] / n - means**2
    return Moments(means, np.sqrt(np.where(variances > 1e-12 * means**2, variances, 0)), sums[2])


def _overdispersion(means: Floats, variances: Floats) -> Floats:
    """The Fano factor over what a negative binomial gives a feature of that mean."""
    varies = variances > 0
    mean = means[varies]
    fano = variances[varies] / mean
    brightest = np.argsort(-mean)[:_BRIGHTEST]
    usual = np.ones(len(mean), bool)
    for values in (mean, fano):
        low, high = np.quantile(values, [0.1, 0.9])
        usual &= (values >= low) & (values <= high)
    ratios = np.zeros(len(means))
    ratios[varies] = fano / (np.min((fano / mean)[brightest]) * mean + np.median(fano[usual]))
    return ratios
