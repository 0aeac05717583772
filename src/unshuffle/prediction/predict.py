"""Fitting the model for new samples, and turning its answers into a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.wording import counted
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids, numbered
from unshuffle.prediction.base import UNLIKE, Placement, Predictor, Reference
from unshuffle.prediction.centroids import fit_classifier, with_members
from unshuffle.prediction.features import namesakes_by_size
from unshuffle.prediction.micro_clusters import fit_micro_clusters
from unshuffle.preprocessing import Preparation, Rows
from unshuffle.search.embedding import Embedding
from unshuffle.search.selection import Selection
from unshuffle.search.spread import fit_atlas


def fit_predictor(
    embedding: Embedding, selection: Selection, features: pd.Index
) -> Predictor | None:
    """New samples are placed in the space in which the first ones were."""
    labels = selection.labels
    batches = embedding.batches
    if isinstance(embedding.prepared, Rows):
        return fit_micro_clusters(fit_atlas(embedding, labels), labels, batches)
    if embedding.pairs is not None:
        return None
    settings = embedding.space.settings
    any_shape = settings.spectral or not embedding.space.whole.wide.many_features
    return fit_centroids(
        embedding.prepared[embedding.searched_rows],
        labels,
        features,
        embedding.preparation,
        settings.seed,
        shifts=None if batches is None else batches @ embedding.effects,
        voting_scale=embedding.preparation.scale if any_shape else None,
    )


def fit_centroids(
    values: Floats,
    labels: Ints,
    features: pd.Index,
    preparation: Preparation,
    seed: int,
    *,
    shifts: Floats | None = None,
    voting_scale: str | None = None,
) -> Predictor:
    """With a `voting_scale`, nearest neighbours decide if centres do not fit the groups."""
    ordered = namesakes_by_size(values, features, preparation.means)
    classifier = fit_classifier(ordered, labels, preparation.scale, seed, shifts)
    if voting_scale is None:
        return classifier
    return with_members(classifier, ordered, labels, voting_scale, seed)


def placements(predictor: Predictor, matrix: Dataset, reference: Reference) -> Placement:
    if reference.preparation and reference.preparation.floor is not None:
        matrix, reference = _floored(matrix, reference)
    with one_blas_thread():
        return predictor.place_all(matrix, reference)


def predictions(predictor: Predictor, matrix: Dataset, reference: Reference) -> pd.DataFrame:
    """By sample: group, confidence, nearest, distance and flag. `attrs` has the notes."""
    placed = placements(predictor, matrix, reference)
    compared = placed.flag == ""
    fits = compared & ~(placed.distance > 1)
    nearest = pd.Series(placed.nearest + 1, matrix.samples.rename("sample"), "Int64")
    columns: dict[str, Any] = {
        "group": nearest.where(fits),
        "confidence": np.where(fits, placed.chance, 0).astype(float),
        "nearest": nearest.where(compared),
        "distance": np.where(compared, placed.distance, np.nan),
        "flag": np.where(compared & ~fits, UNLIKE, placed.flag),
    }
    table = pd.DataFrame(columns).astype({"flag": str})
    notes = [*matrix.notes, *placed.notes]
    if len(table) >= 5 and np.mean(compared & ~fits) > 0.5:
        notes.append(
            "Most samples resemble no group. They may be of another kind, or come from another "
            "platform, batch or normalisation than the model."
        )
    table.attrs["notes"] = notes
    return table


def _floored(matrix: Dataset, reference: Reference) -> tuple[Dataset, Reference]:
    """Fill the gaps now. Later they could not be told from features that the new data lack."""
    preparation = reference.preparation
    values = as_dense(matrix.values)
    empty = preparation.missing(values).all(axis=1, keepdims=True)
    values = np.where(empty, np.nan, preparation.floored(values))
    filled = replace(preparation, missing_code=None, floor=None)
    return replace(matrix, values=values), reference._replace(preparation=filled)


def numbered_like(matrix: Dataset, ours: pd.Index, n_features: int) -> Dataset:
    """Up to version 0.6 the names in an .npz file were not read, so such a model has numbers."""
    files = (*matrix.source.files, *matrix.source.other_files)
    if len(matrix.features) != n_features or not any(file.suffix == ".npz" for file in files):
        return matrix
    numbers = as_ids(numbered(n_features))
    is_unnamed = ours.isin(numbers).all() and not ours.isin(matrix.features).all()
    return replace(matrix, features=numbers) if is_unnamed else matrix


def check_unnamed_features(matrix: Dataset, ours: pd.Index, n_features: int) -> None:
    """Raise InputError if the features have no ids, and cannot be taken in their order."""
    columns = len(matrix.features)
    if not matrix.features.equals(pd.RangeIndex(columns)):
        return
    if ours.dtype.kind != "i":
        raise InputError("Features are matched by id, so give a DataFrame with the ids as columns.")
    if columns != n_features:
        raise InputError(
            f"The new data have {counted(columns, 'feature')} and the model {n_features:,}. "
            "Without ids they must be the same ones, in order."
        )
