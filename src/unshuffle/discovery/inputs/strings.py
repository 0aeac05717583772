"""Sequences and texts."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from unshuffle import preprocessing, similarity
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.graphs import as_points
from unshuffle._core.wording import check_choice, counted
from unshuffle.analyses.pair_scatter import explain_distances
from unshuffle.analyses.scatter import Explanation, explain_words
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.inputs.base import Data, MethodInput, more_starts
from unshuffle.discovery.inputs.pairs import Pairs
from unshuffle.discovery.task import Task

_USUAL_TOPICS = 20
_MEASURES = {
    "edit": "edit distance",
    "alignment": "local alignment",
    "hmm": "profile HMM scores",
    "ngrams": "their shared fragments",
}
_FEATURES = {
    "auto": "the tf-idf weights of its words and their fragments",
    "words": "the tf-idf weights of its words",
    "ngrams": "the tf-idf weights of its fragments",
    "suffix-tree": "the scores of common words in its annotated suffix tree",
}


def _strings_of(dataset: Dataset, kind: str) -> list[str]:
    if dataset.strings is None:
        raise InputError(f"The kind '{kind}' takes one string per sample, not a table.")
    return dataset.strings


class Sequences(Pairs):
    title = "sequences"
    kind = "sequences"
    defaults: ClassVar[dict[str, Any]] = Pairs.defaults | {"measure": "auto"}
    default_method = "average-linkage"
    are_distances = False

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        import_extra("Bio", "sequences")  # the explanation needs it, whatever the measure
        strings = _strings_of(dataset, self.kind)
        self.rows, self.origin = self.set_aside(np.array([[not s.strip("-. ")] for s in strings]))
        self._sequences = [strings[row] for row in self.rows]
        check_choice("measure", self.options["measure"], ["auto", *_MEASURES])
        if self.options["measure"] == "auto":
            self.options["measure"] = similarity.default_measure(self._sequences)
        measure = _MEASURES[self.options["measure"]]
        self.origin.append(f"All pairs of sequences were compared by {measure}.")

    @cached_property
    def table(self) -> Floats:  # type: ignore[override]
        measure = self.options["measure"]
        n_jobs = self.task.n_jobs
        return similarity.sequence_similarity(self._sequences, measure, n_jobs=n_jobs)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        return explain_distances(np.sqrt(1 - self.table), labels[self.rows], k, self._portrait)

    def _portrait(self, members: Ints) -> str:
        sequences = [self._sequences[member] for member in members]
        shortest = min(map(len, sequences))
        longest = max(map(len, sequences))
        length = f"{shortest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
        return f"{length} letters; consensus {similarity.consensus_sequence(sequences)}"


class Texts(Data):
    title = "texts"
    kind = "text"
    defaults: ClassVar[dict[str, Any]] = {"features": "auto", "stop_words": "auto"}
    default_method = "kmeans"
    alternatives = ("spectral", "ward", "average-linkage", "kmedoids", "divisive")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        self._texts = _strings_of(dataset, self.kind)

    def _rows(self, **settings: Any) -> tuple[Any, pd.Index]:
        maker = preprocessing.TextFeatures(random_state=self.task.seed, **settings)
        return maker.fit_transform(self._texts), pd.Index(maker.get_feature_names_out())

    def _without_empty(self, X: Any, steps: list[str]) -> MethodInput:
        rows = np.flatnonzero(abs(X).sum(axis=1))
        if empty := X.shape[0] - len(rows):
            steps.append(f"Set aside {counted(empty, 'text')} with no term that others have too.")
        return MethodInput(X[rows], rows, steps)

    @cached_property
    def _components(self) -> MethodInput:
        count = 2 * (self.task.k or _USUAL_TOPICS)
        X, _ = self._rows(n_components=count, **self.options)
        steps = [
            f"Each text became {_FEATURES[self.options['features']]}.",
            f"Those were projected on {counted(X.shape[1], 'singular vector')}, at unit length.",
        ]
        return self._without_empty(X, steps)

    def points(self, name: str) -> MethodInput:
        return replace(self._components, settings=more_starts(name))

    @cached_property
    def _words(self) -> tuple[Any, pd.Index]:
        try:
            return self._rows(features="words", stop_words=self.options["stop_words"])
        except InputError:  # signs alone, or single letters
            return self._rows(features="ngrams", stop_words=self.options["stop_words"])

    def amounts(self, name: str) -> MethodInput:
        weights, words = self._words
        step = "Each text became the tf-idf weights of its words."
        fitted = self._without_empty(as_points(weights), [step])
        return replace(fitted, columns=np.arange(len(words)))

    def features_of(self, fitted: MethodInput) -> pd.Index:
        return self._words[1][fitted.columns]

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        weights, words = self._words
        return explain_words(weights, labels, k, words)
