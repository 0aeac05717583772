"""Counting in new samples the same allele of each SNP as the model does."""

from dataclasses import replace

import pandas as pd

from unshuffle._core.matrices import as_dense
from unshuffle._core.wording import counted
from unshuffle.data.dataset import Dataset
from unshuffle.data.snps import UNKNOWN, Snp, names_both_alleles, parsed_snp


def counted_like(matrix: Dataset, ours: pd.Index) -> Dataset:
    """Give the SNPs of `matrix` the names of `ours`. Those with other alleles keep their own."""
    if not any(map(names_both_alleles, [*ours, *matrix.features])):
        return matrix
    names = list(map(str, matrix.features))
    unmatched = _by_id(ours.astype(str).difference(names))
    theirs = _by_id(pd.Index(names).difference(ours.astype(str)))
    renamed = {}
    swapped = set()
    for snp_id in unmatched.keys() & theirs.keys():
        our_name, our_snp = unmatched[snp_id]
        name, snp = theirs[snp_id]
        if _agree(our_snp, snp.counted, snp.other):
            renamed[name] = our_name
        elif _agree(our_snp, snp.other, snp.counted):
            renamed[name] = our_name
            swapped.add(name)
    # A model of a plain table, or an earlier one of a .traw file, has ids without alleles.
    bare = {theirs[snp_id][0]: snp_id for snp_id in theirs.keys() & (set(ours) - set(names))}
    if bare:
        note = (
            f"The model does not say which allele it counts at {counted(len(bare), 'SNP')}. The "
            "new data must count the same."
        )
        matrix = replace(matrix, notes=(*matrix.notes, note))
    renamed |= bare
    matrix = replace(matrix, features=pd.Index([renamed.get(name, name) for name in names]))
    if not swapped:
        return matrix
    values = as_dense(matrix.values).copy()
    columns = [column for column, name in enumerate(names) if name in swapped]
    values[:, columns] = 2 - values[:, columns]
    note = f"At {counted(len(columns), 'SNP')} the other allele was counted, as in the model."
    return replace(matrix, values=values, notes=(*matrix.notes, note))


def _by_id(names: pd.Index) -> dict[str, tuple[str, Snp]]:
    """Without the ids that several SNPs share."""
    found: dict[str, list[tuple[str, Snp]]] = {}
    for name in names:
        if snp := parsed_snp(name):
            found.setdefault(snp.id, []).append((name, snp))
    return {snp_id: snps[0] for snp_id, snps in found.items() if len(snps) == 1}


def _agree(snp: Snp, counted: str, other: str) -> bool:
    """Whether an allele is known to be the same, and none to differ. One may be a list: `A,T`."""
    pairs = [(snp.counted, counted), (snp.other, other)]
    shared = [set(a.split(",")) & set(b.split(",")) for a, b in pairs if UNKNOWN not in (a, b)]
    return bool(shared) and all(shared)
