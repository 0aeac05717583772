"""Placing new samples by any of a model's layers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LAYERS
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.genes import Symbols
from unshuffle.data.layers import naming_layer, split_layers
from unshuffle.data.matrix import as_matrix
from unshuffle.prediction.background import on_background
from unshuffle.prediction.base import EMPTY, Placement, Reference
from unshuffle.prediction.centroids import Classifier
from unshuffle.prediction.features import matched
from unshuffle.prediction.predict import check_unnamed_features, fit_centroids, placements
from unshuffle.prediction.snps import counted_like
from unshuffle.preprocessing import Preparation, group_profiles, with_alleles
from unshuffle.search.layers import EmbeddedLayer, JoinedEmbedding
from unshuffle.search.selection import Selection

_LEAST_CHANCE = 1e-4  # so that no layer alone rules a group out


class LayerModel(NamedTuple):
    name: str
    n_features: int  # before any were dropped
    loci: Mapping[str, list[str]] | None
    groups: list[int]  # from 0, those whose members have this layer
    centres: pd.DataFrame
    preparation: Preparation
    classifier: Classifier | None  # None for a layer that was not used

    def place_all(self, matrix: Dataset) -> Placement:
        assert self.classifier is not None
        ids = self.centres.index
        matrix = with_alleles(matrix, self.loci, ids) if self.loci else counted_like(matrix, ids)
        check_unnamed_features(matrix, ids, self.n_features)
        return placements(self.classifier, matrix, Reference(self.centres, self.preparation))


class LayeredPredictor(NamedTuple):
    layers: list[LayerModel]

    def place_all(self, matrix: Dataset, reference: Reference) -> Placement:
        """A sample is as far from its group as it is in the mean of its layers."""
        parts = split_layers(matrix) if matrix.layers else {"the new data": as_matrix(matrix)}
        n = len(matrix.samples)
        k = reference.centres.shape[1] - 1
        evidence = np.zeros((n, k))
        distances = np.zeros(n)
        counts = np.zeros(n)
        flags = np.full(n, EMPTY, object)
        models = self.models_for(parts)
        notes = []
        for name, model in models.items():
            if model.classifier is None:
                notes.append(f"{model.name}: The model does not use this layer.")
                continue
            with naming_layer(name):
                placed = model.place_all(parts[name])
            notes += [f"{model.name}: {note}" for note in placed.notes]
            rows = matrix.samples.get_indexer(parts[name].samples)
            flags[rows] = placed.flag
            compared = placed.flag == ""
            evidence[rows[compared]] += _evidence(placed, model.groups, k)[compared]
            distances[rows[compared]] += placed.distance[compared]
            counts[rows[compared]] += 1
        notes += self._notes_on_absent(models)
        flags[counts > 0] = ""
        counts = np.maximum(counts, 1)
        # Layers are neither independent nor copies: the sum is too sure, and the mean too unsure.
        chances = softmax(evidence / np.sqrt(counts)[:, None], axis=1)
        distances /= counts
        return Placement(chances.argmax(axis=1), chances.max(axis=1), distances, flags, notes)

    def models_for(
        self, parts: Mapping[str, Dataset], symbols: Symbols = ({}, {})
    ) -> dict[str, LayerModel]:
        """The layer of the same name, or else the one with the most nearly equal features."""
        own = {model.name: model for model in self.layers}
        models: dict[str, LayerModel] = {}
        for name, part in parts.items():
            model = own.get(name) or self._by_features(name, part.features, symbols)
            if twin := next((other for other, m in models.items() if m is model), None):
                raise InputError(f"{twin} and {name} are both the layer {model.name}. Give one.")
            models[name] = model
        if not any(model.classifier for model in models.values()):
            raise InputError(
                f"The model does not use {listed([model.name for model in models.values()])}, "
                f"which told it nothing. Give any of {self._names(telling=True)}."
            )
        return models

    def _by_features(self, name: str, features: pd.Index, symbols: Symbols) -> LayerModel:
        likeness = np.array([_likeness(model, features, symbols) for model in self.layers])
        if not likeness.any():
            raise InputError(
                f"No layer of the model ({self._names()}) has the features of {name}, such as "
                f"{listed(features[:3])}."
            )
        alike = np.flatnonzero(likeness > 0.9 * likeness.max())
        if len(alike) > 1:
            names = [self.layers[at].name for at in alike]
            raise InputError(
                f"The features of {name} are those of {listed(names)} alike. Name the layer, as in "
                f"{names[0]}=FILE or, in Python, {{'{names[0]}': data}}."
            )
        return self.layers[alike[0]]

    def _notes_on_absent(self, models: Mapping[str, LayerModel]) -> list[str]:
        given = [model.name for model in models.values()]
        absent = [each.name for each in self.layers if each.classifier and each.name not in given]
        if not absent:
            return []
        return [f"Without {listed(absent)}, groups that differ only there cannot be told apart."]

    def _names(self, *, telling: bool = False) -> str:
        names = [model.name for model in self.layers if model.classifier or not telling]
        return listed(names, MAX_LAYERS)


def _likeness(model: LayerModel, features: pd.Index, symbols: Symbols) -> float:
    """The share of the features of both that each has."""
    ours = model.centres.index.unique()
    if model.loci:
        ours = pd.Index([column for columns in model.loci.values() for column in columns])
    shared = float(np.mean(matched(ours, features.unique(), symbols).columns >= 0))
    return shared * min(model.n_features / len(features), len(features) / model.n_features)


def _evidence(placed: Placement, groups: list[int], k: int) -> Floats:
    """Log chances. A layer says nothing for or against a group whose members all lack it."""
    assert placed.chances is not None
    chances = np.full((len(placed.chances), k), 1 / len(groups))
    chances[:, groups] = placed.chances
    return np.log(np.maximum(chances, _LEAST_CHANCE))


def fit_layers(embedding: JoinedEmbedding, selection: Selection) -> LayeredPredictor:
    labels = np.where(embedding.originals >= 0, selection.labels[embedding.originals], -1)
    return LayeredPredictor([_fit_layer(each, embedding, labels) for each in embedding.layers])


def _fit_layer(layer: EmbeddedLayer, joined: JoinedEmbedding, labels: Ints) -> LayerModel:
    """From the searched samples. The group of another may be a guess, for want of a layer."""
    own = layer.embedding
    rows = layer.counting(joined.flags)
    rows = rows[labels[layer.usable[rows]] >= 0]
    rows = rows[layer.rows[layer.usable[rows]].argsort()]
    groups, present = np.unique(labels[layer.usable[rows]], return_inverse=True)
    values = np.asarray(own.prepared)[rows]
    features = layer.matrix.features[own.columns].rename("feature")
    centres = pd.DataFrame({"spread": 0.0}, features)
    classifier = None
    preparation = own.preparation
    if layer.is_used and len(rows) > len(groups):
        means, spread = group_profiles(values, present)
        centres = pd.DataFrame(means.T, features, groups.astype(str)).assign(spread=spread)
        batches = own.batches
        classifier = fit_centroids(
            values,
            present,
            features,
            own.preparation,
            joined.space.settings.seed,
            shifts=None if batches is None else batches @ own.effects,
        )
        if own.background is not None:
            classifier, (centres, preparation) = on_background(
                classifier, preparation, own.background
            )
    background = layer.matrix.background
    assert classifier is None or isinstance(classifier, Classifier)
    return LayerModel(
        layer.name,
        len(background.features if background else layer.matrix.features),
        layer.matrix.loci,
        groups.tolist(),
        centres,
        preparation,
        classifier,
    )
