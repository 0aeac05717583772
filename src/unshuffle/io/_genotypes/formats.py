"""The rows of the table of formats that hold genotypes."""

from unshuffle.io._format import Format, unread

_PED = rb"(?:\S+[ \t]){4}[012][ \t]-?\d\S*(?:[ \t]0)*(?:[ \t][ACGT]){2}(?:[ \t][ACGT0]){6}\s"
_PGEN = rb"l\x1b[\x02-\x04\x10\x11]"
_RECODE = "Convert it with plink --recode A"

BY_FIRST_BYTES = [
    unread("a PLINK .bed file", rb"l\x1b[\0\x01]", _RECODE),
    unread("a PLINK .pgen file", _PGEN, "Convert it with plink2 --export A"),
    unread("a PLINK .ped file", _PED, _RECODE),
    unread("a VCF file", rb"##fileformat=VCF", _RECODE),
]
BY_TEXT: list[Format] = []
