"""The terms of texts, which are words or character n-grams, and their weights."""

import re
import unicodedata
from collections import Counter
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer

from unshuffle._core.arrays import Ints, Sparse
from unshuffle._core.errors import InputError

MAX_TERMS = 30_000  # words, and as many n-grams; those in the most texts are kept

# Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
# To \w, accents and the vowels of Indian scripts are not letters.
_WORD = re.compile(r"[\w\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff]{2,}")
_ONLY_ENGLISH = ("the", "and", "with", "that", "this", "from", "how", "what", "you")


def as_texts(texts: Any) -> list[str]:
    """A missing text is an empty one."""
    if getattr(texts, "ndim", 1) == 2 and np.shape(texts)[1] == 1:
        texts = np.ravel(texts)
    if isinstance(texts, str | bytes | PathLike) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Give a list or a Series of texts. unshuffle.io.read_texts reads a file.")
    found = list(texts.values() if isinstance(texts, dict) else texts)
    for number, text in enumerate(found, 1):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise InputError(f"Text {number} is not a string, but {text!r:.60}.")
    return [text if isinstance(text, str) else "" for text in found]


def normalise_text(text: str) -> str:
    """One spelling for each letter, whatever its case, its width or how its accent is stored."""
    return unicodedata.normalize("NFKC", text).lower()


def words(text: str, stop_list: frozenset[str] = frozenset()) -> list[str]:
    """In a script without spaces, every two neighbouring characters count as a word."""
    parts = [text] if text.isascii() else _UNSPACED.split(text)
    found = [word for part in parts[::2] for word in _WORD.findall(part) if word not in stop_list]
    return found + [run[i : i + 2] for run in parts[1::2] for i in range(max(len(run) - 1, 1))]


def are_english(texts: list[str]) -> bool:
    counts = Counter(words(_sample(texts)))
    stop_words = sum(counts[word] for word in ENGLISH_STOP_WORDS)
    only_english = sum(counts[word] for word in _ONLY_ENGLISH)
    return stop_words > 0.2 * counts.total() and only_english > 0.02 * counts.total()


def are_unspaced(texts: list[str]) -> bool:
    sample = _sample(texts)
    return sum(map(len, _UNSPACED.findall(sample))) > 0.2 * len(sample)


def _sample(texts: list[str]) -> str:
    """Sorted first, so that the order of the texts changes nothing."""
    return " ".join(text[:2000] for text in sorted(texts)[:: 1 + len(texts) // 1000])


class Terms:
    """Tf-idf weights of the words in some texts, or with `ngram_range` of their n-grams."""

    def __init__(
        self, stop_list: frozenset[str] = frozenset(), ngram_range: tuple[int, int] | None = None
    ) -> None:
        self._of_words = ngram_range is None
        self._vectoriser = (
            CountVectorizer(analyzer=partial(words, stop_list=stop_list), dtype=np.float64)
            if ngram_range is None
            else CountVectorizer(analyzer="char_wb", ngram_range=ngram_range, dtype=np.float64)
        )

    def fit_transform(self, texts: list[str], min_df: int, sublinear_tf: bool) -> Sparse:
        self.names: list[str] = []
        self.n_texts = np.empty(0, int)  # that hold each term
        if not any(map(self._vectoriser.build_analyzer(), texts)):
            return csr_array((len(texts), 0))
        counts = self._counts(texts, self._vectoriser.fit_transform)
        n_texts = np.bincount(counts.indices)
        kept = _common(counts, n_texts, min_df)
        terms = self._vectoriser.get_feature_names_out()[kept].tolist()
        self._vectoriser = CountVectorizer(**self._vectoriser.get_params() | {"vocabulary": terms})
        self._vectoriser.fit([])
        self.names = terms if self._of_words else [f"[{term}]" for term in terms]
        self.n_texts = n_texts[kept]
        self._weights = TfidfTransformer(sublinear_tf=sublinear_tf)
        return self._weights.fit_transform(counts[:, kept])

    def transform(self, texts: list[str]) -> Sparse:
        if not self.names or not any(map(str.strip, texts)):
            return csr_array((len(texts), len(self.names)))
        return self._weights.transform(self._counts(texts, self._vectoriser.transform))

    def _counts(self, texts: list[str], count: Any) -> Sparse:
        if self._of_words:
            return count(texts)
        # No n-gram crosses a space, so each distinct word needs cutting up only once.
        spaced = CountVectorizer(analyzer=str.split)
        return spaced.fit_transform(texts) @ count(spaced.get_feature_names_out())


def _common(counts: Sparse, n_texts: Ints, min_df: int) -> Ints:
    """The terms in `min_df` texts or more, unless that would empty most of a small collection."""
    common = n_texts >= min_df
    if np.count_nonzero(counts @ common) <= np.count_nonzero(np.diff(counts.indptr)) / 2:
        common[:] = True
    ranked = np.argsort(-n_texts, kind="stable")[:MAX_TERMS]
    return np.sort(ranked[common[ranked]])
