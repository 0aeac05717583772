"""How well clusters agree with known classes. The label -1 is no cluster."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError


def _table(truth: ArrayLike, labels: ArrayLike) -> Ints:
    """Classes × clusters, the samples labelled -1 last."""
    classes = np.unique(np.asarray(truth), return_inverse=True)[1]
    given = np.asarray(labels)
    if classes.ndim != 1 or classes.shape != given.shape or not len(given):
        raise InputError(f"There are {given.size:,} labels for {classes.size:,} samples.")
    names, clusters = np.unique(given, return_inverse=True)
    table = np.zeros((classes.max() + 1, len(names) + 1), int)
    np.add.at(table, (classes, np.where(given == -1, len(names), clusters)), 1)
    return table


def clustering_error(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of samples that are wrong after the best one-to-one matching, from 0 to 1."""
    table = _table(truth, labels)
    matched = linear_sum_assignment(table[:, :-1], maximize=True)
    return float(1 - table[matched].sum() / table.sum())


def cluster_entropy(truth: ArrayLike, labels: ArrayLike) -> float:
    """The entropy of the classes within a cluster, in bits, weighted by size. 0 is pure.

    The samples labelled -1 count as one more cluster.
    """
    table = _table(truth, labels)
    sizes = table.sum(axis=0)
    return float(entr(table / np.maximum(sizes, 1)).sum(axis=0) @ sizes / sizes.sum() / np.log(2))


def agreement_scores(truth: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """Score clusters against known classes, by the four measures usual in subspace clustering.

    Parameters
    ----------
    truth : array of shape (n_samples,)
        The known class of each sample.
    labels : array of shape (n_samples,)
        Its cluster. -1 counts as wrong in "error", and as one more cluster in the other measures.

    Returns
    -------
    dict
        "error", the share of samples that are wrong after the best one-to-one matching;
        "entropy", of the classes within a cluster, in bits; "nmi", the normalised mutual
        information; and "rand", the Rand index. The best values are 0, 0, 1 and 1.
    """
    from sklearn.metrics import normalized_mutual_info_score, rand_score  # slow to import

    return {
        "error": clustering_error(truth, labels),
        "entropy": cluster_entropy(truth, labels),
        "nmi": float(normalized_mutual_info_score(truth, labels)),
        "rand": float(rand_score(truth, labels)),
    }


def _pairs(truth: ArrayLike, labels: ArrayLike) -> tuple[int, int, int]:
    """The pairs that are together in both, in the truth alone, and in the labels alone."""
    from sklearn.metrics.cluster import pair_confusion_matrix  # slow to import

    (_, in_labels), (in_truth, in_both) = pair_confusion_matrix(truth, labels).tolist()
    return in_both // 2, in_truth // 2, in_labels // 2


def pair_jaccard(truth: ArrayLike, labels: ArrayLike) -> float:
    """Of the pairs that are together in either partition, the share that is in both. 1 is best."""
    both, lost, added = _pairs(truth, labels)
    return both / (both + lost + added) if lost + added else 1.0


def minkowski_measure(truth: ArrayLike, labels: ArrayLike) -> float:
    """The root of the pairs in dispute over those together in the truth. 0 is best."""
    both, lost, added = _pairs(truth, labels)
    if both + lost == 0:
        return np.inf if added else 0.0
    return ((lost + added) / (both + lost)) ** 0.5
