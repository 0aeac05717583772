"""Microsatellites. A fragment's size only names an allele, so each allele's copies are counted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import SHORTEST_FRAGMENT, named_pairs

Pairs = dict[str, str]  # the names of each locus's two columns

_FEWEST_LOCI = 3
_MOST_COLUMNS = 2000
_HOMOZYGOUS = 0.15  # two measurements are seldom equal this often,
_UNLIKE = 0.4  # unless they differ by far less than those of two samples do


def allele_pairs(matrix: Dataset) -> Pairs:
    """The loci, if the columns are pairs of fragment sizes."""
    if matrix.large or len(matrix.features) > _MOST_COLUMNS:
        return {}
    names = list(map(str, matrix.features))
    pairs = {names[first]: names[first + 1] for first in named_pairs(names)}
    loci = [locus[~np.isnan(locus[:, 0])] for locus in _loci(matrix, pairs).values()]
    if len(loci := [locus for locus in loci if len(locus)]) < _FEWEST_LOCI:
        return {}
    sizes = np.vstack(loci)
    if sizes.min() < SHORTEST_FRAGMENT or (sizes != sizes.round()).any():
        return {}
    unlike = [np.mean(np.diff(locus) ** 2) >= 2 * _UNLIKE * locus.var() for locus in loci]
    return pairs if np.mean(np.diff(sizes) == 0) >= _HOMOZYGOUS and np.mean(unlike) > 0.5 else {}


def as_allele_counts(matrix: Dataset, pairs: Pairs) -> Dataset:
    loci = _loci(matrix, pairs)
    ids = pd.Index(
        f"{name}={size:.0f}" for name, locus in loci.items() for size in np.unique(locus[locus > 0])
    )
    notes = [
        f"The columns are fragment sizes at {len(loci)} diploid loci, so the copies of each of the "
        f"{counted(len(ids), 'allele')} were counted. To tell individuals apart, use resolve."
    ]
    if len(others := matrix.features.difference([*pairs, *pairs.values()], sort=False)):
        notes.append(f"Set aside the columns that are no loci: {listed(list(others))}.")
    return _counted(replace(matrix, notes=(*matrix.notes, *notes)), loci, ids)


def with_alleles(matrix: Dataset, pairs: Pairs, ids: pd.Index) -> Dataset:
    """New samples by the alleles of a model. One that they lack is there 0 times, not missing."""
    loci = _loci(matrix, pairs)
    if not len(ids := ids[[name.rpartition("=")[0] in loci for name in ids]]):
        raise InputError(
            f"The model is of diploid loci, in columns such as {listed(list(min(pairs.items())))}. "
            "The new data have no such pair."
        )
    return _counted(matrix, loci, ids)


def _loci(matrix: Dataset, pairs: Pairs) -> dict[str, Floats]:
    """By the name of the first column. A locus with a blank, a 0 or a -9 in it is missing whole."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(matrix.features):
        places.setdefault(str(name).lower(), []).append(place)
    loci = {}
    for pair in pairs.items():
        columns = {place for name in pair for place in places.get(name.lower(), [])}
        if len(columns) == 2:
            locus = matrix.values[:, sorted(columns)]
            loci[pair[0]] = np.where((locus > 0).all(axis=1, keepdims=True), locus, np.nan)
    return loci


def _counted(matrix: Dataset, loci: dict[str, Floats], ids: pd.Index) -> Dataset:
    columns = [
        np.where(np.isnan(loci[name][:, 0]), np.nan, np.sum(loci[name] == float(size), axis=1))
        for name, _, size in ids.str.rpartition("=")
    ]
    return replace(matrix, values=np.column_stack(columns), features=ids, descriptions=None)
