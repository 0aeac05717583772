"""Axes for kinds too rare to take one among all samples, but plain within their mode."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import places_of
from unshuffle._core.seeds import stream
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Rows
from unshuffle.search.large.axes import Axes, fit_axes
from unshuffle.search.large.density import Density, find_density_modes, learnt_from

_FEATURES = 1000
_MARKERS = 100
_FEWEST_SAMPLES = 120
_MOST_ADDED = 30


def finer_axes(density: Density, seed: int) -> Axes | None:
    """The axes so far, and one for each part into which a mode falls; None if none does."""
    axes = density.axes
    if len(axes.features) < MANY_FEATURES or not density.modes.any():
        return None
    some = learnt_from(len(density.modes), seed)
    some = some[~density.doublets[some]]
    added: list[tuple[Ints, Floats]] = []
    for mode in np.argsort(np.bincount(density.modes), kind="stable"):
        members = some[density.modes[some] == mode]
        if len(members) >= _FEWEST_SAMPLES and len(added) < _MOST_ADDED:
            added += _contrasts(density.rows.some(members), stream(seed, "finer", int(mode)))
    if not added:
        return None

    new = np.setdiff1d(np.concatenate([markers for markers, _ in added]), axes.features)
    (offsets,), (variances,) = density.rows.some(some).moments(np.zeros(len(some), int))
    features = np.append(axes.features, new)
    factors = np.append(axes.factors, variances[new] ** -0.5)
    origin = np.append(axes.origin, offsets[new] * variances[new] ** -0.5).astype(np.float32)
    loadings = np.pad(axes.loadings, ((0, len(new)), (0, len(added))))
    for column, (markers, weights) in enumerate(added, axes.loadings.shape[1]):
        places = places_of(markers, features)
        weights = weights / factors[places]
        loadings[places, column] = weights / np.linalg.norm(weights)
    return Axes(features, factors, origin, loadings)


def _contrasts(rows: Rows, rng: np.random.Generator) -> list[tuple[Ints, Floats]]:
    """For each part but the largest, the features that set it apart, and their weights."""
    axes, signal = fit_axes(rows, _FEATURES)
    if not signal:
        return []
    points = axes.of(rows)
    micro_clusters, metric, _ = find_density_modes(
        points, many_features=True, rng=rng, n_jobs=rows.n_jobs
    )
    if not micro_clusters.groups.any():
        return []
    parts = np.unique(micro_clusters.shares(points @ metric).argmax(axis=1), return_inverse=True)[1]
    sizes = np.bincount(parts)
    means, variances = rows.moments(parts)
    contrasts = []
    for part in np.argsort(-sizes, kind="stable")[1:]:
        others = np.where(np.arange(len(sizes)) == part, 0, sizes) / (len(parts) - sizes[part])
        difference = means[part] - others @ means
        spread = variances[part] + others @ variances
        if rows.preparation.scale != "table":
            spread += 1e-3 * spread.mean()
        spread += 1e-300
        markers = np.argsort(-(difference**2) / spread, kind="stable")[:_MARKERS]
        markers = markers[difference[markers] != 0]
        contrasts.append((markers, difference[markers] / spread[markers]))
    return contrasts
