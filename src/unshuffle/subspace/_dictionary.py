"""The model for new samples: labelled samples, and the way to write others in their terms."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators, places_of
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.parallel import in_blocks
from unshuffle.subspace._atoms import ELASTIC_NET, Atoms, Regression
from unshuffle.subspace._contrast import local_contrast
from unshuffle.subspace._directions import direction_hashes, unit_rows
from unshuffle.subspace._flats import responsibilities


def lifted(X: Floats, lift: Floats) -> Floats:
    """Affine subspaces become linear ones. `lift` is an origin and then a height, or empty."""
    if not len(lift):
        return X
    return np.column_stack([X - lift[:-1], np.full(len(X), lift[-1])])


def as_features(rows: Floats, contrast_shape: Ints, n_jobs: int | None) -> Floats:
    """Unit rows as they are, or with a shape their local contrast."""
    if not len(contrast_shape):
        return rows

    def contrast(some: slice) -> Floats:
        return unit_rows(local_contrast(rows[some], tuple(contrast_shape)))[0]

    return np.vstack(in_blocks(contrast, len(rows), 1 + 2**17 // rows.shape[1], n_jobs))


class Dictionary(NamedTuple):
    """A fitted estimator's `dictionary_`. It holds arrays only, so that it can be stored."""

    atoms: Floats  # fitted samples, at unit length
    labels: Ints  # of the atoms
    ridge: Floats  # the penalty; 0 for the elastic net
    contrast_shape: Ints  # of the images if the atoms are their local contrast; else empty
    lift: Floats  # see `lifted`
    whiteners: Floats  # of the mixture of angular Gaussians, which decides if there is one
    marks: Ints  # the hash of every fitted direction
    marked_labels: Ints  # their labels, which a new sample in the same direction takes

    def memberships(self, X: Floats, n_jobs: int | None = -1) -> Floats:
        """Each cluster's share in explaining each row of X; all 0 for a zero row."""
        with one_blas_thread():
            rows = unit_rows(lifted(X, self.lift))[0]
            shares = self._shares(rows, n_jobs)
        shares[~rows.any(axis=1)] = 0
        known = places_of(direction_hashes(rows), self.marks)
        is_known = known >= 0
        shares[is_known] = np.eye(shares.shape[1])[self.marked_labels[known[is_known]]]
        return shares

    def _shares(self, rows: Floats, n_jobs: int | None) -> Floats:
        if len(self.whiteners):
            return responsibilities(rows, self.whiteners)
        regression = Regression("ridge", float(self.ridge)) if self.ridge else ELASTIC_NET
        features = as_features(rows, self.contrast_shape, n_jobs)
        codes = Atoms(self.atoms).code(regression, features, n_jobs)
        votes = (codes.power(2) @ indicators(self.labels, self.marked_labels.max() + 1)).toarray()
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
