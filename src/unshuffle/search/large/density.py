"""Every sample of a large matrix as a point in a mode, and the few that stand for them all."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.seeds import stream
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Rows, remove_effects
from unshuffle.search.evidence import ALPHA
from unshuffle.search.large.artefacts import across_batches, doublet_clusters
from unshuffle.search.large.axes import Axes
from unshuffle.search.large.dips import find_modes
from unshuffle.search.large.micro_clusters import MicroClusters, cover, micro_clusters_of, nearest
from unshuffle.search.tested_values import without_steps

_MOST_LEARNT_FROM = 100_000
_SKETCH = 1200
_FEWEST_SKETCHED = 30  # of each mode
_FEW_PATTERNS = 200


class Density(NamedTuple):
    rows: Rows
    axes: Axes
    metric: Floats  # from the space of the axes to that of the points
    points: Floats
    design: Floats  # centred; the annotations that were removed from the points
    effects: Floats  # theirs, on the axes
    unbalanced: bool  # as in Adjusted
    assignments: Ints  # each sample's micro-cluster
    modes: Ints
    shares: Floats  # (samples, modes)
    doublets: Mask  # the samples that lie midway between two modes
    p_value: float
    sketch: Ints


def find_density_modes(
    points: Floats, *, many_features: bool, rng: np.random.Generator, n_jobs: int | None
) -> tuple[MicroClusters, Floats, float]:
    """The micro-clusters by mode, the map into their space, and the p-value of the modes."""
    points = _without_copies(points) if many_features else without_steps(points, rng)
    assignments, metric = cover(points, rng, n_jobs)
    points = points @ metric
    micro_clusters = micro_clusters_of(points, assignments, np.zeros_like(assignments))
    groups, p_value = find_modes(points, assignments, micro_clusters)
    return micro_clusters._replace(groups=groups), metric, p_value


def estimate_density(
    rows: Rows, axes: Axes, design: Floats, batches: Ints | None, seed: int
) -> Density:
    """Put all samples on the `axes`, remove the effects of `design`, and find the modes."""
    rng = stream(seed, "islands")  # another key would change every answer
    many = len(axes.features) >= MANY_FEATURES
    points = axes.of(rows)
    adjusted = None
    if batches is not None:
        adjusted = remove_effects(points, design, None, batches)
        points = adjusted.values
    some = points[learnt_from(len(points), seed)]
    micro_clusters, metric, p_value = find_density_modes(
        some, many_features=many, rng=rng, n_jobs=rows.n_jobs
    )
    points = points @ metric
    assignments = nearest(points, micro_clusters.centres, rows.n_jobs)
    if batches is not None:
        micro_clusters = across_batches(micro_clusters, assignments, batches)
    midway = doublet_clusters(micro_clusters) & (many and rows.preparation.scale == "counts")
    shares = micro_clusters.only(~midway).shares(points, rows.n_jobs)
    settled, modes = np.unique(shares.argmax(axis=1), return_inverse=True)
    return Density(
        rows=rows,
        axes=axes,
        metric=metric,
        points=points,
        design=design,
        effects=adjusted.effects if adjusted else np.empty((0, points.shape[1])),
        unbalanced=bool(adjusted and adjusted.unbalanced),
        assignments=assignments,
        modes=modes,
        shares=shares[:, settled],
        doublets=midway[assignments],
        p_value=p_value if modes.any() or p_value > ALPHA else 1.0,
        sketch=_sketch(modes, midway[assignments], rng),
    )


def learnt_from(n: int, seed: int) -> Ints:
    return np.sort(stream(seed, "learnt").permutation(n)[:_MOST_LEARNT_FROM])


def _without_copies(points: Floats) -> Floats:
    """Copies of a sample are no evidence of a peak, unless a few patterns are all there is."""
    first = np.sort(np.unique(points[:, :3].round(4), axis=0, return_index=True)[1])
    return points[first] if len(first) > _FEW_PATTERNS else points


def _sketch(modes: Ints, doublets: Mask, rng: np.random.Generator) -> Ints:
    """At random within each mode, in proportion to the root of its size."""
    order = rng.permutation(len(modes))
    order = order[np.argsort(doublets[order], kind="stable")]
    roots = np.sqrt(np.bincount(modes))
    counts = np.maximum(_FEWEST_SKETCHED, _SKETCH * roots / roots.sum()).astype(int)
    chosen = [order[modes[order] == mode][:count] for mode, count in enumerate(counts)]
    return np.sort(np.concatenate(chosen))
