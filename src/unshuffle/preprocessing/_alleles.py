"""A fragment's size or an allele's number is only a name, so each allele's copies are counted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.matrices import as_dense
from unshuffle._core.wording import counted, listed
from unshuffle.data.cells import cell_text
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import are_fragment_sizes, declared_loci, locus_name, named_pairs
from unshuffle.data.matrix import as_matrix

_MOST_COLUMNS = 2000  # among which fragment sizes are looked for


def as_allele_counts(dataset: Dataset, *, guess: bool = True) -> Dataset:
    """The copies of each allele if the columns are alleles, and any other dataset as it is.

    With `guess`, pairs of columns that look like fragment sizes are alleles too.
    """
    names = list(map(str, dataset.features))
    places = declared_loci(names) or (_fragment_pairs(dataset, names) if guess else {})
    if not places:
        return dataset
    matrix = as_matrix(dataset, in_blocks=True)
    loci = {name: _alleles(matrix, columns) for name, columns in places.items()}
    alleles = _to_count(loci)
    note = (
        f"The values name the alleles at {len(loci):,} loci, so the copies of each of "
        f"{counted(len(alleles), 'allele')} were counted. To tell individuals apart, use resolve."
    )
    notes = [*matrix.notes, note]
    if any(locus.shape[1] > 2 for locus in loci.values()):
        notes.append("A polyploid's copies are seldom known, so an allele counted once at most.")
    used = {column for columns in places.values() for column in columns}
    if others := [name for column, name in enumerate(names) if column not in used]:
        notes.append(f"Set aside the columns that are no loci: {listed(others)}.")
    columns = {locus: [names[column] for column in at] for locus, at in places.items()}
    return _counted(replace(matrix, notes=tuple(notes), loci=columns), loci, alleles)


def with_alleles(matrix: Dataset, model: Mapping[str, str | list[str]], ids: pd.Index) -> Dataset:
    """New samples by the alleles of a model. One that they lack is there 0 times, not missing."""
    # Up to version 0.6, a model had the second column of each locus under the name of the first.
    wanted = {name: [name, at] if isinstance(at, str) else at for name, at in model.items()}
    places = _found(wanted, list(map(str, matrix.features)))
    loci = {name: _alleles(matrix, columns) for name, columns in places.items()}
    alleles = [(name, float(allele)) for name, _, allele in ids.str.rpartition("=") if name in loci]
    if not alleles:
        raise InputError(
            f"The model is of the alleles at loci, in columns such as "
            f"{listed(min(wanted.values()))}. The new data have no such locus."
        )
    return _counted(matrix, loci, alleles)


def _fragment_pairs(dataset: Dataset, names: list[str]) -> dict[str, list[int]]:
    """By the name of the first column."""
    if dataset.large or len(names) > _MOST_COLUMNS:
        return {}
    pairs = {names[first]: [first, first + 1] for first in named_pairs(names)}
    if not pairs:
        return {}
    values = as_matrix(dataset).values
    return pairs if are_fragment_sizes(values[:, pair] for pair in pairs.values()) else {}


def _found(wanted: Mapping[str, list[str]], names: list[str]) -> dict[str, list[int]]:
    """The columns of each locus: by their own names, or else by that of the locus."""
    by_name: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        by_name.setdefault(name.lower(), []).append(place)
    offered = declared_loci(names).values() or [[at, at + 1] for at in named_pairs(names)]
    by_locus = {locus_name([names[at] for at in places]).lower(): places for places in offered}
    found = {}
    for locus, columns in wanted.items():
        places = sorted({place for name in columns for place in by_name.get(name.lower(), [])})
        if len(places) != len(columns):
            places = by_locus.get(locus_name(columns).lower(), [])
        if len(places) == len(columns):
            found[locus] = places
    return found


def _alleles(matrix: Dataset, columns: list[int]) -> Floats:
    """Of one locus, with NaN for a gap. A diploid that lacks one allele lacks both."""
    locus = as_dense(matrix.values[:, columns]).astype(float)
    # A reader has already decided whether 0 is a gap.
    zero_is_allele = declared_loci([str(matrix.features[columns[0]])])
    known = locus >= 0 if zero_is_allele else locus > 0
    if len(columns) == 2:
        known &= known.all(axis=1, keepdims=True)
    return np.where(known, locus, np.nan)


def _to_count(loci: Mapping[str, Floats]) -> list[tuple[str, float]]:
    """Every allele; but in a panel of SNPs the rarer one says all, as in PLINK's files."""
    tallies = {
        name: np.unique(locus[~np.isnan(locus)], return_counts=True) for name, locus in loci.items()
    }
    are_snps = all(
        len(alleles) <= 2 and loci[name].shape[1] <= 2 for name, (alleles, _) in tallies.items()
    )
    chosen = []
    for name, (alleles, copies) in tallies.items():
        kept = alleles[[copies.argmin()]] if are_snps and len(alleles) else alleles
        chosen += [(name, allele) for allele in kept.tolist()]
    if not chosen:
        raise InputError("There is nothing to group by: every genotype is missing.")
    return chosen


def _counted(
    matrix: Dataset, loci: Mapping[str, Floats], alleles: list[tuple[str, float]]
) -> Dataset:
    if len(matrix.samples) * len(alleles) > MAX_CELLS:
        raise InputError(
            f"{len(matrix.samples):,} samples by {len(alleles):,} alleles are over the limit of "
            f"{MAX_CELLS:,} cells. Select loci first."
        )
    values = np.empty((len(matrix.samples), len(alleles)))
    for column, (name, allele) in enumerate(alleles):
        locus = loci[name]
        carried = locus == allele
        copies = carried.any(axis=1) if locus.shape[1] > 2 else carried.sum(axis=1)
        values[:, column] = np.where(np.isnan(locus).all(axis=1), np.nan, copies)
    ids = pd.Index([f"{name}={cell_text(allele)}" for name, allele in alleles])
    return replace(matrix, values=values, features=ids, descriptions=None, background=None)
