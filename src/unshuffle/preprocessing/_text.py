"""From texts to rows of unit length."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from unshuffle._core.arrays import Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.preprocessing._suffix_tree import AnnotatedSuffixTree, phrase_scores
from unshuffle.preprocessing._terms import Terms, are_english, are_unspaced, as_texts, plain

__all__ = ["FEATURES", "AnnotatedSuffixTree", "TextFeatures"]

FEATURES = ("auto", "words", "ngrams", "suffix-tree")
MAX_CHARACTERS = 500_000_000
_PHRASES = 200


@dataclass(eq=False, repr=False)
class TextFeatures(TransformerMixin, BaseEstimator):
    """Turns texts into sparse rows of unit length, so that their inner products are cosines.

    A text with none of the features gives a row of zeros.

    Parameters
    ----------
    features : {"auto", "words", "ngrams", "suffix-tree"}, default="auto"
        Tf-idf weights of words, or of their fragments; "auto" gives both, with equal weight.
        "suffix-tree" scores `phrases` in an `AnnotatedSuffixTree` of each text.
    n_components : int or None, default=None
        If given, the rows are projected on at most this many singular vectors (Deerwester et al.
        1990), and come back dense and of unit length. For k clusters, 2k serves well.
    phrases : sequence of str or None, default=None
        By default the 200 words that are in the most texts.
    stop_words : "auto", "english", sequence of str or None, default="auto"
        Words to leave out; "auto" means the English ones, if the texts are evidently English.
    ngram_range : (int, int) or None, default=None
        The lengths of fragments: by default 3 to 5, or 1 to 2 in a script without spaces.
    min_df : int, default=2
        Terms in fewer texts are left out, unless that would leave most texts with none.
    sublinear_tf : bool, default=True
        Whether a count becomes 1 + log(count).
    random_state : int, RandomState, Generator or None, default=0
        For the singular vectors.

    Attributes
    ----------
    terms_ : ndarray of str
        Words, fragments in square brackets, or phrases.
    stop_words_ : frozenset of str
    components_ : ndarray of shape (n_components, n_terms), or None
    """

    features: str = "auto"
    _: KW_ONLY
    n_components: int | None = None
    phrases: Sequence[str] | None = None
    stop_words: str | Sequence[str] | None = "auto"
    ngram_range: tuple[int, int] | None = None
    min_df: int = 2
    sublinear_tf: bool = True
    random_state: RandomState = 0

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn the terms of the texts X, and their weights."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Any:
        """Learn from the texts X, and return their rows."""
        self._check_parameters()
        texts = _checked(X)
        self.stop_words_ = self._skipped(texts)
        self._sorts = self._sorts_of_term(texts)
        blocks = [sort.fit_transform(texts, self.min_df, self.sublinear_tf) for sort in self._sorts]
        terms = [name for sort in self._sorts for name in sort.names]
        if self.features == "suffix-tree":
            terms = self._phrases()
            blocks = [_scored(texts, terms)] if terms else []
        if not terms:
            raise InputError(
                "The texts hold no words to tell them by."
                + " The features 'ngrams' need none." * any(map(str.strip, texts))
            )
        self.terms_ = np.array(terms, object)
        rows = _joined(blocks)
        self.components_ = None
        if self.n_components is not None:
            with one_blas_thread():
                size, seed = min(self.n_components, *rows.shape), as_seed(self.random_state) % 2**32
                self.components_ = randomized_svd(rows, size, n_iter=7, random_state=seed)[2]
        return self._reduced(rows)

    def transform(self, X: Iterable[str]) -> Any:
        """Return a row for each of the texts X."""
        check_is_fitted(self)
        texts = _checked(X)
        if self.features == "suffix-tree":
            return self._reduced(_joined([_scored(texts, list(self.terms_))]))
        return self._reduced(_joined([sort.transform(texts) for sort in self._sorts]))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the terms, or with `n_components` the names of the components."""
        check_is_fitted(self)
        if self.components_ is None:
            return self.terms_.copy()
        return np.array([f"component {i + 1}" for i in range(len(self.components_))], object)

    def _check_parameters(self) -> None:
        check_choice("features", self.features, FEATURES)
        check_count("min_df", self.min_df)
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        if isinstance(self.stop_words, str):
            check_choice("stop_words", self.stop_words, ["auto", "english"])
        if self.phrases is not None and self.features != "suffix-tree":
            raise InputError("Phrases are scored only with features='suffix-tree'.")
        if self.phrases is not None and (isinstance(self.phrases, str) or not len(self.phrases)):
            raise InputError("Give the phrases as a list of one or more strings.")

    def _skipped(self, texts: list[str]) -> frozenset[str]:
        if isinstance(self.stop_words, str):
            english = self.stop_words == "english" or are_english(texts)
            return ENGLISH_STOP_WORDS if english else frozenset()
        return frozenset(() if self.stop_words is None else map(plain, self.stop_words))

    def _sorts_of_term(self, texts: list[str]) -> list[Terms]:
        sorts = []
        if self.features != "ngrams" and self.phrases is None:
            sorts.append(Terms(self.stop_words_))
        if self.features in ("auto", "ngrams"):
            shortest, longest = self.ngram_range or ((1, 2) if are_unspaced(texts) else (3, 5))
            sorts.append(Terms(ngram_range=(shortest, longest)))
        return sorts

    def _phrases(self) -> list[str]:
        if self.phrases is not None:
            return as_texts(self.phrases)
        words = self._sorts[0]
        return [words.names[i] for i in np.argsort(-words.n_texts, kind="stable")[:_PHRASES]]

    def _reduced(self, rows: Sparse) -> Any:
        if self.components_ is None:
            return rows
        projected = rows @ self.components_.T
        # Of a text that shares nothing with the rest, only rounding error is left.
        projected[np.linalg.norm(projected, axis=1) < 1e-8] = 0
        return normalize(projected)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _checked(X: Iterable[str]) -> list[str]:
    if not (texts := as_texts(X)):
        raise InputError("There are no texts.")
    if (size := sum(map(len, texts))) > MAX_CHARACTERS:
        raise InputError(f"{size:,} characters are over the limit of {MAX_CHARACTERS:,}.")
    return list(map(plain, texts))


def _scored(texts: list[str], phrases: list[str]) -> Sparse:
    if len(texts) * len(phrases) > MAX_CELLS:
        raise InputError(f"Texts × phrases is over the limit of {MAX_CELLS:,}. Use fewer phrases.")
    return csr_array(phrase_scores(texts, list(map(plain, phrases))))


def _joined(blocks: list[Sparse]) -> Sparse:
    return normalize(csr_array(hstack(blocks, format="csr")), copy=False)
