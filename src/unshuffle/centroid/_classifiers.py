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

    def fits(self, X: Floats, kept: Floats) -> Floats:
        """The log of each class's chance, up to a constant, if only the scores `kept` are used."""
        offsets = kept * self.errors / self.spread
        lengths = np.sum(offsets**2, axis=1)
        return (X - self.overall) / self.spread @ offsets.T - lengths / 2 + np.log(self.priors)


class CentroidClassifier(SelectorMixin, ClassifierMixin, BaseEstimator):
    """`transform` keeps the features that are used.

    Attributes
    ----------
    scores_ : ndarray of shape (n_classes, n_features)
        Each class's standardised difference from the overall mean; 0 where it is not used.
    centroids_ : ndarray of shape (n_classes, n_features)
    """

    _damping = 0.0  # times the median spread, added to each feature's own

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        """The settings to choose from, those that use the fewest features first."""
        raise NotImplementedError

    def _kept(self, scores: Floats, setting: Any) -> Floats:
        raise NotImplementedError

    def _fit(self, X: ArrayLike, y: ArrayLike, setting: Any) -> Any:
        values, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("There is only one class, so there is nothing to tell apart.")
        self._contrasts = self._contrasted(values, classes)
        setting = self._cross_validated(values, classes) if setting is None else setting
        self.scores_ = self._kept(self._contrasts.scores, setting)
        self.centroids_ = self._contrasts.overall + self.scores_ * self._contrasts.errors
        return setting

    def _contrasted(self, X: Floats, classes: Ints) -> Contrasts:
        n = len(X)
        sizes = np.bincount(classes)
        means = np.eye(len(sizes))[classes].T @ X / sizes[:, None]
        spread = np.sqrt(np.sum((X - means[classes]) ** 2, axis=0) / max(n - len(sizes), 1))
        usual = np.median(spread) or spread.max() or 1.0
        # Without a floor, a feature that is nearly constant would win.
        spread = np.maximum(spread + self._damping * np.median(spread), 0.1 * usual)
        errors = np.sqrt(np.maximum(1 / sizes - 1 / n, 1e-12))[:, None] * spread
        return Contrasts(
            X.mean(axis=0), (means - X.mean(axis=0)) / errors, errors, spread, sizes / n
        )

    def _cross_validated(self, X: Floats, classes: Ints) -> Any:
        """The first setting with the fewest errors. Features are chosen afresh in each fold."""
        candidates = self._candidates(self._contrasts)
        folds = np.argsort(np.argsort(classes, kind="stable")) % _FOLDS
        errors = np.zeros(len(candidates))
        for fold in np.unique(folds):
            present, known = np.unique(classes[folds != fold], return_inverse=True)
            contrasts = self._contrasted(X[folds != fold], known)
            for place, setting in enumerate(candidates):
                fits = contrasts.fits(X[folds == fold], self._kept(contrasts.scores, setting))
                errors[place] += np.sum(present[fits.argmax(axis=1)] != classes[folds == fold])
        return candidates[errors.argmin()]

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        return softmax(self._contrasts.fits(values, self.scores_), axis=1)

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.count_nonzero(self.scores_, axis=0) > 0


@dataclass(eq=False, repr=False)
class ShrunkenCentroids(CentroidClassifier):
    """Nearest shrunken centroids, or PAM (Tibshirani et al. 2002). Give it logs.

    Parameters
    ----------
    threshold : float, optional
        How far each score is shrunk towards 0. By default the largest with the fewest errors in
        ten-fold cross-validation; `threshold_` has it.
    """

    threshold: float | None = None
    _damping = 1.0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        self.threshold_ = float(self._fit(X, y, self.threshold))
        return self

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        return list(np.linspace(np.abs(contrasts.scores).max(), 0, 30)[1:])

    def _kept(self, scores: Floats, setting: Any) -> Floats:
        return np.sign(scores) * np.maximum(np.abs(scores) - setting, 0)


@dataclass(eq=False, repr=False)
class ClaNC(CentroidClassifier):
    """Classification to nearest centroids (Dabney 2005): each class has features of its own.

    Parameters
    ----------
    n_per_class : int or None, default=10
        None chooses it by ten-fold cross-validation; `n_per_class_` has it.
    """

    n_per_class: int | None = 10

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.n_per_class is not None:
            check_count("n_per_class", self.n_per_class)
        self.n_per_class_ = self._fit(X, y, self.n_per_class)
        return self

    def _candidates(self, contrasts: Contrasts) -> list[Any]:
        return [1, 2, 3, 5, 7, 10, 15, 20, 30, 50]

    def _kept(self, scores: Floats, setting: Any) -> Floats:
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
