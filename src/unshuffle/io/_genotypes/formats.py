"""The rows of the table of formats that hold genotypes."""

from functools import partial

from unshuffle._core.errors import InputError
from unshuffle.data.dataset import Dataset
from unshuffle.io._format import Format, Test, starts_with, unread
from unshuffle.io._genotypes import (
    bed,
    cells,
    dosages,
    filesets,
    fstat,
    genalex,
    genepop,
    pairs,
    ped,
    structure,
    vcf,
)
from unshuffle.io._reader import WORDED_KINDS, File, Request
from unshuffle.io._tables.sample_sheet import read_rows


def _marked(test: Test) -> Test:
    """For a format with marks of its own, unless the user asks for its words."""
    return lambda file, request: request.kind not in WORDED_KINDS and test(file, request)


def _guessed(test: Test, *kinds: str) -> Test:
    """For one that only its values show, unless the user says that they are something else."""
    return lambda file, request: request.kind in (None, *kinds) and test(file, request)


def _read_plink(file: File, request: Request) -> Dataset:
    for row in (_BED, _PED, _TPED):
        if row.recognises(file, request):
            return row.read(file, request)
    raise InputError("it does not hold genotypes as PLINK writes them.")


_BED = Format("PLINK .bed", starts_with(bed.SIGNATURE), bed.read_bed)
_PED = Format("PLINK .ped", _marked(ped.is_ped), ped.read_ped)
_TPED = Format("PLINK .tped", _marked(ped.is_tped), ped.read_tped)
IN_CELLS = Format(
    "genotypes in cells",
    _guessed(cells.holds_genotypes, "codes"),
    cells.read_genotypes,
    annotations=read_rows,
)

# A folder, or a file that goes with the genotypes.
BY_NAME = [
    Format(
        "PLINK set",
        _marked(filesets.is_of_a_set),
        partial(filesets.read_set, read=_read_plink),
        annotations=read_rows,
    ),
]
BY_FIRST_BYTES = [
    _BED,
    Format("VCF", starts_with(vcf.SIGNATURE), vcf.read_vcf),
    unread("a PLINK .pgen file", rb"l\x1b[\x02-\x04\x10\x11]", "Convert it with plink2 --export A"),
    unread("a BCF file", rb"BCF[\x02\x04]", "Convert it to VCF with bcftools view"),
]
# Those that could also be sample sheets are plain tables when they are given as annotations.
BY_TEXT = [
    Format("VCF", _marked(vcf.is_resaved_vcf), vcf.read_vcf),
    Format("PLINK .raw", _marked(dosages.is_raw), dosages.read_raw, annotations=read_rows),
    Format("PLINK .traw", _marked(dosages.is_traw), dosages.read_traw, annotations=read_rows),
    Format("Genepop", _marked(genepop.is_genepop), genepop.read_genepop),
    Format("GenAlEx", _marked(genalex.is_genalex), genalex.read_genalex),
    Format("FSTAT", _marked(fstat.is_fstat), fstat.read_fstat),
    _PED,
    _TPED,
    Format(
        "STRUCTURE",
        _guessed(structure.is_structure, "codes", "table"),
        structure.read_structure,
        annotations=read_rows,
    ),
    IN_CELLS,
    Format(
        "pairs of alleles", _guessed(pairs.holds_pairs), pairs.read_pairs, annotations=read_rows
    ),
]
