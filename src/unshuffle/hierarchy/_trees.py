"""Reading the tree of a fitted model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle.hierarchy._divisive import Divisive
from unshuffle.hierarchy._linkage import linkage_of_merges


def linkage_of(model: Any) -> Floats:
    """Return the tree of a fitted hierarchical method, as SciPy's `dendrogram` takes it.

    Parameters
    ----------
    model : Divisive or sklearn.cluster.AgglomerativeClustering
        The second must have been fitted with `compute_distances=True`.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        A SciPy linkage matrix.
    """
    check_is_fitted(model)
    if isinstance(model, Divisive):
        return model.linkage_
    if not hasattr(model, "children_"):
        raise InputError(f"{type(model).__name__} builds no tree. Use a hierarchical method.")
    if not hasattr(model, "distances_"):
        raise InputError("The tree has no heights. Fit it with compute_distances=True.")
    if len(model.children_) < model.n_leaves_ - 1:
        raise InputError("The tree stops short of its root. Fit it with compute_full_tree=True.")
    return linkage_of_merges(model.children_.tolist(), model.distances_)


def ward_increments(linkage: ArrayLike) -> Floats:
    """Return what each merge of a Ward tree adds to the sum of squares within clusters.

    Parameters
    ----------
    linkage : array of shape (n_samples - 1, 4)
        A SciPy linkage matrix of Ward's method.

    Returns
    -------
    ndarray of shape (n_samples - 1,)
        Half the square of each merge's height.
    """
    return np.asarray(linkage, dtype=float)[:, 2] ** 2 / 2
