"""The features by which new samples are normalised, where the groups go by only some of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Mask
from unshuffle.prediction.base import Predictor, Reference
from unshuffle.prediction.centroids import Classifier
from unshuffle.prediction.features import LEAST_OVERLAP, matched
from unshuffle.prediction.micro_clusters import MicroClusterPredictor
from unshuffle.preprocessing import Preparation, Rows

_MOST_LOOKED_AT = 2000  # samples of a large matrix, for the spread


def background_table(
    values: Floats | Rows, preparation: Preparation, features: pd.Index, chosen: Mask
) -> pd.DataFrame:
    """All that `preparation` knows of each of the prepared `features`."""
    if isinstance(values, Rows):
        some = values.some(np.arange(0, len(values), 1 + len(values) // _MOST_LOOKED_AT))
        spread = np.sqrt(some.moments(np.zeros(len(some), int))[1][0])
    else:
        spread = values.std(axis=0)
    columns = {"mean": preparation.means, "spread": spread, "chosen": chosen}
    if preparation.normalisation and preparation.normalisation.feature_units is not None:
        columns["unit"] = preparation.normalisation.feature_units
    return pd.DataFrame(columns, features.rename("feature"), dtype=float)


def on_background(
    predictor: Predictor, preparation: Preparation, background: pd.DataFrame
) -> tuple[Predictor, Reference]:
    """The same model for samples with all features, which it prepares together."""
    places = np.flatnonzero(background["chosen"])
    if isinstance(predictor, Classifier):
        predictor = predictor._replace(features=places[predictor.features])
    elif isinstance(predictor, MicroClusterPredictor):
        axes = predictor.axes._replace(features=places[predictor.axes.features])
        predictor = predictor._replace(axes=axes)
    normalisation = preparation.normalisation
    if normalisation and "unit" in background:
        normalisation = replace(normalisation, feature_units=background["unit"].to_numpy())
    whole = replace(
        preparation,
        means=background["mean"].to_numpy(),
        logged=np.zeros(len(background), bool),
        normalisation=normalisation,
    )
    return predictor, Reference(background[["mean", "spread"]], whole)


def notes_on_background(background: pd.DataFrame, features: pd.Index) -> list[str]:
    if np.mean(matched(background.index, features).columns >= 0) >= LEAST_OVERLAP:
        return []
    return [
        "The first samples were normalised by all their features, most of which the new data "
        "lack. That may misplace samples, so give all features if you have them."
    ]
