"""Values at places on a map or a grid, whose clusters must be connected."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from unshuffle import catalog, preprocessing, similarity
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.options import option, setting
from unshuffle._core.wording import folded, listed
from unshuffle.analyses.figure_data import coordinate_table
from unshuffle.analyses.scatter import Explanation, Units, explain_features
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.data.wrapping import as_dataset
from unshuffle.discovery.inputs.base import Data, MethodInput, measured
from unshuffle.discovery.inputs.measurements import Measurements
from unshuffle.discovery.task import Task

_LONGITUDES = ("lon", "long", "lng", "longitude", "decimallongitude")
_LATITUDES = ("lat", "latitude", "decimallatitude")
_AXES = (
    (_LONGITUDES, _LATITUDES),
    (("x", "xcoord", "xcoordinate", "xcentroid"), ("y", "ycoord", "ycoordinate", "ycentroid")),
    (("easting", "east"), ("northing", "north")),
    (("col", "column", "imagecol", "arraycol"), ("row", "imagerow", "arrayrow")),
)


class Spatial(Data):
    title = "spatial data, whose clusters must be connected"
    kind = "spatial"
    draws_matrix = True
    defaults: ClassVar[dict[str, Any]] = {"coordinates": None}
    default_method = "spatial-agents"
    alternatives = ("ward", "spectral", "average-linkage")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        matrix = as_matrix(dataset)
        frame = pd.DataFrame(matrix.values, matrix.samples, matrix.features)
        axes = _axes(frame.columns, self.options["coordinates"])
        self._places = frame.iloc[:, axes]
        self._geographic = folded(str(self._places.columns[0])) in _LONGITUDES
        if (lost := self._places.isna().any(axis=1)).any():
            raise InputError(f"Every sample needs its place, but '{lost.idxmax()}' has none.")
        self._values = frame.iloc[:, np.setdiff1d(np.arange(frame.shape[1]), axes)]
        if self._values.empty:
            raise InputError(
                f"There are only coordinates here. To group them, give {option('kind', 'points')}."
            )
        self.features = self._values.columns
        self._wide = None
        if len(self.features) > MAX_TABLE_FEATURES:
            self._wide = Measurements(as_dataset(self._values), task._replace(kind="table"))

    def _scaled(self, name: str) -> MethodInput:
        return self._wide.points(name) if self._wide else self._by_range

    @cached_property
    def _by_range(self) -> MethodInput:
        scaled = preprocessing.TableScaler().fit_transform(self._values.to_numpy())
        step = "Each feature was shifted by its mean and divided by its range."
        return MethodInput(scaled, self.everyone, [step], np.arange(len(self.features)))

    def points(self, name: str) -> MethodInput:
        if "connectivity" not in catalog.method(name).get_params():
            self.refuse(name)
        fitted = self._scaled(name)
        step = f"Only neighbours in {listed(list(self._places))} were joined."
        places = self._places.to_numpy()[fitted.rows]
        steps = [*fitted.steps, step]
        return replace(fitted, steps=steps, places=places, geographic=self._geographic)

    def similarities(self, name: str) -> MethodInput:
        if not catalog.lookup(name).spectral:
            self.refuse(name)
        fitted = self._scaled(name)
        places = self._places.to_numpy()[fitted.rows]
        graph = similarity.spatial_graph(places, geographic=self._geographic).astype(float).tocoo()
        squares = sum((column[graph.row] - column[graph.col]) ** 2 for column in fitted.X.T)
        usual = np.median(squares) or np.mean(squares) or 1
        graph.data = np.exp(-squares / (2 * usual)) + 1e-6
        step = f"Neighbours in {listed(list(self._places))} were linked by how alike they are."
        settings = {"affinity": "precomputed"}
        steps = [*fitted.steps, step]
        return MethodInput(graph.tocsr(), fitted.rows, steps, settings=settings, pairwise=True)

    def yardstick(self, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        return measured(self._scaled("ward"), most, rng)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        if self._wide:
            return self._wide.explain("ward", labels, k)
        units = Units(self._values.to_numpy(), self.features)
        return explain_features(self._by_range.X, labels, k, units)

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        plane = self._places.iloc[:, :2]
        return {"coordinates": coordinate_table(plane.to_numpy(), self.samples, plane.columns)}


def _axes(features: pd.Index, asked: object) -> list[int]:
    """The columns of the coordinates; a longitude comes first."""
    places = {folded(str(name)): place for place, name in enumerate(features)}
    if asked is not None:
        words = asked if isinstance(asked, list | tuple) else str(asked).split(",")
        names = sorted((folded(str(word)) for word in words), key=lambda n: n not in _LONGITUDES)
        if not 2 <= len(set(names)) == len(names) <= 3 or not set(names) <= set(places):
            raise InputError(
                f"coordinates = {asked!r} cannot be used: name two or three of the columns "
                f"{listed(list(features), 8)}."
            )
        return [places[name] for name in names]
    for spellings in _AXES:
        axes = [next((places[n] for n in names if n in places), -1) for names in spellings]
        if min(axes) >= 0:
            has_depth = "z" in places and spellings[0][0] == "x"
            return [*axes, places["z"]] if has_depth else axes
    raise InputError(
        "No columns are named x and y, or longitude and latitude. Say which hold the place, as in "
        f"{setting('coordinates', 'across,down')}."
    )
