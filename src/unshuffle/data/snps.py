"""The name of a SNP says which allele is counted, because another cohort may count the other.

PLINK writes `rs1_A` for the copies of A, and `rs1_A(/G)` if it is to name the other allele too.
"""

import re
from typing import NamedTuple

UNKNOWN = "0"  # an allele that nobody in the file has
_NAME = re.compile(r"(.+)_([^_(]+)(?:\(/([^_]+)\))?")
_LONGEST_ALLELE = 40


class Snp(NamedTuple):
    id: str
    counted: str
    other: str


def snp_name(snp: str, counted: str, other: str | None) -> str:
    name = f"{snp}_{_spelt(counted)}"
    return name if other is None else f"{name}(/{_spelt(other)})"


def _spelt(allele: str) -> str:
    return UNKNOWN if allele in ("", ".") else allele[:_LONGEST_ALLELE].upper().replace("_", "-")


def parsed_snp(name: str) -> Snp | None:
    parts = _NAME.fullmatch(name)
    return Snp(parts[1], parts[2], parts[3] or UNKNOWN) if parts else None


def names_both_alleles(name: object) -> bool:
    return isinstance(name, str) and name.endswith(")") and "(/" in name
