"""Tables of numbers and categories."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from unshuffle import preprocessing
from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, told_apart
from unshuffle.analyses.scatter import Explanation, Units, explain_features
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.inputs.base import ON_POINTS, Data, MethodInput, more_starts
from unshuffle.discovery.task import Task

_SHIFTS = {"mean": "mean", "midrange": "mid-range"}
_SCALES = {"range": "range", "quantile": "1–99% range", "sd": "standard deviation"}


class Mixed(Data):
    title = "a table of numbers and categories"
    kind = "mixed"
    draws_matrix = True
    defaults: ClassVar[dict[str, Any]] = {"shift": "mean", "scale": "range", "categories": "equal"}
    default_method = "kmeans"
    alternatives = tuple(name for name in ON_POINTS if name != "mixture")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        frame = dataset.frame()
        self._rows, self._steps = self.set_aside(frame.isna().to_numpy())
        names = told_apart(map(str, frame.columns))
        self._frame = frame.iloc[self._rows].set_axis(names, axis=1)
        self._scaler = preprocessing.TableScaler(**self.options)
        self._Y = np.asarray(self._scaler.fit_transform(self._frame))
        if not np.ptp(self._Y, axis=0).any():
            raise InputError("There is nothing to group by: all samples are alike.")
        self.features = pd.Index(self._scaler.get_feature_names_out())
        self._has_categories = bool(self._scaler.categories_)

    def points(self, name: str) -> MethodInput:
        if name == "mixture" and self._has_categories:  # a category has no variance in a group
            self.refuse(name)
        shift = _SHIFTS[self.options["shift"]]
        scale = _SCALES[self.options["scale"]]
        steps = list(self._steps)
        if len(self._scaler.categories_) < self._frame.shape[1]:
            steps.append(
                f"Each number was shifted by its column's {shift} and divided by its {scale}."
            )
        if self._has_categories:
            steps.append("Each category became a column of 0 and 1, less its share.")
        if missing := int(self._frame.isna().to_numpy().sum()):
            steps.append(f"{counted(missing, 'missing cell')} counted as the column's {shift}.")
        return MethodInput(
            self._Y, self._rows, steps, np.arange(len(self.features)), more_starts(name)
        )

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        scaler = self._scaler
        frame = self._frame
        values = (self._Y * scaler.scale_ + scaler.shift_).round()  # right for the categories
        values[frame.isna().to_numpy()[:, scaler.sources_]] = np.nan
        for column in np.flatnonzero(~np.isin(scaler.sources_, list(scaler.categories_))):
            values[:, column] = pd.to_numeric(frame.iloc[:, scaler.sources_[column]]).astype(float)
        units = Units(values, self.features, sources=frame.columns[scaler.sources_])
        return explain_features(self._Y, labels[self._rows], k, units)
