"""Microsatellites. A fragment's size only names an allele, so each allele's copies are counted."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.loci import SHORTEST_FRAGMENT, named_pairs
from unshuffle._core.wording import counted, listed
from unshuffle.discovery._matrix import Matrix

_FEWEST_LOCI = 3
_MOST_COLUMNS = 2000
_HOMOZYGOUS = 0.15  # two measurements of one thing are seldom equal this often


def as_allele_counts(matrix: Matrix) -> Matrix | None:
    """A feature per allele, if the columns are pairs of fragment sizes."""
    if matrix.large or len(matrix.features) > _MOST_COLUMNS:
        return None
    if len(loci := _loci(matrix)) < _FEWEST_LOCI:
        return None
    pairs = np.vstack(list(loci.values()))
    pairs = pairs[~np.isnan(pairs[:, 0])]
    if not len(pairs) or pairs.min() < SHORTEST_FRAGMENT or (pairs != pairs.round()).any():
        return None
    if np.mean(pairs[:, 0] == pairs[:, 1]) < _HOMOZYGOUS:
        return None
    ids = pd.Index(
        f"{name}={size:.0f}" for name, locus in loci.items() for size in np.unique(locus[locus > 0])
    )
    notes = [
        f"The columns are fragment sizes at {len(loci)} diploid loci, so the copies of each of the "
        f"{counted(len(ids), 'allele')} were counted. To tell individuals apart, use resolve."
    ]
    firsts = np.array(named_pairs(list(map(str, matrix.features))))
    if len(others := matrix.features.delete(np.append(firsts, firsts + 1))):
        notes.append(f"Set aside the columns that are no loci: {listed(list(others))}.")
    return _counted(matrix._replace(notes=[*matrix.notes, *notes]), loci, ids)


def with_alleles(matrix: Matrix, ids: pd.Index) -> Matrix:
    """New samples by the alleles of a model. One that they lack is there 0 times, not missing."""
    loci = _loci(matrix)
    if not len(ids := ids[[name.rpartition("=")[0] in loci for name in ids]]):
        raise InputError("The model is of diploid loci, and the new data have none of its pairs.")
    return _counted(matrix, loci, ids)


def _loci(matrix: Matrix) -> dict[str, Floats]:
    """By the name of the first column. A locus with a gap, a 0 or a -9 in it is missing whole."""
    names = list(map(str, matrix.features))
    loci = {names[first]: matrix.values[:, first : first + 2] for first in named_pairs(names)}
    return {
        name: np.where((locus > 0).all(axis=1, keepdims=True), locus, np.nan)
        for name, locus in loci.items()
    }


def _counted(matrix: Matrix, loci: dict[str, Floats], ids: pd.Index) -> Matrix:
    columns = [
        np.where(np.isnan(loci[name][:, 0]), np.nan, np.sum(loci[name] == float(size), axis=1))
        for name, _, size in ids.str.rpartition("=")
    ]
    return matrix._replace(values=np.column_stack(columns), features=ids, descriptions=None)
