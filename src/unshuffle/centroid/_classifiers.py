"""Classifiers that compare a sample with each class's centroid on a few chosen features."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_count, check_number

_FOLDS = 10


class Contrasts(NamedTuple):
    """Each class's mean is `overall` + `scores` × `errors`."""

    overall: Floats
    scores: Floats  # (classes, features)
    errors: Floats  # likewise
    spread: Floats
    priors: Floats

    def log_posteriors(self, X: Floats, kept: Floats) -> Floats:
        """The log posterior of each class, up to a constant, if only the scores `kept` are used."""
        offsets = kept * self.errors / self.spread
        lengths = np.sum(offsets**2, axis=1)
        return (X - self.overall) / self.spread @ offsets.T - lengths / 2 + np.log(self.priors)


class CentroidClassifier(SelectorMixin, ClassifierMixin, BaseEstimator):
    """A nearest-centroid classifier whose `transform` keeps the features that it uses.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    scores_ : ndarray of shape (n_classes, n_features)
        Each class's standardised difference from the overall mean; 0 where it is not used.
    centroids_ : ndarray of shape (n_classes, n_features)
        The centroid of each class, which is the overall mean where its score is 0.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.
    """

    _damping = 0.0  # times the median spread, added to each feature's own

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        """The settings to choose from, those that use the fewest features first."""
        raise NotImplementedError

    def _select(self, scores: Floats, setting: Any) -> Floats:
        raise NotImplementedError

    def _fit(self, X: ArrayLike, y: ArrayLike, setting: Any) -> Any:
        values, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("There is only one class, so there is nothing to tell apart.")
        self._contrasts = self._contrast(values, classes)
        setting = self._cross_validate(values, classes) if setting is None else setting
        self.scores_ = self._select(self._contrasts.scores, setting)
        self.centroids_ = self._contrasts.overall + self.scores_ * self._contrasts.errors
        return setting

    def _contrast(self, X: Floats, classes: Ints) -> Contrasts:
        n = len(X)
        sizes = np.bincount(classes)
        means = np.eye(len(sizes))[classes].T @ X / sizes[:, None]
        spread = np.sqrt(np.sum((X - means[classes]) ** 2, axis=0) / max(n - len(sizes), 1))
        typical = np.median(spread) or spread.max() or 1.0
        # Without a floor, a feature that is nearly constant would win.
        spread = np.maximum(spread + self._damping * np.median(spread), 0.1 * typical)
        errors = np.sqrt(np.maximum(1 / sizes - 1 / n, 1e-12))[:, None] * spread
        overall = X.mean(axis=0)
        return Contrasts(overall, (means - overall) / errors, errors, spread, sizes / n)

    def _cross_validate(self, X: Floats, classes: Ints) -> Any:
        """The first setting with the fewest errors. Features are chosen afresh in each fold."""
        candidates = self._candidates(self._contrasts)
        folds = np.argsort(np.argsort(classes, kind="stable")) % _FOLDS
        errors = np.zeros(len(candidates))
        for fold in np.unique(folds):
            held_out = folds == fold
            present, known = np.unique(classes[~held_out], return_inverse=True)
            contrasts = self._contrast(X[~held_out], known)
            for place, setting in enumerate(candidates):
                kept = self._select(contrasts.scores, setting)
                predicted = present[contrasts.log_posteriors(X[held_out], kept).argmax(axis=1)]
                errors[place] += np.sum(predicted != classes[held_out])
        return candidates[errors.argmin()]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class, of shape (n_samples, n_classes)."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        return softmax(self._contrasts.log_posteriors(values, self.scores_), axis=1)

    def predict(self, X: ArrayLike) -> Any:
        """Return the most probable class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.count_nonzero(self.scores_, axis=0) > 0


@documented
@dataclass(eq=False, repr=False)
class ShrunkenCentroids(CentroidClassifier):
    """Classifies by the nearest shrunken centroid (PAM), which selects marker features.

    Each class's centroid is shrunk towards the overall mean, so that most features drop out.
    `transform` keeps the rest. Give it expression values on a log scale.

    Parameters
    ----------
    threshold : float or None, default=None
        How far each score is shrunk towards 0. None takes the largest value with the fewest
        errors in ten-fold cross-validation.

    Attributes
    ----------
    threshold_ : float
        The threshold that was given or chosen.

    References
    ----------
    Tibshirani et al. (2002).

    Examples
    --------
    Only the first two of 50 features differ between the classes:

    >>> import numpy as np
    >>> from unshuffle.centroid import ShrunkenCentroids
    >>> X = np.random.default_rng(0).normal(size=(40, 50))
    >>> X[:20, :2] += 4
    >>> y = ["a"] * 20 + ["b"] * 20
    >>> model = ShrunkenCentroids(threshold=2).fit(X, y)
    >>> model.get_support(indices=True).tolist()
    [0, 1]
    >>> model.predict(X[[0, -1]]).tolist()
    ['a', 'b']
    """

    threshold: float | None = None
    _damping = 1.0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose features and centroids from the samples X and their classes y."""
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        self.threshold_ = float(self._fit(X, y, self.threshold))
        return self

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        return list(np.linspace(np.abs(contrasts.scores).max(), 0, 30)[1:])

    def _select(self, scores: Floats, setting: Any) -> Floats:
        return np.sign(scores) * np.maximum(np.abs(scores) - setting, 0)


@documented
@dataclass(eq=False, repr=False)
class ClaNC(CentroidClassifier):
    """Classifies by the nearest centroid, on a few marker features of each class.

    Centroids are not shrunk, and no feature serves two classes. `transform` keeps the markers.

    Parameters
    ----------
    n_per_class : int or None, default=10
        The most features for each class. None chooses it by ten-fold cross-validation.

    Attributes
    ----------
    n_per_class_ : int
        The number that was given or chosen.

    References
    ----------
    Dabney (2005).

    Examples
    --------
    Only the first two of 50 features differ between the classes:

    >>> import numpy as np
    >>> from unshuffle.centroid import ClaNC
    >>> X = np.random.default_rng(0).normal(size=(40, 50))
    >>> X[:20, :2] += 4
    >>> y = ["a"] * 20 + ["b"] * 20
    >>> model = ClaNC(n_per_class=1).fit(X, y)
    >>> model.get_support(indices=True).tolist()
    [0, 1]
    >>> model.predict(X[[0, -1]]).tolist()
    ['a', 'b']
    """

    n_per_class: int | None = 10

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose features and centroids from the samples X and their classes y."""
        if self.n_per_class is not None:
            check_count("n_per_class", self.n_per_class)
        self.n_per_class_ = self._fit(X, y, self.n_per_class)
        return self

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        return [1, 2, 3, 5, 7, 10, 15, 20, 30, 50]

    def _select(self, scores: Floats, setting: Any) -> Floats:
        """The largest score goes first, so a feature that two classes want serves the clearer."""
        k, p = scores.shape
        kept = np.zeros_like(scores)
        free = np.ones(p, bool)
        wanted = np.full(k, min(setting, -(-p // k)))
        for place in np.argsort(-np.abs(scores), axis=None, kind="stable"):
            group, feature = divmod(place, p)
            if wanted[group] and free[feature]:
                kept[group, feature] = scores[group, feature]
                free[feature] = False
                wanted[group] -= 1
                if not wanted.any():
                    break
        return kept
