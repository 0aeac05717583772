"""The cut criteria of any labelling of a graph. A cluster without edges adds nothing to them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_graph
from unshuffle._core.labels import indicators


class _Clusters(NamedTuple):
    sizes: Floats
    cuts: Floats  # the weight that leaves each
    associations: Floats  # the weight inside each, over ordered pairs


def _clusters(affinity: Any, labels: ArrayLike) -> _Clusters:
    graph = as_graph(affinity)
    given = np.asarray(labels)
    if given.shape != graph.shape[:1]:
        raise InputError(f"There are {given.size:,} labels for {graph.shape[0]:,} vertices.")
    codes = np.full(len(given), -1)
    codes[given != -1] = np.unique(given[given != -1], return_inverse=True)[1]
    members = indicators(codes)
    between = (members.T @ (graph @ members)).tocoo()
    apart = between.row != between.col
    cuts = np.bincount(between.row[apart], between.data[apart], members.shape[1])
    return _Clusters(members.sum(axis=0), cuts.astype(float), between.diagonal())


def _sum_of_ratios(above: Floats, below: Floats) -> float:
    with np.errstate(divide="ignore"):
        return float(np.sum(above[above > 0] / below[above > 0]))


def cut_scores(affinity: Any, labels: ArrayLike) -> dict[str, float]:
    """Score a labelling of a graph by every cut criterion.

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    dict
        "normalised_cut", "normalised_association", "ratio_cut", "min_max_cut" and "minimum_cut",
        as the functions of those names give them.
    """
    sizes, cuts, associations = _clusters(affinity, labels)
    return {
        "normalised_cut": _sum_of_ratios(cuts, cuts + associations),
        "normalised_association": _sum_of_ratios(associations, cuts + associations),
        "ratio_cut": _sum_of_ratios(cuts, sizes),
        "min_max_cut": _sum_of_ratios(cuts, associations),
        "minimum_cut": float(cuts.sum() / 2),
    }


def minimum_cut(affinity: Any, labels: ArrayLike) -> float:
    """Return the weight of the edges between clusters (Wu and Leahy 1993).

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        ½ Σ cut(A) over the clusters A. Lower is better.
    """
    return cut_scores(affinity, labels)["minimum_cut"]


def ratio_cut(affinity: Any, labels: ArrayLike) -> float:
    """Return the ratio cut (Hagen and Kahng 1992).

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        Σ cut(A) / |A| over the clusters A. Lower is better.
    """
    return cut_scores(affinity, labels)["ratio_cut"]


def average_cut(affinity: Any, labels: ArrayLike) -> float:
    """Return the average cut (Sarkar and Soundararajan 2000), which is the ratio cut.

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        Σ cut(A) / |A| over the clusters A. Lower is better.
    """
    return cut_scores(affinity, labels)["ratio_cut"]


def normalised_cut(affinity: Any, labels: ArrayLike) -> float:
    """Return the normalised cut (Shi and Malik 2000).

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        Σ cut(A) / vol(A) over the clusters A. Lower is better.
    """
    return cut_scores(affinity, labels)["normalised_cut"]


def normalised_association(affinity: Any, labels: ArrayLike) -> float:
    """Return the normalised association (Shi and Malik 2000).

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        Σ assoc(A) / vol(A) over the clusters A. Higher is better.
    """
    return cut_scores(affinity, labels)["normalised_association"]


def min_max_cut(affinity: Any, labels: ArrayLike) -> float:
    """Return the min-max cut (Ding et al. 2001).

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative weights. The diagonal is ignored, and the two directions are averaged.
    labels : array of shape (n_samples,)
        The cluster of each vertex. Those labelled -1 are left out, with their edges.

    Returns
    -------
    float
        Σ cut(A) / assoc(A) over the clusters A; infinite if one has edges but none inside it.
        Lower is better.
    """
    return cut_scores(affinity, labels)["min_max_cut"]
