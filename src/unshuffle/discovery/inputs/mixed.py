"""Tables of numbers and categories."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from unshuffle import preprocessing
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.parameters import check_number
from unshuffle._core.wording import counted, told_apart
from unshuffle.analyses.scatter import Explanation, Units, explain_features
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.inputs.base import ON_POINTS, Data, MethodInput, more_starts
from unshuffle.discovery.inputs.residuals import unpredicted
from unshuffle.discovery.task import Task

_MOST_CODES = 6  # so few distinct numbers part the samples as categories do
_SHIFTS = {"mean": "mean", "midrange": "mid-range"}
_SCALES = {"range": "range", "quantile": "1–99% range", "sd": "standard deviation"}


class Mixed(Data):
    title = "a table of numbers and categories"
    kind = "mixed"
    draws_matrix = True
    defaults: ClassVar[dict[str, Any]] = {
        "shift": "mean",
        "scale": "range",
        "categories": "equal",
        "residual": 0.15,  # from 0.3 on, a neighbour graph comes apart along a random category
    }
    default_method = "kmeans"
    alternatives = tuple(name for name in ON_POINTS if name != "mixture")

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        frame = dataset.frame()
        self._rows, self._steps = self.set_aside(frame.isna().to_numpy())
        names = told_apart(map(str, frame.columns))
        self._frame = frame.iloc[self._rows].set_axis(names, axis=1)
        scaling = dict(self.options)
        self._residual_share = check_number("residual", scaling.pop("residual"), 0, 1)
        self._scaler = preprocessing.TableScaler(**scaling)
        self._Y = np.asarray(self._scaler.fit_transform(self._frame))
        if not np.ptp(self._Y, axis=0).any():
            raise InputError("There is nothing to group by: all samples are alike.")
        self.features = pd.Index(self._scaler.get_feature_names_out())
        self._has_categories = bool(self._scaler.categories_)

    @cached_property
    def _residuals(self) -> Floats:
        is_discrete = self._frame.nunique().to_numpy() <= _MOST_CODES
        is_discrete[list(self._scaler.categories_)] = True
        return unpredicted(self._Y, self._scaler.sources_, np.flatnonzero(is_discrete))

    def suggested_k(self) -> tuple[int, str]:
        """Without the residuals, which would leave a gap between any two categories."""
        predicted = self._Y - self._residuals
        if self._residual_share == 1 or np.allclose(predicted, predicted[0]):
            return super().suggested_k()
        return self.k_by_eigenvalues(replace(self.points("spectral"), X=predicted))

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
        if self._residuals.any() and self._residual_share != 1:
            steps.append(
                "Of a column of categories or of a few codes, the part that the other columns do "
                f"not predict was multiplied by {self._residual_share:g}."
            )
        X = self._Y - (1 - self._residual_share) * self._residuals
        return MethodInput(X, self._rows, steps, np.arange(len(self.features)), more_starts(name))

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        scaler = self._scaler
        frame = self._frame
        values = (self._Y * scaler.scale_ + scaler.shift_).round()  # right for the categories
        values[frame.isna().to_numpy()[:, scaler.sources_]] = np.nan
        for column in np.flatnonzero(~np.isin(scaler.sources_, list(scaler.categories_))):
            values[:, column] = pd.to_numeric(frame.iloc[:, scaler.sources_[column]]).astype(float)
        sources = frame.columns[scaler.sources_]
        units = Units(values, self.features, sources=sources, opposites=self._opposites())
        return explain_features(self._Y, labels[self._rows], k, units)

    def _opposites(self) -> pd.Series:
        opposites: dict[int, str] = {}
        for source, levels in self._scaler.categories_.items():
            other = f"{self._frame.columns[source]}={levels[0]}" if len(levels) == 2 else ""
            opposites |= dict.fromkeys(
                np.flatnonzero(self._scaler.sources_ == source).tolist(), other
            )
        return pd.Series(opposites, pd.Index(list(opposites), dtype=int), dtype=object)
