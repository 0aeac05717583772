"""Annotated suffix trees (Mirkin, Chernyak and Chugunova 2012), held as suffix arrays.

The suffixes that pass through a node lie side by side in the array, so its count is a length.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle.preprocessing._terms import as_texts

_WORDS_PER_STRING = 3
_BATCH = 1_000_000  # characters that are sorted together


class Forest(NamedTuple):
    letters: Ints  # of all strings, each followed by 0
    suffixes: Ints  # where they start, sorted by tree and then by their letters
    roots: Ints  # the first suffix of each tree, and the end of the last


class AnnotatedSuffixTree:
    """Scores how much of a phrase occurs in some strings, with no need for stemming.

    Case and spaces are ignored. Memory is proportional to the number of characters.

    Parameters
    ----------
    strings : iterable of str
        The strings to search. A match does not run from one into the next.

    References
    ----------
    Mirkin, Chernyak and Chugunova (2012).

    Examples
    --------
    >>> from unshuffle.preprocessing import AnnotatedSuffixTree
    >>> round(AnnotatedSuffixTree(["XABXAC", "HI"]).score("ABCI"), 4)
    0.1875
    """

    def __init__(self, strings: Iterable[str]) -> None:
        self._forest = _forest([as_texts(strings)])

    def score(self, query: str) -> float:
        """Return the mean, over the suffixes of `query`, of how likely their longest match is.

        That is the mean of count(node) / count(parent) along the match. It runs from 0 to 1.
        """
        return float(_scores(*self._forest, *_queries(as_texts([query])))[0, 0])


def phrase_scores(texts: Sequence[str], phrases: Sequence[str]) -> Floats:
    """Each phrase's score in the tree of each text, which is cut into strings of three words."""
    queries = _queries(phrases)
    batch_of = np.cumsum([len(text) for text in texts]) // _BATCH
    batches = np.split(np.arange(len(texts)), np.flatnonzero(np.diff(batch_of)) + 1)
    forests = (_forest([_cut(texts[row]) for row in batch]) for batch in batches)
    return np.vstack([_scores(*forest, *queries) for forest in forests])


def _cut(text: str) -> list[str]:
    words = text.split()
    starts = range(0, len(words), _WORDS_PER_STRING)
    return ["".join(words[start : start + _WORDS_PER_STRING]) for start in starts]


def _folded(string: str) -> str:
    return "".join(string.casefold().replace("\0", "").split())


def _codes(string: str) -> Ints:
    return np.frombuffer(string.encode("utf-32-le", "replace"), np.int32)


def _queries(phrases: Sequence[str]) -> tuple[Ints, Ints]:
    folded = list(map(_folded, phrases))
    return _codes("".join(folded)), np.cumsum([0, *map(len, folded)])


def _forest(trees: list[list[str]]) -> Forest:
    """Sort the suffixes by twice as many letters each round (Manber and Myers 1993)."""
    joined = ["".join(_folded(string) + "\0" for string in strings) for strings in trees]
    letters = _codes("".join(joined))
    tree_of = np.repeat(np.arange(len(trees)), list(map(len, joined)))
    longest = np.diff(np.flatnonzero(letters == 0), prepend=-1).max(initial=0)
    ranks = np.unique(tree_of * 0x110000 + letters, return_inverse=True)[1]
    known = 1
    while known < longest:
        later = np.pad(ranks[known:], (0, known))
        ranks = np.unique(ranks * len(ranks) + later, return_inverse=True)[1]
        known *= 2
    suffixes = np.argsort(ranks)
    suffixes = suffixes[letters[suffixes] != 0]
    return Forest(letters, suffixes, np.searchsorted(tree_of[suffixes], np.arange(len(trees) + 1)))


@kernel
def _scores(letters: Ints, suffixes: Ints, roots: Ints, queries: Ints, starts: Ints) -> Floats:
    scores = np.zeros((len(roots) - 1, len(starts) - 1))
    for tree in range(len(scores)):
        own = suffixes[roots[tree] : roots[tree + 1]]
        for query in range(len(starts) - 1):
            first, stop = starts[query], starts[query + 1]
            for start in range(first, stop):
                scores[tree, query] += _along(letters, own, queries[start:stop]) / (stop - first)
    return scores


@kernel
def _along(letters: Ints, suffixes: Ints, path: Ints) -> float:
    """The mean of count(node) / count(parent), as far as the tree has the path."""
    low, high = 0, len(suffixes)
    total = 0.0
    for depth in range(len(path)):
        parent = high - low
        low = _first_from(letters, suffixes, low, high, depth, path[depth])
        high = _first_from(letters, suffixes, low, high, depth, path[depth] + 1)
        if low == high:
            return total / max(depth, 1)
        total += (high - low) / parent
    return total / len(path)


@kernel
def _first_from(letters: Ints, suffixes: Ints, low: int, high: int, depth: int, letter: int) -> int:
    """The first of these suffixes that has this letter, or a later one, at this depth."""
    while low < high:
        middle = (low + high) // 2
        if letters[suffixes[middle] + depth] < letter:
            low = middle + 1
        else:
            high = middle
    return low
