"""Pairs of groups that differ in little but the genes of the sex chromosomes."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from unshuffle._core.arrays import Ints
from unshuffle.analyses.groups import Tables
from unshuffle.data.dataset import Dataset
from unshuffle.data.genes import are_entrez, feature_symbols
from unshuffle.search.statistics import GroupStatistics
from unshuffle.search.thresholds import ALPHA

# XIST, and the Y genes that most tissues express; then their Ensembl ids and former symbols.
# SRY is left out: it is barely expressed, and stands in the description of every SOX gene.
_GENES = {
    "XIST": ("ENSG00000229807", "ENSMUSG00000086503"),
    "TSIX": ("ENSG00000270641",),
    "DDX3Y": ("ENSG00000067048", "ENSMUSG00000069045"),
    "EIF1AY": ("ENSG00000198692",),
    "EIF2S3Y": ("ENSMUSG00000069049",),
    "KDM5D": ("ENSG00000012817", "ENSMUSG00000056673", "JARID1D", "SMCY"),
    "NLGN4Y": ("ENSG00000165246",),
    "PCDH11Y": ("ENSG00000099715",),
    "PRKY": ("ENSG00000099725",),
    "RPS4Y1": ("ENSG00000129824", "RPS4Y"),
    "RPS4Y2": ("ENSG00000280969", "ENSG00000157828"),
    "TBL1Y": ("ENSG00000092377",),
    "TMSB4Y": ("ENSG00000154620",),
    "TTTY14": ("ENSG00000176728",),
    "TTTY15": ("ENSG00000233864",),
    "TXLNGY": ("ENSG00000131002", "ENSG00000291033", "ENSG00000099749", "CYORF15A", "CYORF15B"),
    "USP9Y": ("ENSG00000114374",),
    "UTY": ("ENSG00000183878", "ENSMUSG00000068457"),
    "ZFY": ("ENSG00000067646",),
}
_SYMBOLS = {name: symbol for symbol, others in _GENES.items() for name in (symbol, *others)}
_NAMED = re.compile(rf"(?<![A-Z0-9])({'|'.join(_SYMBOLS)})(?![A-Z0-9])")


def sex_tables(statistics: GroupStatistics, matrix: Dataset, columns: Ints) -> Tables:
    """The table `sex_splits`, if there are any: group, other and gene, the clearest gene first.

    Two groups rest on sex if these genes make up most of the difference between their centres,
    summed over the features that differ beyond doubt. `columns` are the prepared ones.
    """
    genes = _sex_genes(matrix, columns)
    is_sex = genes.notna().to_numpy()
    if not is_sex.any():
        return {}
    centres, spread = statistics.profiles
    sizes = statistics.sizes
    damped = np.maximum(spread, np.median(spread))
    beyond_doubt = -ndtri(ALPHA / (2 * len(spread)))
    rows = []
    for group, other in combinations(range(len(sizes)), 2):
        distances = np.abs(centres[group] - centres[other])
        error = damped * np.sqrt(1 / sizes[group] + 1 / sizes[other])
        distances[distances <= beyond_doubt * error] = 0
        if distances[is_sex].sum() > distances[~is_sex].sum():
            telling = np.flatnonzero(is_sex & (distances > 0))
            telling = telling[np.argsort(-distances[telling], kind="stable")]
            rows += [(group + 1, other + 1, gene) for gene in genes[telling]]
    return {"sex_splits": pd.DataFrame(rows, columns=["group", "other", "gene"])} if rows else {}


def _sex_genes(matrix: Dataset, columns: Ints) -> pd.Series:
    """By column, the symbol of the sex gene that its id or description names, or else NaN."""
    names = pd.Series([str(name) for name in matrix.features[columns]], dtype=object)
    if are_entrez(matrix.features):
        names += [f" {symbol}" for symbol in np.take(feature_symbols(matrix.features), columns)]
    if matrix.descriptions is not None:
        names += [f" {matrix.descriptions[column]}" for column in columns]
    return names.str.upper().str.extract(_NAMED, expand=False).map(_SYMBOLS)
