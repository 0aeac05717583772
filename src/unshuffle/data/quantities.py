"""The quantities that instruments and pipelines report, as the names of their columns spell them.

A name such as "LFQ intensity S1" or "S1.AVG_Beta" is a label for the quantity and a sample's id.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from unshuffle._core.wording import folded
from unshuffle.data.column_names import named_like


class Quantity(NamedTuple):
    pattern: str  # of the folded label
    holds: Literal["anything", "proportions", "signals"] = "anything"


_NORMALISED = "normali[sz]ed"
BETA = Quantity("(?:avg)?beta(?:values?)?", "proportions")
METHYLATED = Quantity("meth(?:ylated)?(?:signal|intensity)?|signalb|numcs", "signals")
UNMETHYLATED = Quantity("unmeth(?:ylated)?(?:signal|intensity)?|signala|numts", "signals")
P_VALUE = Quantity("(?:det(?:ection)?|adj)?[pq]val(?:ues?)?|detection|detp|padj|fdr", "proportions")
# What people analyse. Of those in one table, the first is the usual one.
MEASUREMENTS = (
    BETA,
    Quantity(f"ratiohl{_NORMALISED}"),
    Quantity("reporterintensitycorrected"),
    Quantity("(?:max)?lfq(?:intensity)?"),
    Quantity(f"abundances?{_NORMALISED}|{_NORMALISED}abundances?|norm(?:ali[sz]ed)?area"),
    Quantity("pgquantity"),
    Quantity("pgms2quantity|pepquantity|egtotalquantity(?:settings)?"),
    Quantity("reporterintensity(?:notcorrected)?"),
    Quantity("intensity"),
    Quantity("razorintensity"),
    Quantity("(?:pg)?ibaq"),
    Quantity("(?:peak)?area"),
    Quantity("avgsignal"),
    Quantity("log2?ratio"),
    Quantity("unstranded|numreads|estcounts|expectedcounts?|newestreads|(?:bracken)?num"),
    Quantity("(?:raw|read|htseq|total)?counts?"),
    Quantity("(?:raw)?abundances?"),
    Quantity("spectralcount"),
    Quantity("tpm"),
    Quantity("[fr]pkm"),
    Quantity("cpm"),
)
# What is reported beside them, and is analysed only on request.
_COMPANIONS = (
    METHYLATED,
    UNMETHYLATED,
    P_VALUE,
    Quantity("(?:razor|razorunique|unique|ibaq)?peptides|sequencecoverage|top3"),
    Quantity("(?:msms|reporterintensity|uniquespectral|razorspectral)count|peakheight"),
    Quantity("(?:maxlfq)?(?:unique|razor)intensity|maxlfqtotalintensity"),
    Quantity(f"ratio[hm][lm](?:{_NORMALISED}|variability|(?:iso)?count)?"),
    Quantity("abundances?(?:count|scaled|grouped(?:cv|count)?|ratio(?:log2|(?:adj)?pvalue)?)"),
    Quantity("grouparea|pg(?:ms1quantity|qvalue|cscore|pep|coverage|nrof[a-z]+)(?:runwise)?"),
    Quantity("(?:bracken)?frac|fractiontotalreads|(?:krakenassigned|added)reads|isopct"),
    Quantity("stranded(?:first|second)|(?:tpm|fpkm|fpkmuq)unstranded|(?:fpkm)?conf(?:lo|hi)"),
    Quantity("(?:tpm|fpkm)(?:ci(?:lower|upper)bound|coefficientofquartilevariation)"),
    Quantity("(?:min|max)signal|avgnbeads|narrays|arraystdev|beadstd(?:ev|err)"),
    Quantity("log2?f(?:c|oldchange)|mvalues?|unsharedlog2?ratio|cov(?:erage)?"),
)
_QUANTITIES = (*MEASUREMENTS, *_COMPANIONS)
_LABEL = re.compile("|".join(f"({quantity.pattern})" for quantity in _QUANTITIES))
_SEPARATOR = re.compile(r"\s+[-|]\s+|[.:]*\s+|[._:|-]+|(?<=\w)(?=\()|(?<=[A-Za-z])(?=\d+$)")
_MULTIPLICITY = re.compile(r"___\d$")  # of a modification, in MaxQuant's tables of sites
# These stand where a sample's id would, in a column that sums up all samples.
_SUMMARY = re.compile(
    r"(?:combined|summari[sz]ed|total|sum|mean|average|avg|median|max|min|best|posterior|pme)*"
)
# A label of these words alone says what was done to the values, and names no condition.
_STAGE = f"raw|(?:un|non|not)?(?:{_NORMALISED}|corrected|adjusted|scaled|imputed)|log(?:2|10)?"
# "norm" can also stand for normal tissue, so it counts only beside one of those.
_VALUES = "norm|batch|background|signals?|values?|data|intensit(?:y|ies)|expr(?:ession)?|levels?"
names_stage = named_like(f"(?:{_VALUES})*(?:{_STAGE})(?:{_STAGE}|{_VALUES})*")
names_values = named_like(f"(?:{_VALUES})+")


class Cut(NamedTuple):
    """A name in two parts."""

    label: str
    sample: str  # empty if the column belongs to no sample that it names
    is_prefix: bool  # the label


def cuts(name: str) -> Iterator[Cut]:
    """Every way to read the name as a label before or after an id."""
    for gap in _SEPARATOR.finditer(name):
        left = name[: gap.start()]
        right = name[gap.end() :]
        if left and right:
            yield Cut(left, right, is_prefix=True)
            yield Cut(right, left, is_prefix=False)


@lru_cache(4096)
def quantity_of(label: str) -> Quantity | None:
    match = _LABEL.fullmatch(folded(label))
    return _QUANTITIES[match.lastindex - 1] if match and match.lastindex else None


def known_cuts(names: Sequence[str]) -> list[Cut | None]:
    """Each name as the label of a known quantity and a sample, if it is one.

    "Area_1 Intensity" can be read in two ways. The label that more names share decides.
    """
    # R and pandas turn a name that repeats into count, count.1 and count.2.
    first_of_many = {name.removesuffix(".1") for name in names if name.endswith(".1")}
    readings = [_readings(f"{name}.0" if name in first_of_many else name) for name in names]
    shared = Counter(cut.label for found in readings for cut in found)

    def merit(cut: Cut) -> tuple[int, int]:
        return shared[cut.label], len(cut.label)

    return [max(found, key=merit, default=None) for found in readings]


def _readings(name: str) -> list[Cut]:
    """The cuts with the longest known label at either end."""
    if quantity_of(label := _MULTIPLICITY.sub("", name)):
        return [Cut(label, "", is_prefix=True)]
    name = name.removesuffix(" [%]")
    known = sorted(
        (cut for cut in cuts(name) if quantity_of(cut.label)), key=lambda c: len(c.label)
    )
    longest = {cut.is_prefix: cut for cut in known}.values()
    return [c._replace(sample="") if _SUMMARY.fullmatch(folded(c.sample)) else c for c in longest]
