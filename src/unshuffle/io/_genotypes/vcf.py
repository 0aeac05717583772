"""VCF: a line for each variant, and in it the call of each individual."""

import re
from collections.abc import Iterator

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_VARIANTS
from unshuffle._core.wording import counted
from unshuffle.data.dataset import Dataset
from unshuffle.data.snps import snp_name
from unshuffle.io._genotypes.bed import check_genotypes
from unshuffle.io._genotypes.datasets import Individuals, by_individual, of_copies
from unshuffle.io._genotypes.lines import MOST_TITLES, top_of
from unshuffle.io._genotypes.pedigree import variant_id
from unshuffle.io._genotypes.symbols import multiple_alleles
from unshuffle.io._reader import File, Request, Side
from unshuffle.io._stream import check_count

SIGNATURE = rb"##fileformat=VCF"
_N_FIXED = 9  # columns: CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO and FORMAT
_PASSING = (b"PASS", b".", b"")

Line = tuple[int, bytes]


def is_resaved_vcf(file: File, _: Request) -> bool:
    """One that lost its first line, or got another encoding or quotation marks."""
    for row in top_of(file.text).words[:MOST_TITLES]:
        has_header = row.cells[:5] == ["#CHROM", "POS", "ID", "REF", "ALT"]
        if row.cells[0].startswith(SIGNATURE.decode()) or (has_header and "FORMAT" in row.cells):
            return True
    return False


def read_vcf(file: File, request: Request) -> Dataset:
    from unshuffle.io._genotypes.vcf_calls import count_copies  # Numba is slow to import

    lines = _lines(file)
    people = _people(lines)
    copies = bytearray()
    row = np.empty(len(people), np.int8)
    variants = []
    n_failed = 0
    ploidy = 0
    for number, line in lines:
        *fixed, calls = line.split(b"\t", _N_FIXED)
        if len(fixed) < _N_FIXED or not re.match(rb"GT(?::|$)", fixed[-1]):
            raise _fault_of_line(number, line, len(people))
        if fixed[6].strip().upper() not in _PASSING:
            n_failed += 1
            continue
        most_alleles, n_read = count_copies(np.frombuffer(calls, np.uint8), row)
        if n_read != len(people):
            raise _fault_of_call(number, line, people, n_read)
        copies += row.data
        variants.append(b"\t".join(fixed[:5]).decode(errors="replace"))
        ploidy = max(ploidy, most_alleles)
        check_count(len(variants), "variants", MAX_VARIANTS)
        check_genotypes(len(people), len(variants))
    if n_failed and not variants:
        raise InputError(
            f"no variant of this VCF file passed its filters ({n_failed:,} failed). To use some "
            "all the same, set their FILTER to PASS."
        )
    if not variants:
        raise InputError("this VCF file lists no variants.")

    snps, names, n_multiple = _named(variants, is_diploid=ploidy == 2)
    notes = ["Each value is the number of copies of any allele other than the reference."]
    notes += multiple_alleles(n_multiple)
    if n_failed:
        notes.append(f"Dropped {counted(n_failed, 'variant')} that failed the file's filters.")
    values = by_individual(np.frombuffer(copies, np.int8).reshape(len(variants), -1))
    who = Individuals(people, {}, Side("columns", "as a VCF file has them"), notes)
    return of_copies(values, snps, names, who, request)


def _lines(file: File) -> Iterator[Line]:
    """Those that hold anything, from the header on."""
    if re.match(SIGNATURE, file.start):
        lines = (line for block in file.blocks() for line in block.splitlines())
    else:
        lines = (line.encode() for line in file.text)
    for number, line in enumerate(lines, 1):
        line = line.replace(b'"', b"").rstrip()
        if line and not line.startswith(b"##"):
            yield number, line


def _people(lines: Iterator[Line]) -> list[str]:
    header = next((line for _, line in lines if line.upper().startswith(b"#CHROM")), None)
    if header is None:
        raise InputError("this VCF file has no line that starts with #CHROM.")
    if b"\t" not in header:
        raise InputError("the columns of a VCF file must be separated by tabs.")
    if not (people := header.decode().split("\t")[_N_FIXED:]):
        raise InputError("this VCF file lists variants, but the genotypes of no individual.")
    return [name.strip() for name in people]


def _named(variants: list[str], *, is_diploid: bool) -> tuple[list[str], list[str], int]:
    """The id and the feature of each, and how many have several other alleles.

    Only among diploids do the copies of one allele tell those of the other, so it is named too.
    """
    snps = []
    names = []
    n_multiple = 0
    for variant in variants:
        chromosome, position, name, reference, others = variant.split("\t")
        snps.append(variant_id(name, chromosome, position))
        names.append(snp_name(snps[-1], others, reference if is_diploid else None))
        n_multiple += "," in others
    return snps, names, n_multiple


def _fault_of_line(number: int, line: bytes, n_people: int) -> InputError:
    n_columns = line.count(b"\t") + 1
    if n_columns != _N_FIXED + n_people:
        return InputError(
            f"line {number} has {n_columns:,} columns, but the header of this VCF file calls for "
            f"{_N_FIXED + n_people:,}."
        )
    return InputError(
        f"line {number} has no genotypes: the FORMAT of a VCF file must start with GT. Call them "
        "first, as bcftools call does."
    )


def _fault_of_call(number: int, line: bytes, people: list[str], n_read: int) -> InputError:
    calls = line.split(b"\t")[_N_FIXED:]
    if len(calls) != len(people):
        return _fault_of_line(number, line, len(people))
    call = calls[n_read][:60].decode(errors="replace")
    return InputError(
        f"line {number}, individual '{people[n_read]}': '{call}' is not a genotype such as 0/1. "
        "Correct it, or write ./. if it is missing."
    )
