"""Placing new samples after a subspace method, whose groups have no centres."""

from typing import Any, NamedTuple

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.prediction.base import EMPTY, Placement, Reference
from unshuffle.prediction.features import overlap


class SubspacePredictor(NamedTuple):
    dictionary: Any  # the estimator's `dictionary_`

    def place_all(self, matrix: Dataset, reference: Reference) -> Placement:
        ids = reference.centres.index
        shared = overlap(ids, np.arange(len(ids)), matrix.features)
        if len(lacking := ids[shared.columns < 0]):
            raise InputError(
                f"A subspace model takes every feature, but {listed(lacking, 3)} are missing."
            )
        values = shared.take(as_dense(matrix.values))
        values[np.isnan(values).any(axis=1)] = 0
        shares = self.dictionary.memberships(values)
        flags = np.where(shares.any(axis=1) & values.any(axis=1), "", EMPTY)
        distances = np.full(len(values), np.nan)
        return Placement(
            shares.argmax(axis=1), shares.max(axis=1), distances, flags, shared.notes[1:]
        )
