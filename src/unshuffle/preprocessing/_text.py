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
from unshuffle._core.options import setting
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.preprocessing._suffix_tree import AnnotatedSuffixTree, phrase_scores
from unshuffle.preprocessing._terms import (
    Terms,
    are_english,
    are_unspaced,
    as_texts,
    normalise_text,
)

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
        Tf-idf weights of words, or of character n-grams; "auto" gives both, with equal weight.
        "suffix-tree" scores `phrases` in an `AnnotatedSuffixTree` of each text.
    n_components : int or None, default=None
        If given, the rows are projected on at most this many singular vectors (latent semantic
        analysis), and come back dense and of unit length. For k clusters, 2k serves well.
    phrases : sequence of str or None, default=None
        The phrases for "suffix-tree". None takes the 200 words that are in the most texts.
    stop_words : "auto", "english", sequence of str or None, default="auto"
        Words to leave out; "auto" means the English ones, if the texts are evidently English.
    ngram_range : (int, int) or None, default=None
        The shortest and longest n-gram. None is 3 to 5, or 1 to 2 in a script without spaces.
    min_df : int, default=2
        Terms in fewer texts are left out, unless that would leave most texts with none.
    sublinear_tf : bool, default=True
        Whether a count becomes 1 + log(count).
    random_state : int, RandomState, Generator or None, default=0
        Seeds the search for the singular vectors.

    Attributes
    ----------
    terms_ : ndarray of str, of shape (n_terms,)
        Words, n-grams in square brackets, or phrases.
    stop_words_ : frozenset of str
        The words that were left out.
    components_ : ndarray of shape (n_components, n_terms), or None
        The singular vectors, if `n_components` is given.

    References
    ----------
    Deerwester et al. (1990), for latent semantic analysis.

    Mirkin, Chernyak and Chugunova (2012), for annotated suffix trees.

    Examples
    --------
    >>> from unshuffle.preprocessing import TextFeatures
    >>> texts = ["cats purr", "cats sleep", "rates rise", "rates fall"]
    >>> model = TextFeatures("words")
    >>> model.fit_transform(texts).toarray().tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    >>> model.terms_.tolist()
    ['cats', 'rates']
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
        self.stop_words_ = self._choose_stop_words(texts)
        self._vocabularies = self._new_vocabularies(texts)
        blocks = [
            vocabulary.fit_transform(texts, self.min_df, self.sublinear_tf)
            for vocabulary in self._vocabularies
        ]
        terms = [name for vocabulary in self._vocabularies for name in vocabulary.names]
        if self.features == "suffix-tree":
            terms = self._phrases()
            blocks = [_scored(texts, terms)] if terms else []
        if not terms:
            message = "The texts hold no words to tell them by."
            if any(text.strip() for text in texts):
                message += " The features 'ngrams' need none."
            raise InputError(message)
        self.terms_ = np.array(terms, object)
        rows = _joined(blocks)
        self.components_ = None
        if self.n_components is not None:
            with one_blas_thread():
                size = min(self.n_components, *rows.shape)
                seed = as_seed(self.random_state) % 2**32
                self.components_ = randomized_svd(rows, size, n_iter=7, random_state=seed)[2]
        return self._reduced(rows)

    def transform(self, X: Iterable[str]) -> Any:
        """Return a row for each of the texts X."""
        check_is_fitted(self)
        texts = _checked(X)
        if self.features == "suffix-tree":
            return self._reduced(_joined([_scored(texts, list(self.terms_))]))
        return self._reduced(
            _joined([vocabulary.transform(texts) for vocabulary in self._vocabularies])
        )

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
            raise InputError(f"Phrases are scored only with {setting('features', 'suffix-tree')}.")
        if self.phrases is not None and (isinstance(self.phrases, str) or not len(self.phrases)):
            raise InputError("Give the phrases as a list of one or more strings.")

    def _choose_stop_words(self, texts: list[str]) -> frozenset[str]:
        if isinstance(self.stop_words, str):
            english = self.stop_words == "english" or are_english(texts)
            return ENGLISH_STOP_WORDS if english else frozenset()
        return frozenset(() if self.stop_words is None else map(normalise_text, self.stop_words))

    def _new_vocabularies(self, texts: list[str]) -> list[Terms]:
        vocabularies = []
        if self.features != "ngrams" and self.phrases is None:
            vocabularies.append(Terms(self.stop_words_))
        if self.features in ("auto", "ngrams"):
            shortest, longest = self.ngram_range or ((1, 2) if are_unspaced(texts) else (3, 5))
            vocabularies.append(Terms(ngram_range=(shortest, longest)))
        return vocabularies

    def _phrases(self) -> list[str]:
        if self.phrases is not None:
            return as_texts(self.phrases)
        words = self._vocabularies[0]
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
    texts = as_texts(X)
    if not texts:
        raise InputError("There are no texts.")
    size = sum(map(len, texts))
    if size > MAX_CHARACTERS:
        raise InputError(f"{size:,} characters are over the limit of {MAX_CHARACTERS:,}.")
    return list(map(normalise_text, texts))


def _scored(texts: list[str], phrases: list[str]) -> Sparse:
    if len(texts) * len(phrases) > MAX_CELLS:
        raise InputError(f"Texts × phrases is over the limit of {MAX_CELLS:,}. Use fewer phrases.")
    return csr_array(phrase_scores(texts, list(map(normalise_text, phrases))))


def _joined(blocks: list[Sparse]) -> Sparse:
    return normalize(csr_array(hstack(blocks, format="csr")), copy=False)
