"""The effects of the annotations that are spared when a batch is removed."""

import numpy as np
from scipy import special

from unshuffle._core.arrays import Floats
from unshuffle.metrics import benjamini_hochberg

_ANY_EFFECT = 0.01  # false discovery rates: that a contrast shows in any feature,
_OWN_EFFECT = 0.05  # and then in a given one


def protected_effects(values: Floats, design: Floats, protected: Floats) -> Floats:
    """What a unit of each `protected` column adds to each feature, given the `design`.

    The effects are measured within batches, where a column that goes with the batch varies little.
    So their least-squares estimates are noisy, and to keep that noise would set the column's
    categories apart in any data. An estimate is kept whole only where it is significant.
    """
    effects = np.zeros((protected.shape[1], values.shape[1]))
    design = np.column_stack([np.ones(len(design)), design])
    nuisance = _decomposed(design)[0]
    basis, lengths, axes = _decomposed(protected - nuisance @ (nuisance.T @ protected))
    freedom = len(values) - nuisance.shape[1] - basis.shape[1]
    if freedom < 1 or not len(lengths):
        return effects

    centred = values - values.mean(axis=0)
    fitted = np.hstack([basis, nuisance]).T.astype(values.dtype) @ centred
    total = np.einsum("ij,ij->j", centred, centred, dtype=np.float64)
    unexplained = np.maximum(total - np.sum(fitted**2, axis=0), 1e-6 * total + 1e-30)
    spreads = np.sqrt(unexplained / freedom)
    scores = fitted[: len(lengths)] / spreads
    # Each contrast is judged alone, so that two categories that differ license no other pair.
    contrasts = np.linalg.eigh(scores @ scores.T).eigenvectors
    kept = np.array([t * _credible_share(t, freedom) for t in contrasts.T @ scores])
    return axes.T / lengths @ contrasts @ kept * spreads


def _decomposed(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular value decomposition, less the directions in which the columns do not vary."""
    basis, lengths, axes = np.linalg.svd(columns, full_matrices=False)
    varying = lengths > 1e-6 * len(columns) ** 0.5  # above the rounding of float32
    return basis[:, varying], lengths[varying], axes[varying]


def _credible_share(t: Floats, freedom: int) -> Floats:
    """1 for a significant t statistic. The others get the share of their variance beyond chance."""
    p_values = 2 * special.stdtr(freedom, -np.abs(t))
    q_values = benjamini_hochberg(p_values)
    if q_values.min() > _ANY_EFFECT:
        return np.zeros(len(t))
    significant = q_values <= _OWN_EFFECT
    squares = special.ndtri(p_values[~significant] / 2) ** 2
    return np.where(significant, 1, 1 - len(squares) / max(squares.sum(), len(squares), 1))
