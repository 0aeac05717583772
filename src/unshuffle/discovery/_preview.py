"""What `discover` would make of its input, without the search."""

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery._alleles import allele_pairs, as_allele_counts
from unshuffle.discovery._annotations import take_in
from unshuffle.discovery._pairwise import pairwise_table, prepare_pairwise
from unshuffle.preprocessing import prepare, prepare_rows


def preview(data: pd.DataFrame, annotations: list[pd.DataFrame]) -> list[str]:
    """The steps of preparation or why there can be none, then the annotations, in sentences."""
    known = take_in(annotations, data.index)
    try:
        matrix = as_matrix(data, to_group=True)
        if loci := allele_pairs(matrix):
            alleles = as_allele_counts(matrix, loci)
            lines = [*alleles.notes, *prepare(alleles.values).steps]
        elif matrix.large:
            lines = prepare_rows(matrix.values, None, -1).steps
        elif (pairs := pairwise_table(matrix, None)) is None:
            lines = prepare(matrix.values).steps
        else:
            lines = prepare_pairwise(pairs, None).steps
    except InputError as error:
        lines = [f"It cannot be grouped. {error}"]
    kinds = [
        f"{name} ({_kind(cells)}{', technical' * (name in known.technical)})"
        for name, cells in known.columns.items()
    ]
    return lines + [f"Annotations to be tested: {listed(kinds, 20)}."] * bool(kinds) + known.notes


def _kind(cells: pd.Series) -> str:
    return "numbers" if cells.dtype.kind == "f" else f"{cells.nunique()} categories"
