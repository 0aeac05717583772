"""What the name of a column, or of a row, says that it holds."""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate

from unshuffle._core.wording import folded

SAMPLE_WORDS = (
    "sample|patient|cell|barcode|subject|individual|isolate|specimen|donor|participant|strain|"
    "case|user|person|animal|tumou?r|iid|proband|mouse|^mrn$|^eid$|^seqn$"
)
FEATURE_WORDS = (
    "gene|probe(?:set)?|feature|symbol|hugo|transcript|protein|peptide|metabolite|snp|variant|"
    "marker|otu|asv|taxon|cpg|mirna|ensembl|entrez|idref|^mz$"
)
ANALYTE_WORDS = "analyte|assay|compound|lipid|biomarker|cytokine|antibody|pathway|taxa"
_ID = "id|name|no|nr|number|code"
# These match the name as it is written. After the general totals come HTSeq's, then STAR's.
TOTAL = re.compile(
    r"(?i)(?:grand[ _]?)?totals?:?|sum|__\w+|no_feature|ambiguous|too_low_aQual|not_aligned|"
    r"alignment_not_unique|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
ID_ENDING = re.compile(r"(?:\b|_)(?i:id)$|[a-z]I[Dd]$")
DESCRIPTION = re.compile("(?i)desc|name|symbol|title")


def describing(columns: Sequence[int], names: Sequence[str]) -> int:
    """Of the columns that describe the features, the one to keep: symbols, or else the first."""
    return max(columns, key=lambda column: _names_symbols(names[column]))


def named_like(pattern: str) -> Callable[[str], bool]:
    """A test of whole names, which overlooks letter case, spaces and punctuation."""
    compiled = re.compile(pattern)
    return lambda name: compiled.fullmatch(folded(name)) is not None


_names_symbols = named_like(".*symbols?|.*genenames?")
# The ids in a sample sheet, in a matrix, in a table of words, and in one of genotypes.
names_samples = named_like(rf"(?:{SAMPLE_WORDS})+s?(?:{_ID})?|.*id|name|code")
names_rows = named_like(rf"(?:{SAMPLE_WORDS}|{FEATURE_WORDS})*s?(?:{_ID}|ids|index)?|unnamed0")
_names_records = named_like(
    rf"(?:{SAMPLE_WORDS}|row|record|respondent|customer|doc|document|seq)s?(?:{_ID})?"
    r"|id|no|nr|index|key|name|accession|file(?:name)?|unnamed0|rownames|"
)
names_individuals = named_like(
    r"(?:clone|row|fingerprint|file|ind|tree|plant|accession)s?(?:id|name|no)?"
)
# Beside the samples' columns, these describe the feature even when they hold numbers.
is_about_features = named_like(
    rf"(?:ncbi)?(?:{FEATURE_WORDS}|locus)+s?(?:id|name)?|(?:{FEATURE_WORDS}|effective|exonic)*"
    r"(?:(?:start|end|length|width|strand)(?:position)?(?:bp)?|chr(?:om(?:osome)?)?(?:name)?)|"
    r"(?:ncbi)?tax(?:onomy)?id|n(?:proteotypic)?sequences|[pq]values?|det(?:ection)?pval(?:ue)?|"
    r"description|gc(?:content)?|mol(?:ecular)?weight(?:kda)?|(?:base)?mean|median|average|aveexpr|"
    r"sd|log2?f(?:c|oldchange)|padj|(?:adj)?pval(?:ue)?|fdr|referenceintensity"
)
# A name with one of these words may do so, if its numbers are unlike those of the samples.
_FEATURE_FACTS = named_like(
    r"ids?|index|number|nr|chr|chrom(?:osome)?|pos(?:itions?)?|coordinates?|mapinfo|build|start|"
    r"end|stop|length|len|size|width|distance|gc|score|probability|prob|pep|[pq]val(?:ue)?s?|"
    r"values?|padj|fdr|fc|fold|stat(?:istic)?|se|lfcse|cv|rsd|mean|average|variance|rank|"
    r"freq(?:uency)?|coverage|mass|weight|mw|kda|pi|(?:mz|rt)(?:med|min|max)?|retention|charge|"
    r"ppm|proteins?|peptides?|psms|aas|sequences|spectral|cleavages|fraction|count|"
    r"tax(?:id|onomy)?|entrez|identified|reverse|contaminant|checked"
)
_WORD = re.compile(r"IDs|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
names_blank = named_like(
    r".*(?:blank|blk|ntc|neg|control|ctrl|empty|water|h2o|buffer|solvent|medi(?:um|a)|mock|igg|"
    r"beads|background|qc|pool|undetermined|fail).*|nc\d*|bg\d*"
)
flags_decoys = named_like(r"(?:is|pg|eg)*(?:reversed?|decoy)")
flags_contaminants = named_like(r"(?:is|pg|potential)*contaminants?")
# And among the features, these describe the sample.
is_about_samples = named_like(
    r"(?:batch|plate|class|label|target|group|cluster|subtype|condition)(?:id|no|number)?|"
    r"(?:os|dfs|pfs|rfs|dss|survival)(?:time|months|days|years|status|event)"
)
# So do these, but only among many features: in a small table they are measurements like any other.
is_clinical = named_like(r"age|sex|gender|bmi|stage|grade|time|status|event")
is_statistic = named_like(r"mean|average|median|sd|stdev|min|max")


def hints_at_features(name: str) -> bool:
    """Whether the name has a word for a fact about features, and is not numbered as samples are."""
    is_numbered = re.search(
        r"\d", re.sub(r"(?i)log(?:2|10)|(?:hg|mm|grch|_)(?:19|3[6-9])", "", name)
    )
    return not is_numbered and any(map(_FEATURE_FACTS, _WORD.findall(name.replace("m/z", "mz"))))


def matching(names: Sequence[str], columns: Sequence[int], pattern: str) -> list[int]:
    """The columns of that name, or else those that match it as a shell's pattern, in any case."""
    exact = [column for column in columns if names[column].lower() == pattern.lower()]
    compiled = re.compile(translate(pattern), re.IGNORECASE)
    matched = [column for column in columns if compiled.match(names[column])]
    return exact or matched or [c for c in columns if folded(names[c]) == folded(pattern) != ""]


def names_records(name: str) -> bool:
    return ID_ENDING.search(name) is not None or _names_records(name)


def names_genotypes(name: str) -> bool:
    return bool(name) and (names_rows(name) or names_individuals(name))
