"""From rows of a sample, a feature and a value to a matrix."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_PIVOTED_CELLS
from unshuffle._core.wording import counted
from unshuffle.io._stream import check_cells
from unshuffle.io._tables.long.rows import Labels, n_distinct

_FEW_REPEATS = 0.2  # of the pairs; more show that the rows are told apart by something else
_SPARSE_FROM = 50_000_000  # cells
_LARGEST_CALL = 2  # of a genotype


class Entries(NamedTuple):
    """The rows of a long table."""

    samples: Labels
    features: Labels
    values: Floats

    @property
    def pairs(self) -> Ints:
        return self.samples.paired(self.features)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples.texts), len(self.features.texts)

    @property
    def turned(self) -> "Entries":
        return Entries(self.features, self.samples, self.values)

    def at(self, rows: Mask) -> "Entries":
        return Entries(self.samples.at(rows), self.features.at(rows), self.values[rows])


class Repeats(NamedTuple):
    """For each row, how it stands to the others of its sample and feature."""

    are_first: Mask
    differ: Mask  # in value, from the first


def repeats(entries: Entries) -> Repeats:
    pairs = entries.pairs
    if n_distinct(pairs) == len(pairs):
        return Repeats(np.ones(len(pairs), bool), np.zeros(len(pairs), bool))
    order = np.argsort(pairs, kind="stable")
    pairs.sort()
    starts = np.concatenate([[True], pairs[1:] != pairs[:-1]])
    del pairs
    values = entries.values[order]
    firsts = values[starts][np.cumsum(starts, dtype=np.int32) - 1]
    are_first, differ = np.empty((2, len(order)), bool)
    are_first[order] = starts
    differ[order] = (values != firsts) & ~(np.isnan(values) & np.isnan(firsts))
    return Repeats(are_first, differ)


def split(entries: Entries, parts: Mapping[str, Labels]) -> tuple[Entries, list[str]]:
    """Tell apart the samples that have several values for a feature, by further columns.

    Returns the names of the columns that helped, too.
    """
    used = []
    found = repeats(entries)
    for name, part in parts.items():
        if not found.differ.any():
            break
        codes = entries.samples.codes
        clashes = np.isin(codes, codes[found.differ])
        finer = entries._replace(samples=_joined(entries.samples, part, clashes))
        if (left := repeats(finer)).are_first.sum() > found.are_first.sum():
            entries = finer
            found = left
            used.append(name)
    return entries, used


def _joined(whole: Labels, part: Labels, where: Mask) -> Labels:
    endings = ["", *(f"_{text}" for text in part.texts)]
    ending = Labels(np.where(where, part.codes.astype(np.int32) + 1, 0), endings)
    codes, pairs = pd.factorize(whole.paired(ending))
    places = zip(*np.divmod(pairs, len(endings)), strict=True)
    return Labels(codes.astype(np.int32), [whole.texts[a] + endings[b] for a, b in places])


def merged(entries: Entries, *, has_finer_rows: bool, has_wells: bool) -> tuple[Entries, list[str]]:
    """One row for each pair. A report with `has_finer_rows` repeats a protein for each peptide.

    The wells of a plate that hold one pair are technical replicates, however many there are.
    """
    are_first, differ = repeats(entries)
    if are_first.all():
        return entries, []
    samples, features, values = entries
    n_pairs = int(are_first.sum())
    n_again = len(values) - n_pairs
    are_many = n_again > _FEW_REPEATS * n_pairs
    once = entries.at(are_first)
    if not differ.any() and (are_many or has_finer_rows):
        return once, [f"{counted(n_again, 'row')} only repeated a value, which counts once."]
    if not has_wells and differ.sum() > max(1, _FEW_REPEATS * n_pairs):
        row = differ.argmax()
        raise InputError(
            f"this is a long table, but '{samples.texts[samples.codes[row]]}' has several values "
            f"for '{features.texts[features.codes[row]]}', as do many other pairs. Tell "
            "them apart in a column headed 'replicate', or keep one row for each pair."
        )
    by_pair = pd.Series(values).groupby(entries.pairs, sort=False)
    adds_up = _are_amounts(values) and not (are_many or has_wells)
    combined = by_pair.sum(min_count=1) if adds_up else by_pair.mean()
    note = (
        f"{counted(n_again, 'row')} repeated a sample and a feature; the values of such a pair "
        f"were {'added up' if adds_up else 'averaged'}."
    )
    return once._replace(values=combined.to_numpy()), [note]


def _are_amounts(values: Floats) -> bool:
    """Whether they are counts or abundances, which add up, as logs and calls do not."""
    known = values[np.isfinite(values)]
    if not len(known) or known.min() < 0 or known.max() <= _LARGEST_CALL:
        return False
    return bool(np.mean(known == 0) > 0.1 or _are_tallies(known))


def _are_tallies(values: Floats) -> bool:
    """Whether they are whole, and skewed as counts are but ratings are not."""
    is_skewed = values.mean() > 1.1 * np.median(values)
    return bool(is_skewed and values.min() <= 5 and (values == values.round()).all())


def leaves_out_zeros(values: Floats, *, are_named_amounts: bool) -> bool:
    """Whether a pair without a row is 0. A table that lists zeros would have listed that too."""
    return bool(np.all(values > 0)) and (are_named_amounts or _are_tallies(values))


def as_matrix(entries: Entries, absent: float) -> Any:
    """Samples × features, of entries with one row for each pair."""
    samples, features, values = entries
    n_cells = entries.shape[0] * entries.shape[1]
    if absent == 0 and n_cells > max(_SPARSE_FROM, 2 * len(values)):
        from scipy import sparse  # slow to import

        places = samples.codes.astype(np.int32), features.codes.astype(np.int32)
        return sparse.csr_array((values, places), entries.shape)
    check_cells(*entries.shape, MAX_PIVOTED_CELLS)
    matrix = np.full(entries.shape, float(absent))
    matrix[samples.codes, features.codes] = values
    return matrix
