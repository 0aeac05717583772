"""The words that tell what a column holds. The patterns match `folded` names, unless they say."""

import re

from unshuffle.data.id_columns import SAMPLE_WORDS

FEATURE = (
    "gene|probe(?:set)?|feature|symbol|hugo|transcript|protein|peptide|metabolite|snp|variant|"
    "marker|otu|asv|taxon|cpg|mirna|ensembl|entrez|idref|^mz$"
)
ID_NAME = re.compile(
    rf"(?:{SAMPLE_WORDS}|{FEATURE})*s?(?:id|name|no|nr|number|code|index)?|unnamed0"
)
# Beside the samples' columns, these describe the feature even when they hold numbers.
ABOUT_FEATURES = re.compile(
    rf"(?:ncbi)?(?:{FEATURE}|locus)+s?(?:id|name)?|(?:{FEATURE}|effective|exonic)*"
    r"(?:start|end|length|width|strand)(?:position)?(?:bp)?|chr(?:om(?:osome)?)?(?:name)?|"
    r"description|gc(?:content)?|mol(?:ecular)?weight(?:kda)?|(?:base)?mean|median|average|aveexpr|"
    r"sd|log2?f(?:c|oldchange)|padj|(?:adj)?pval(?:ue)?|fdr"
)
# And among the features, these describe the sample.
ABOUT_SAMPLES = re.compile(
    r"(?:batch|plate|class|label|target|group|cluster|subtype|condition)(?:id|no|number)?|"
    r"(?:os|dfs|pfs|rfs|dss|survival)(?:time|months|days|years|status|event)"
)
# So do these, but only among many features: in a small table they are measurements like any other.
CLINICAL = re.compile(r"age|sex|gender|bmi|stage|grade|time|status|event")
STATISTIC = re.compile(r"mean|average|median|sd|stdev|min|max")
DESCRIPTION = re.compile("desc|name|symbol|title")
# Matches the name as it is written. After the general words come HTSeq's totals, then STAR's.
TOTAL = re.compile(
    r"(?i)(?:grand[ _]?)?totals?:?|sum|__\w+|no_feature|ambiguous|too_low_aQual|not_aligned|"
    r"alignment_not_unique|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
_MONTH = "(?:Jan|Feb|M[aäé]r|Mrz|Apr|Ma[iy]|Ju[nl]|Aug|Sept?|O[ck]t|Nov|De[cz])"
# Also as written: what a spreadsheet makes of MARCH1 or SEPT2.
DATE = re.compile(
    rf"(?i)\d\d?[-. /]+{_MONTH}(?:[-. /]\d+)?|{_MONTH}-\d\d|"
    r"\d{4}-\d\d-\d\d(?: 00:00:00)?|\d\d?[./]\d\d?[./]\d{2,4}"
)
