"""From a matrix to its Embedding. This is the last step that asks how large the matrix is."""

from typing import Any

from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.preprocessing import allele_pairs, as_allele_counts, prepare_dataset
from unshuffle.search.embedding import Embedding
from unshuffle.search.exhaustive import embed_all
from unshuffle.search.large.embedding import embed_by_sketch
from unshuffle.search.settings import Settings


def embed(
    matrix: Dataset, scale: str | None, annotations: Annotations, settings: Settings
) -> Embedding:
    """Prepare the values, remove the effects of batches, and choose what is searched."""
    prepared = prepare_dataset(matrix, scale, settings.n_jobs)
    build = embed_by_sketch if matrix.large else embed_all
    return build(matrix, prepared, annotations, settings)


def matrix_to_search(data: Any, scale: str | None) -> tuple[Dataset, dict[str, str]]:
    """The checked numbers. Fragment sizes become allele counts, whose loci are returned too."""
    matrix = as_matrix(data, to_group=True)
    loci = {} if scale else allele_pairs(matrix)
    return as_allele_counts(matrix, loci) if loci else matrix, loci


def embed_bare(data: Any, scale: str | None, settings: Settings) -> Embedding:
    """For a matrix of whose samples nothing else is to count."""
    matrix, _ = matrix_to_search(data, scale)
    return embed(matrix, scale, checked_annotations([], matrix.samples), settings)
