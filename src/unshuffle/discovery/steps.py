"""The steps of `discover` that differ between one matrix and several layers."""

from collections.abc import Mapping

from unshuffle._core.errors import InputError
from unshuffle.analyses.groups import Groups
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.chosen_features import embed_chosen
from unshuffle.prediction.base import Predictor
from unshuffle.prediction.layers import fit_layers
from unshuffle.prediction.predict import fit_predictor
from unshuffle.search.embedding import Embedding
from unshuffle.search.layers import JoinedEmbedding, Scales, embed_layers
from unshuffle.search.settings import Settings

MODEL = "The model for new samples"


def embedded(
    matrix: Dataset, scale: Scales, annotations: Annotations, settings: Settings
) -> Embedding:
    if matrix.layers:
        return embed_layers(matrix, scale, annotations, settings, embed_chosen)
    if isinstance(scale, Mapping):
        raise InputError("A scale for each layer takes layers, but these data are one matrix.")
    return embed_chosen(matrix, scale, annotations, settings)


def predictor_of(groups: Groups) -> Predictor | None:
    if isinstance(groups.embedding, JoinedEmbedding):
        return fit_layers(groups.embedding, groups.selection)
    return fit_predictor(groups.embedding, groups.selection, groups.features)
