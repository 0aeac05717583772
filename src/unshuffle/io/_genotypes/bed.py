"""PLINK's binary genotypes: a .bed file, with the variants in a .bim and the people in a .fam."""

import math
from pathlib import Path

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_GENOTYPES
from unshuffle.data.dataset import Dataset
from unshuffle.data.snps import snp_name
from unshuffle.io._genotypes import pedigree
from unshuffle.io._genotypes.datasets import GAP, by_individual, of_copies
from unshuffle.io._reader import File, Request, Side

SIGNATURE = rb"l\x1b[\0\x01]"
# A byte holds four genotypes, the first in its lowest two bits.
_COPIES = np.array([2, GAP, 1, 0], np.int8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


def read_bed(file: File, request: Request) -> Dataset:
    fam, bim = (_companion(file.path, suffix) for suffix in (".fam", ".bim"))
    people = pedigree.read_columns(fam, [6])
    n_people = len(people[0])
    variants = pedigree.read_columns(bim, [6], lambda count: check_genotypes(n_people, count))
    chromosomes, names, _, positions, firsts, seconds = variants

    is_by_variant = file.start[2] == 1
    n_rows, n_columns = (len(names), n_people) if is_by_variant else (n_people, len(names))
    size = n_rows * math.ceil(n_columns / 4)
    packed = np.frombuffer(file.binary().read(3 + size + 1), np.uint8)[3:]
    if len(packed) != size:
        raise InputError(
            f"its size does not fit the {n_people:,} individuals of {fam.name} and the "
            f"{len(names):,} variants of {bim.name}. It is cut short, or belongs to other files."
        )
    copies = _COPIES.view(np.uint32)[packed].view(np.int8).reshape(n_rows, -1)[:, :n_columns]
    values = by_individual(copies if is_by_variant else copies.T)

    who = pedigree.individuals(people, Side("rows", f"of {fam.name}"))
    note = f"Each value is the number of copies of the first allele in {bim.name}."
    snps = list(map(pedigree.variant_id, names, chromosomes, positions))
    features = list(map(snp_name, snps, firsts, seconds))
    dataset = of_copies(values, snps, features, who._replace(notes=[note]), request)
    return pedigree.with_companions(dataset, fam, bim)


def check_genotypes(n_individuals: int, n_variants: int) -> None:
    if n_individuals * n_variants > MAX_GENOTYPES:
        raise InputError(
            f"{n_individuals:,} individuals by {n_variants:,} variants or more are over the limit "
            f"of {MAX_GENOTYPES:,} genotypes. Thin the variants first, as plink --indep-pairwise "
            "or --thin does."
        )


def _companion(path: Path, suffix: str) -> Path:
    if found := pedigree.companion(path, suffix):
        return found
    raise InputError(
        f"this is a PLINK .bed file. It takes the {suffix} file of the same name, in the same "
        "folder, and that is missing."
    )
