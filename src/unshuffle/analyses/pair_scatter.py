"""The scatter of a table of all pairs, by group."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle.analyses.scatter import Explanation, described, rounded

Portrait = Callable[[Ints], str]  # of a group's members, the most central first


def explain_distances(distances: Floats, labels: Ints, k: int, portrait: Portrait) -> Explanation:
    """For Euclid's distances, these are the shares that the points themselves would give."""
    squares = distances**2
    n = len(distances)
    total = squares.sum() / (2 * n)
    shares = np.zeros(k)
    sentences = [""] * k
    for group in np.unique(labels[labels >= 0]):
        members = np.flatnonzero(labels == group)
        inside = squares[np.ix_(members, members)]
        from_centre = squares[members].mean() - inside.mean() / 2 - total / n
        shares[group] = len(members) * max(from_centre, 0) / (total or np.inf)
        sentences[group] = portrait(members[np.sqrt(inside).sum(axis=1).argsort(kind="stable")])
    return Explanation(described(shares, sentences))


def explain_similarities(
    table: Any, labels: Ints, k: int, samples: pd.Index, word: str = "similarity"
) -> Explanation:
    """The share of the scatter about the mean that the blocks in each group's rows explain.

    `table` is dense or sparse, with zeros on its diagonal.
    """
    n = len(labels)
    members = indicators(labels, k)
    sizes = members.sum(axis=0)
    towards = table @ members
    towards = towards.toarray() if sparse.issparse(towards) else towards
    mean = table.sum() / max(n * (n - 1), 1)
    total = (table**2).sum() - n * (n - 1) * mean**2
    cells = np.outer(sizes, sizes) - np.diag(sizes)
    means = members.T @ towards / np.maximum(cells, 1)
    shares = (cells * (means - mean) ** 2).sum(axis=1) / (total if total > 0 else np.inf)
    sentences = [""] * k
    for group in np.flatnonzero(sizes):
        inside = np.flatnonzero(labels == group)
        central = samples[inside[towards[inside, group].argmax()]]
        sentences[group] = (
            f"mean {word} {rounded(means[group, group])} ({rounded(mean)} overall); "
            f"most central: {central}"
            if len(inside) > 1
            else f"{central} alone"
        )
    return Explanation(described(shares, sentences))
