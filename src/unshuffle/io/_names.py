"""The words that tell what a column holds. The patterns match `folded` names."""

import re

SAMPLE = (
    "sample|patient|cell|barcode|subject|individual|isolate|specimen|donor|participant|strain|"
    "case|user|person|animal|tumou?r|iid"
)
FEATURE = (
    "gene|probe(?:set)?|feature|symbol|hugo|transcript|protein|peptide|metabolite|snp|variant|"
    "marker|otu|asv|taxon|cpg|mirna|ensembl|entrez|idref"
)
ID_NAME = re.compile(rf"(?:{SAMPLE}|{FEATURE})*s?(?:id|name|no|number|index)?|unnamed0")
# Beside the samples' columns, these describe the feature even when they hold numbers.
ANNOTATION = re.compile(
    rf"(?:{FEATURE})+(?:id|name|length)?|chr(?:om(?:osome)?)?|start|end|strand|length|description|"
    r"(?:start|end)position|(?:base)?mean|median|average|sd|log2?f(?:c|oldchange)|padj|pval(?:ue)?|fdr"
)
TOTAL = re.compile(r"(?:grand)?totals?|sum")


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
