"""What a list of ids looks like: that of samples, or that of features."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unshuffle.data.column_names import FEATURE_WORDS


class Look(NamedTuple):
    what: str  # as in "the ids look like ..."
    are_samples: bool
    pattern: str  # of the start of an id; a group marks its stem
    least_share: float = 0.6
    fewest_stems: int = 1  # CD1 to CD20 are patients with Crohn's disease, and no genes

    def fits(self, ids: Sequence[str]) -> bool:
        matches = re.compile(self.pattern).match
        found = {name: match for name in ids if (match := matches(name))}
        stems = {re.split(r"\d", match[match.lastindex or 0])[0] for match in found.values()}
        is_common = len(found) >= max(2, self.least_share * len(set(ids)))
        return is_common and len(stems) >= self.fewest_stems


# The large families of human and mouse genes, and the genes that most short lists hold.
_SYMBOLS = (
    r"(?:ZNF|ZFP|TMEM|CCDC|LINC|LOC|KIAA|FAM|M?RP[LS]|KRT|CXC[LR]|CC[LR]|CD[HK]?|IL|MMP|WNT|SOX|"
    r"DDX|USP|TRIM|RNF|WDR|RAB|KIF|GPR|MAPK|CASP|STAT|SMAD|FGFR?|GATA|ERBB|BRCA|NOTCH|AKT|ATP|EIF|"
    r"OLFR|ABC[A-G]|HOX[A-D]|FOX[A-Z]|CCN[A-E]|NDUF[ABSV]|PSM[A-D]|ITG[AB]|SERPIN[A-I]|S100A|ANXA|"
    r"CDKN|TNFR?SF|ADAM(?:TS)?|ARHG(?:AP|EF)|ALDH|ACO[TX]|ACSL|ABHD|ANKRD|AKAP|MIR|SNOR[AD])"
    r"\d[A-Z\d]*|"
    r"(?:SLC|COL|CYP|OR)\d+[A-Z]\d+|C\w\w?ORF\d+|HLA[-.]\w+|MT[-.](?:ND|CO|ATP|CYB)\w*|\w+[-.]AS\d|"
    r"\d{7}[A-Z]\d\dRIK|TP53|EGFR|MYC|KRAS|NRAS|BRAF|PTEN|PIK3CA|RB1|ESR1|PGR|BCL2|MKI67|VEGFA|VIM|"
    r"TNF|IFNG|GAPDH|ACTB|B2M|EPCAM|PTPRC|MS4A1|NKG7|LYZ|GFAP|A1BG|A2M|AAAS|AACS"
)
_ACCESSIONS = (
    r"ENS[A-Z]*[GTP]\d{6}|[NX][MRP]_\d{5}|FB(?:gn|tr)\d|WBGene\d|AT[1-5CM]G\d{5}|"
    r"Y[A-P][LR]\d{3}[WC]|(?:sp|tr)\|\w+\||UniRef\d+_|[A-Z][\w.-]*\|\d+$|"
    r"(?i:(?:[a-z]{3}[-._])?(?:mir|let)[-._]\d)|MIMAT\d|HMDB\d|GO:\d"
)
_PROBES = r"cg\d{8}|.*_[as]t$|ILMN_\d|A_\d\d_P\d|rs\d{3}|(?i:chr)(?:\d+|[XY])[:_-]\d{3}"
_TAXA = r"(?:.*[;|. ])?[dkpcofgs]__|(?:Bacteria|Archaea|Eukaryota)[;|]|[ACGT]{60}"
_BARCODES = r"(?:.*[^A-Za-z])?[ACGT]{12,16}(?:[^A-Za-z].*)?$"
_SAMPLE_ACCESSIONS = (
    r"(?i:tcga|target|gtex)[-._]\w+[-._]\w|GSM\d{3}|[SED]R[RSX]\d{5}|SAM[NED][A-Z]?\d{5}|"
    r"ACH[-.]\d{6}|(?:HG|NA)\d{5}$|X?\d{9,12}_R\d\dC\d\d|.*\.(?i:bam|cel|fastq|mzml|idat|raw|wiff)\b"
)
_CONTROL_PROBE = re.compile(r"(?:POS|NEG)_[A-H1-8](?:\([\d.]+\))?")
_NUMBERED = r"(?i:{})[ ._#-]?\d+$"
_PEOPLE = "sample|patient|subject|cell|donor|participant|individual|customer|specimen|mouse"

ACCESSION_LOOK = Look("genes or their products", False, _ACCESSIONS)
SYMBOL_LOOK = Look("gene symbols", False, rf"(?i:{_SYMBOLS})$", least_share=0.1, fewest_stems=4)
PROBE_LOOK = Look("probes or variants", False, _PROBES)
# These leave no doubt, whatever the ids are headed.
SURE_LOOKS = (
    ACCESSION_LOOK,
    SYMBOL_LOOK,
    PROBE_LOOK,
    Look("taxa", False, _TAXA),
    Look("numbered features", False, _NUMBERED.format(f"{FEATURE_WORDS}|zotu|peak|locus")),
    Look("the barcodes of cells", True, _BARCODES, least_share=0.9),
    Look("the accessions or files of samples", True, _SAMPLE_ACCESSIONS),
    Look("numbered samples", True, _NUMBERED.format(_PEOPLE)),
)


def _with_word(words: str) -> str:
    return rf"(?i:(?:.*[^a-z])?({words})(?![a-z]))"


_DESIGN = (
    f"{_PEOPLE}|control|ctrl|ctl|case|(?:un)?treated|wt|ko|mutant|mock|vehicle|dmso|"
    "tumou?r|normal|healthy|rep|replicate|qc"
)
_QUANTITIES = (
    "age|sex|gender|bmi|height|weight|mass|income|salary|price|score|rate|ratio|length|width|depth|"
    "area|pressure|glucose|cholesterol|temperature|ph|[mck]m|[mk]g|[dm]l|mmol|mmhg|pct|percent"
)
_ABOUT_FEATURES = (
    "chr|strand|eff(?:ective)?_?length|tpm|[fr]pkm|numreads|est_(?:counts|reads)|basemean|"
    "log2?(?:fc|foldchange)|padj|fdr|[pq].?val(?:ue)?s?|peptides|taxonomy|unstranded"
)
_MARKERS = r"(?i:(?:CD|IL|CCL|CXCL|MCP|MIP|MMP)[-._ ]?\d|HLA|TNF|IFN|TGF|VEGF)"
_METABOLITES = (
    r"(?i:.*(?:[a-z]{3}(?:[aceinors]ate|[achilmnorst]ine|[bclnrt]ose)|ic acid)$|[a-z]+[ (]\d\d:\d)"
)
# These can mislead: a strain is a sample, and P12345 can be a patient.
PROTEOMIC_LOOKS = (
    Look("proteins", False, r"(?:[OQ]\d[A-Z\d]{3}\d|A0A\w{7})\b", least_share=0.2),
    Look("peptides", False, r"[AC-IK-NP-TVWY]{5,}[KR]\d?$"),
)
LIKELY_LOOKS = (
    Look("statistics of features", True, _with_word(_ABOUT_FEATURES), least_share=0.2),
    *PROTEOMIC_LOOKS,
    Look("markers or cytokines", False, _MARKERS, least_share=0.4, fewest_stems=2),
    Look("metabolites", False, _METABOLITES, least_share=0.4, fewest_stems=4),
    Look("taxa", False, r".*(?:aceae|bacter|bacterium|bacillus|coccus|monas|ella)(?![a-z])", 0.25),
    Look("numbered features", False, _NUMBERED.format("g|f|q|feat|var|item|pc|dim|taxa")),
    # One word alone can be a label, as in "Area S1" and "Area S2".
    Look("the names of measurements", False, _with_word(_QUANTITIES), 0.25, fewest_stems=2),
    Look("numbered samples", True, _NUMBERED.format("s|pt|pat|subj|ind|obs")),
    Look("the names of samples", True, _with_word(_DESIGN), least_share=0.5),
)


def look_of(ids: Sequence[str], looks: Sequence[Look]) -> Look | None:
    return next((look for look in looks if look.fits(ids)), None)


def control_probes(ids: Sequence[object]) -> list[str]:
    """NanoString's positive and negative controls, which measure the assay and not the sample.

    Metabolites can be numbered by their mode of ionisation in the same way, but are more.
    """
    named = [name for name in map(str, ids) if name.startswith(("POS_", "NEG_"))]
    has_both = len({name[:3] for name in named}) == 2
    are_controls = has_both and all(map(_CONTROL_PROBE.fullmatch, named))
    return named if are_controls and len(named) < len(ids) / 2 else []
