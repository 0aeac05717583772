"""Grouping by some features of an expression matrix, whose samples are normalised by all of them.

A panel's own total is no library size, and centring a sample on a panel of markers would take
away the very difference that they mark.
"""

from dataclasses import replace

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle.analyses.groups import Tables
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Background, Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.prediction.background import background_table
from unshuffle.preprocessing import Prepared, Rows, prepare
from unshuffle.search.embed import embed
from unshuffle.search.embedding import Embedding
from unshuffle.search.settings import Settings


def embed_chosen(
    matrix: Dataset,
    scale: str | None,
    annotations: Annotations,
    settings: Settings,
    *,
    is_layer: bool = False,
) -> Embedding:
    """Like `embed`, for a matrix that may have a background."""
    if (background := matrix.background) is None:
        return embed(matrix, scale, annotations, settings, is_layer=is_layer)
    everything = as_matrix(_whole(matrix, background), to_group=not is_layer)
    whole = embed(everything, scale, annotations, settings, is_layer=is_layer)
    kept = background.chosen[whole.columns]
    searched = kept[whole.searched_columns]
    _check_some(searched)
    prepared: Floats | Rows
    if isinstance(whole.prepared, Rows):
        prepared = whole.prepared.of_chosen(kept)
        effects = whole.effects[:, searched]
    else:
        prepared = whole.prepared[:, kept]
        effects = whole.effects[:, kept] if len(whole.effects) else whole.effects[:, searched]
    features = background.features[whole.columns]
    return replace(
        whole,
        space=replace(whole.space, values=whole.space.values.compress(searched, axis=1)),
        prepared=prepared,
        effects=effects,
        offsets=None if whole.offsets is None else whole.offsets[:, searched],
        background=background_table(whole.prepared, whole.preparation, features, kept),
        preparation=whole.preparation.of_chosen(kept),
        columns=np.flatnonzero(np.isin(np.flatnonzero(background.chosen), whole.columns)),
        searched_columns=(np.cumsum(kept) - 1)[whole.searched_columns[searched]],
    )


def prepare_chosen(matrix: Dataset, samples: Mask | None = None) -> tuple[Prepared, Tables]:
    """Like `embed_chosen` for one fit, of all samples or of some."""
    background = matrix.background
    values = matrix.values if background is None else as_matrix(_whole(matrix, background)).values
    whole = prepare(values if samples is None else values[samples])
    if background is None:
        return whole, {}
    kept = background.chosen[whole.features]
    _check_some(kept)
    prepared = whole._replace(
        values=whole.values[:, kept],
        features=whole.features[background.chosen],
        preparation=whole.preparation.of_chosen(kept),
        damped=None,
    )
    features = background.features[whole.features]
    table = background_table(whole.values, whole.preparation, features, kept)
    return prepared, {"background": table}


def _whole(matrix: Dataset, background: Background) -> Dataset:
    return replace(matrix, values=background.values, features=background.features, background=None)


def _check_some(kept: Mask) -> None:
    if not kept.any():
        raise InputError(
            "There is nothing to group by: the chosen features hardly vary, or are mostly missing."
        )
