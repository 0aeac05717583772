"""The criteria for each k, and the choice between them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.eigen import highest_pairs
from unshuffle.metrics import cophenetic, dispersion, dunn_index, pac, silhouettes
from unshuffle.search.consensus import Consensus
from unshuffle.search.evidence import Evidence
from unshuffle.search.points import directions
from unshuffle.similarity import nearest_neighbours

FEWEST_IN_GROUP = 3
_COPHENETIC_FALL = 0.02


def survey(
    consensus: dict[int, Consensus],
    points: Floats,
    anchors: Ints,
    evidence: Evidence,
    many_features: bool,
    any_shape: bool = False,
) -> pd.DataFrame:
    """One row per k. `score` is the eigengap times the mean stability of the groups."""
    points = points[anchors]
    distances = cdist(points, points)
    table = pd.DataFrame(
        [
            {
                "k": k,
                "stability": found.stability.mean(),
                "smallest_group": np.bincount(found.labels, minlength=k).min(),
                "silhouette": silhouettes(distances, found.labels[anchors]).mean(),
                "dunn": dunn_index(distances, found.labels[anchors]),
                "cophenetic": cophenetic(found.matrix),
                "dispersion": dispersion(found.matrix),
                "pac": pac(found.matrix),
            }
            for k, found in consensus.items()
        ]
    )
    if any_shape and not many_features:  # wider neighbourhoods would reach from ring to ring
        from unshuffle.spectral import build_graph, embed_graph, spectral_gaps  # slow to import

        values = embed_graph(build_graph(points), min(max(consensus) + 1, len(points))).values
        gaps = spectral_gaps(values)[np.array(list(consensus)) - 1]
    else:
        gaps = eigengaps(
            directions(points) if many_features else points,
            list(consensus),
            relative=not many_features,
        )
    score = gaps * table["stability"] * (table["smallest_group"] >= FEWEST_IN_GROUP)
    table.insert(1, "score", score / (score.max() or 1))
    table.insert(2, "eigengap", gaps)
    table = table.merge(_against_nulls(evidence), on="k", how="left")
    return table.assign(dunn=table.pop("dunn"))


def choose_k(table: pd.DataFrame, *, by_cophenetic: bool) -> int:
    """The k of the best score; for NMF, among those before the cophenetic coefficient falls."""
    score = table["score"]
    if by_cophenetic:
        coefficient = table["cophenetic"].fillna(0).where(score > 0, 0)
        score = score.where(coefficient >= coefficient.max() - _COPHENETIC_FALL, -1)
    return int(table["k"][score.idxmax()])


def eigengaps(points: Floats, ks: Sequence[int], relative: bool = False) -> Floats:
    """The fall after the k-th eigenvalue of the neighbour graph, averaged over three graphs.

    A graph that nearly falls into k pieces has k eigenvalues near 1 (von Luxburg 2007). In few
    dimensions the next ones are near 1 too, so there the fall is taken `relative` to that distance.
    """
    n = len(points)
    counts = np.minimum(((np.sqrt(n) + 1) * np.array([0.7, 1, 1.4])).astype(int), n // 2 - 1)
    near = nearest_neighbours(points, counts.max()).indices
    gaps = np.zeros(len(ks))
    for count in counts:
        links = np.zeros((n, n))
        np.put_along_axis(links, near[:, :count], 0.5, axis=1)
        weak = (0.01 if relative else 0.05) * count / n  # links everywhere calm outlying pieces
        links += links.T + weak
        scale = links.sum(axis=1) ** -0.5
        top = highest_pairs(links * np.outer(scale, scale), max(ks) + 1)[0]
        falls = np.diff(top) / (1 - top[:-1] if relative else 1)
        gaps += falls[::-1][np.array(ks) - 1] / len(counts)
    return gaps


def _against_nulls(evidence: Evidence) -> pd.DataFrame:
    """The separation at each k, beside the hardest null at that k."""
    tried = [c for c in evidence.comparisons if c.statistic == "separation"]
    p_values = [(1 + (c.drawn >= c.observed).sum(axis=0)) / (1 + len(c.drawn)) for c in tried]
    return pd.DataFrame(
        {
            "k": tried[0].steps,
            "separation": tried[0].observed,
            "null_separation": np.max([c.drawn.mean(axis=0) for c in tried], axis=0),
            "p_separation": np.max(p_values, axis=0),
        }
    )
