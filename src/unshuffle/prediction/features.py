"""Finding the model's features in a new matrix."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.genes import Symbols, match_genes

LEAST_OVERLAP = 0.5
_FEWEST_SHARED = 20  # features, for a whole cohort


class Overlap(NamedTuple):
    columns: Ints  # for each of the model's features its column in the new matrix, or -1
    notes: list[str]

    def take(self, X: Floats) -> Floats:
        return np.where(self.columns >= 0, X[:, self.columns], np.nan)


def namesakes_by_size(X: Floats, ids: pd.Index, means: Floats) -> Floats:
    """Sort each sample's values among features that share an id. Nothing else tells them apart."""
    if ids.is_unique:
        return X
    shared = np.flatnonzero(ids.duplicated(keep=False))
    sets = pd.factorize(ids[shared])[0]
    ordered = X.copy()
    places = shared[np.lexsort((means[shared], sets))]
    for sample in ordered:
        sample[places] = sample[shared][np.lexsort((sample[shared], sets))]
    return ordered


def matched(ours: pd.Index, theirs: pd.Index, symbols: Symbols = ({}, {})) -> Overlap:
    """The one place where a model's features are looked up in new data."""
    our_codes, our_ids = pd.factorize(ours.astype(str))
    their_codes, their_ids = pd.factorize(theirs.astype(str))
    matches = match_genes(our_ids, their_ids, symbols)
    places = matches.places
    their_counts = np.bincount(their_codes)
    unclear = (places >= 0) & (np.bincount(our_codes) != their_counts[places])
    paired = ((places >= 0) & ~unclear)[our_codes]

    by_id = np.argsort(our_codes, kind="stable")
    nth = np.empty(len(ours), int)
    nth[by_id] = np.arange(len(ours)) - np.searchsorted(our_codes[by_id], our_codes[by_id])
    first = (np.cumsum(their_counts) - their_counts)[places[our_codes]]
    columns = np.full(len(ours), -1)
    columns[paired] = np.argsort(their_codes, kind="stable")[(first + nth)[paired]]

    notes = [
        f"Matched {counted(len(found), 'feature')} by overlooking {difference} "
        f"('{our_ids[found[0]]}' is '{their_ids[places[found[0]]]}')."
        for difference, found in matches.respelt.items()
    ]
    if collisions := [*our_ids[unclear], *our_ids[matches.collisions]]:
        notes.append(f"Left out ids that could mean several features: {listed(collisions)}.")
    return Overlap(columns, notes)


def overlap(ours: pd.Index, deciding: Ints, theirs: pd.Index) -> Overlap:
    """For single samples. Refuses if too few of the `deciding` features are among `theirs`."""
    columns, notes = matched(ours, theirs)
    share = float(np.mean(columns[deciding] >= 0))
    summary = (
        f"{_summary(columns)}, and {share:.0%} of the {len(deciding):,} that decide the group."
    )
    check_overlap(share, summary, ours[deciding], theirs)
    return Overlap(columns, [summary, *notes])


def check_overlap(share: float, summary: str, ours: pd.Index, theirs: pd.Index) -> None:
    if share < LEAST_OVERLAP:
        raise InputError(
            f"{summary} That overlap is too small: it takes {LEAST_OVERLAP:.0%}. "
            f"{_examples(ours, theirs)}"
        )


def overlap_of_cohort(ours: pd.Index, theirs: pd.Index, symbols: Symbols) -> Overlap:
    """A whole cohort needs fewer, because its markers are chosen among those that it has.

    It is aligned too, so another probe of the same gene can stand for one of ours.
    """
    columns, notes = matched(ours, theirs, symbols)
    check_enough_shared(int(np.sum(columns >= 0)), len(ours), _examples(ours, theirs))
    return Overlap(columns, [f"{_summary(columns)}.", *notes])


def check_enough_shared(shared: int, n_features: int, hint: str) -> None:
    fewest = min(_FEWEST_SHARED, int(np.ceil(LEAST_OVERLAP * n_features)))
    if shared < fewest:
        raise InputError(
            f"Only {shared} of the model's {counted(n_features, 'feature')} can be used in the new "
            f"data, and it takes {fewest}. {hint}"
        )


def _summary(columns: Ints) -> str:
    paired = columns >= 0
    return (
        f"The new data have {paired.sum():,} of the model's {counted(len(columns), 'feature')} "
        f"({paired.mean():.0%})"
    )


def _examples(ours: pd.Index, theirs: pd.Index) -> str:
    return (
        f"The model has ids such as {listed(list(ours[:3]))}; the new data have "
        f"{listed(list(theirs[:3]))}."
    )
