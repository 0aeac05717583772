"""Matrices of numbers: tables, points, images, values in one unit, and streams."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import catalog, preprocessing
from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SAMPLES, MIN_SAMPLES
from unshuffle._core.matrices import as_dense, high_baseline
from unshuffle._core.options import option, setting
from unshuffle._core.wording import counted
from unshuffle._runtime.context import Context
from unshuffle.analyses.figure_data import picture_table
from unshuffle.analyses.markers import centre_table, named_markers, rank_markers, selected_markers
from unshuffle.analyses.scatter import Explanation, Units, explain_features
from unshuffle.analyses.sex import sex_tables
from unshuffle.data.annotations.checked import checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.matrix import as_matrix
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.discovery.chosen_features import embed_chosen, prepare_chosen
from unshuffle.discovery.inputs.base import ON_POINTS, Data, GroupModel, MethodInput
from unshuffle.discovery.task import Task
from unshuffle.discovery.verdicts import chosen_k_step
from unshuffle.nmf._rank import can_choose, choose_rank
from unshuffle.prediction.predict import fit_centroids
from unshuffle.preprocessing import (
    HIGHLY_VARIABLE,
    Preparation,
    Prepared,
    most_variable,
    non_negative,
    recognise_scale,
    standardised,
)
from unshuffle.search.embed import matrix_to_search
from unshuffle.search.selection import select
from unshuffle.search.settings import check_settings
from unshuffle.search.statistics import GroupStatistics

_MOST_COORDINATES = 3
_MOST_BY_CONSENSUS = 10  # groups; past that it is slower than spectral, and no better
_FEWEST_IN_GROUP = 3  # on average, for a consensus: resamples often break up a pair
_ONE_UNIT = 10  # the most that the spreads of features in one unit differ by


class Measurements(Data):
    draws_matrix = True

    def __init__(self, dataset: Dataset, task: Task) -> None:
        super().__init__(dataset, task)
        self.matrix = as_matrix(dataset)
        self._all_columns = np.arange(len(self.features))
        self.image_shape = task.parameters.get("image_shape", dataset.image_shape)
        self.kind = task.kind or ("points" if self.image_shape or self._like_points else "table")

    @property
    def _like_points(self) -> bool:
        X = self.matrix.values
        if X.shape[1] > MAX_TABLE_FEATURES or np.isnan(X).any() or self.matrix.background:
            return False
        spreads = X.std(axis=0)[np.ptp(X, axis=0) > 0]
        named = {str(name).lower() for name in self.features} <= set("xyz")
        alike = len(spreads) and spreads.max() <= _ONE_UNIT * spreads.min()
        return named or bool(alike and recognise_scale(X) != "counts")

    @cached_property
    def _is_binary(self) -> bool:
        return bool(np.isin(self.matrix.values, (0, 1)).all())

    @property
    def _is_wide(self) -> bool:
        return len(self.features) > MAX_TABLE_FEATURES

    @property
    def title(self) -> str:  # type: ignore[override]
        return "images" if self.image_shape else f"{'many' if self._is_wide else 'a few'} features"

    @property
    def default_method(self) -> str:  # type: ignore[override]
        if self.image_shape:
            return "subspace"
        k = self.task.k or self.task.parameters.get("n_clusters") or 1
        is_signed = (self.matrix.values < 0).any()
        are_coordinates = self.task.kind == "points" or len(self.features) <= _MOST_COORDINATES
        if are_coordinates or (is_signed and not self._is_wide):
            return "spectral"
        if not self._can_prepare:
            return "spectral" if is_signed else "nmf"
        return "consensus" if _FEWEST_IN_GROUP * k <= len(self.samples) else "spectral"

    def candidates(self, k: int) -> tuple[str, ...]:
        if self.image_shape:
            return "subspace", "spectral", "kmeans", "ward", "kmedoids", "ssc-omp"
        is_table = self.kind == "table" and self._can_prepare
        for_consensus = self._is_wide and is_table and k <= _MOST_BY_CONSENSUS
        for_nmf = self.default_method != "spectral" and np.nanmin(self.matrix.values) >= 0
        for_subspace = self._is_wide and not np.isnan(self.matrix.values).any()
        suits = {"consensus": for_consensus, "spectral": True, "subspace": for_subspace}
        suits |= dict.fromkeys(ON_POINTS, True) | {"nmf": bool(for_nmf)}
        return tuple(name for name in suits if suits[name])

    @property
    def _prepared(self) -> Prepared:
        return self._prepared_with_background[0]

    @cached_property
    def _prepared_with_background(self) -> tuple[Prepared, dict[str, pd.DataFrame]]:
        if (n := len(self.samples)) < MIN_SAMPLES:
            raise InputError(
                f"Preparing a table takes {MIN_SAMPLES} samples, and there are {n}. To group so "
                f"few, give {option('kind', 'points')} or {option('kind', 'mixed')}. If they "
                f"are the other way round, transpose the table ({option('samples_in')})."
            )
        return prepare_chosen(self.matrix)

    @property
    def _can_prepare(self) -> bool:
        """Whether the values are prepared for a method that has nothing against it."""
        if self.task.prepare is not None:
            return self.task.prepare
        is_table = self.task.kind == "table" or not (self.task.kind or self.image_shape)
        return is_table and len(self.samples) >= MIN_SAMPLES

    def _prepares(self, name: str) -> bool:
        """Whether this method is given prepared values."""
        entry = catalog.lookup(name)
        if entry.takes in ("values", "measurements"):
            return entry.takes == "measurements"
        if self.task.prepare is not None or not self._can_prepare:
            return self._can_prepare
        # These model the gaps, the uncertainties or the differing scales of the values themselves.
        if entry.needs in ("sigma", "sets"):
            return False
        if entry.takes == "ratios":
            return not (self.matrix.values < 0).any()
        if entry.takes == "amounts":
            are_coordinates = self.kind == "points" and len(self.features) <= _MOST_COORDINATES
            return not (are_coordinates or self._is_binary)
        return self.kind == "table" or not entry.spectral

    def _keeps_values(self, name: str) -> bool:
        """Whether the method works on the values as points, with nothing done to them."""
        return catalog.lookup(name).takes != "amounts" and not self._prepares(name)

    def _how_to_prepare(self) -> str:
        if self.task.prepare is False:
            return f"Leave out {option('prepare', False)}"
        if self.task.kind in (None, "table"):
            return f"Add {option('prepare', True)}"
        return f"Give {option('prepare', True)} in place of {option('kind', self.task.kind)}"

    def _how_to_fill(self) -> str:
        if self.task.prepare is False:
            return self._how_to_prepare()
        if len(self.samples) < MIN_SAMPLES:
            return "Fill them first"
        return f"With {option('kind', 'table')} they are filled"

    def prepared_values(self, name: str) -> pd.DataFrame | None:
        if not self._prepares(name):
            return None
        prepared = self._prepared
        samples = self.samples[prepared.samples]
        return pd.DataFrame(prepared.values, samples, self.features[prepared.features], copy=False)

    def preparation_for(self, name: str) -> Preparation | None:
        return self._prepared.preparation if self._prepares(name) else None

    def points(self, name: str) -> MethodInput:
        if self.task.parameters.get("affinity") == "precomputed":
            raise InputError("A precomputed affinity takes a square table of similarities.")
        if self._keeps_values(name):
            step = "The values were clustered as they are."
            if self.kind == "points" and not self._is_wide and self.task.prepare is None:
                step += f" If their units differ, {option('kind', 'table')} evens them out."
            return self._as_they_are(name, step, self._how_to_fill())
        return self._most_variable

    @cached_property
    def _most_variable(self) -> MethodInput:
        values = self._prepared.values
        scale = self._prepared.preparation.scale
        kept = most_variable(values, HIGHLY_VARIABLE)
        values = standardised(values[:, kept], scale) if scale == "table" else values[:, kept]
        return self._of_prepared(values, kept, "clustered")

    def amounts(self, name: str) -> MethodInput:
        factorises = catalog.lookup(name).factorises
        if self._prepares(name):
            prepared = self._prepared
            scale = prepared.preparation.scale
            least_squares = factorises and catalog.method(name).least_squares
            values, kept = non_negative(prepared.values, scale, least_squares=least_squares)
            fitted = self._of_prepared(values, kept, "made non-negative")
        else:
            step = f"The values were {'factorised' if factorises else 'clustered'} as they are."
            fitted = self._as_they_are(name, step, self._how_to_prepare())
        # Above a high common level, very different factors fit equally well.
        may_shift = self.task.method is None or self._prepares(name)
        if may_shift and factorises and (least := high_baseline(fitted.X)).any():
            step = "The values lie on a high baseline, so each feature's minimum was subtracted."
            return replace(fitted, X=np.maximum(fitted.X - least, 0), steps=[*fitted.steps, step])
        return fitted

    def ratios(self, name: str) -> MethodInput:
        if not self._prepares(name):
            step = "The values were taken for log ratios, and used as they are."
            return self._as_they_are(name, step, self._how_to_prepare())
        prepared = self._prepared
        steps = [*prepared.steps, "Each feature's mean was subtracted, to give log ratios."]
        rows, columns = np.flatnonzero(prepared.samples), np.flatnonzero(prepared.features)
        return MethodInput(prepared.values, rows, steps, columns, {"centre": True})

    def values(self, name: str) -> MethodInput:
        if self.task.prepare or self.task.kind not in (None, "points"):
            raise InputError(
                f"{name} takes the values as they are, so leave out {option('prepare', True)} and "
                f"{option('kind')}."
            )
        entry = catalog.lookup(name)
        X = self.matrix.values
        fitted = self._as_they_are(
            name, "The values were clustered as they are.", "Fill them first"
        )
        if entry.biclusters and self.task.parameters.get("binarize") is None:
            advice = f"To count what is above a threshold as 1, give it as {setting('binarize')}"
            self._refuse_cells((X != 0) & (X != 1), name, "non-binary", advice)
        return fitted

    def measurements(self, name: str) -> MethodInput:
        if self.task.prepare is False:
            raise InputError(f"{name} prepares the values itself. {self._how_to_prepare()}.")
        if self.matrix.background:  # it would normalise by the chosen features alone
            unchanged = "proportion"  # the scale whose values are left as they are
            return replace(self._most_variable, settings={"scale": unchanged})
        step = "The values were prepared and clustered as discover does it."
        return MethodInput(self.matrix.values, self.everyone, [step], self._all_columns)

    def _of_prepared(self, values: Floats, kept: Ints, how: str) -> MethodInput:
        prepared = self._prepared
        step = f"The {counted(len(kept), 'most variable feature')} were {how}."
        columns = np.flatnonzero(prepared.features)[kept]
        rows = np.flatnonzero(prepared.samples)
        return MethodInput(values, rows, [*prepared.steps, step], columns)

    def _as_they_are(self, name: str, step: str, advice: str) -> MethodInput:
        X = self.matrix.values
        factorises = catalog.lookup(name).factorises
        tags = catalog.method(name).__sklearn_tags__().input_tags
        if not np.nan_to_num(X).any():
            raise InputError("There is nothing to group by: every value is zero or missing.")
        if not tags.allow_nan:
            self._refuse_cells(
                np.isnan(X), name, "missing", f"{advice}, or use ls-nmf" if factorises else advice
            )
        if tags.positive_only:
            self._refuse_cells(
                X < 0, name, "negative", f"{advice}, or use convex-nmf" if factorises else advice
            )
        settings = {"image_shape": self.image_shape} if self.image_shape else {}
        return MethodInput(X, self.everyone, [step], self._all_columns, settings)

    def _refuse_cells(self, cells: Mask, name: str, what: str, advice: str) -> None:
        if cells.any():
            row, column = np.unravel_index(cells.argmax(), cells.shape)
            raise InputError(
                f"{name} takes no {what} values, but there are {cells.sum():,}, the first in "
                f"sample '{self.samples[row]}' at '{self.features[column]}'. {advice}."
            )

    def suggested_k(self) -> tuple[int, str]:
        testable = MIN_SAMPLES <= len(self.samples) <= MAX_SAMPLES
        as_points = self.task.kind in ("points", "stream") or self.task.prepare is False
        if as_points or self.image_shape or not testable:
            return super().suggested_k()
        settings = check_settings(random_state=self.task.seed, n_jobs=self.task.n_jobs)
        matrix = matrix_to_search(self.matrix, None)
        embedding = embed_chosen(matrix, None, checked_annotations([], matrix.samples), settings)
        found = select(embedding, Context())
        p_value = embedding.space.whole.p_value
        return found.best_k, chosen_k_step(found.best_k, found.structure, p_value)

    def suggested_rank(self) -> tuple[int, str]:
        """That of `decompose`, where the values suit it and it finds programmes."""
        X = self.matrix.values
        if not self._is_wide or not np.all(X >= 0):
            return self.suggested_k()
        scaled = preprocessing.amounts_of(self.matrix, None).scaled
        if not can_choose(scaled.shape):
            return self.suggested_k()
        rank = choose_rank(scaled, self.task.seed, self.task.n_jobs)
        if rank.k:
            return rank.k, rank.step
        k, step = self.suggested_k()
        return k, f"{step} The data hold no stable programmes."

    def yardstick(self, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        if self.kind != "one-unit" and self._keeps_values("kmedoids"):
            missing = np.isnan(self.matrix.values)
            self._refuse_cells(missing, "compare", "missing", self._how_to_fill())
        return super().yardstick(most, rng)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        X = self.matrix.values
        if self._keeps_values(name) or len(X) < MIN_SAMPLES:
            units = None if self.image_shape else Units(X, self.features)
            return explain_features(X, labels, k, units)
        seen = self._most_variable
        preparation = self._prepared.preparation
        names, columns = self.features, seen.columns
        if background := self.matrix.background:
            X = as_dense(background.values)
            names, columns = background.features, np.flatnonzero(background.chosen)[columns]
        units = Units.of_prepared(X[seen.rows], names, columns, preparation)
        return explain_features(seen.X, labels[seen.rows], k, units)

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        if self.image_shape and not self.task.prepare:
            X = self.matrix.values
            shape = self.image_shape
            return {"pictures": picture_table(X, shape, labels, confidence, self.samples)}
        if catalog.lookup(name).takes == "measurements":  # it groups them only once prepared
            fitted = self._most_variable
        return super().drawn(name, fitted, labels, confidence)

    def modelled(self, name: str, labels: Ints) -> GroupModel:
        """Unless they are points, the values are prepared as by `discover`."""
        entry = catalog.lookup(name)
        grouped = labels >= 0
        if entry.takes == "values" or grouped.sum() < MIN_SAMPLES:
            return GroupModel({})
        as_points = self._keeps_values(name)
        background: dict[str, pd.DataFrame] = {}
        if as_points:
            prepared = _unchanged(self._modelled_values(name)[grouped])
        elif grouped.all():
            prepared, background = self._prepared_with_background
        else:
            prepared, background = prepare_chosen(self.matrix, grouped)
        scale = prepared.preparation.scale
        numbers, groups = np.unique(labels[grouped][prepared.samples], return_inverse=True)
        columns = np.flatnonzero(prepared.features)
        statistics = GroupStatistics(prepared.values, groups)
        if self.task.select and len(numbers) > 1:
            markers = selected_markers(self.task.select, prepared.values, groups)
        else:
            markers = rank_markers(statistics, one_unit=scale != "table")
        markers = named_markers(markers, self.matrix, columns)
        markers["group"] = numbers[markers["group"] - 1] + 1
        if numbers[-1] >= len(numbers):  # a metagene that leads in no sample has no centre
            return GroupModel({"markers": markers})
        features = self.features[columns].rename("feature")
        voting_scale = ("points" if as_points else scale) if entry.spectral else None
        predictor = fit_centroids(
            prepared.values,
            groups,
            features,
            prepared.preparation,
            self.task.seed,
            voting_scale=voting_scale,
        )
        tables = {"markers": markers, "centres": centre_table(statistics.profiles, features)}
        tables |= sex_tables(statistics, self.matrix, columns) | background
        return GroupModel(tables, prepared.preparation, predictor)

    def _modelled_values(self, name: str) -> Floats:
        return self.matrix.values


def _unchanged(X: Floats) -> Prepared:
    varies = np.ptp(X, axis=0) > 0
    everyone = np.ones(len(X), bool)
    preparation = Preparation("table", X.mean(axis=0)[varies], np.zeros(varies.sum(), bool))
    return Prepared(X[:, varies], everyone, varies, preparation, [], ~everyone)


class OneUnit(Measurements):
    """Ratings or levels: differences between the columns mean something, so none is rescaled."""

    title = "values in one unit"
    default_method = "kmeans"

    def candidates(self, k: int) -> tuple[str, ...]:
        return self.default_method, *ON_POINTS

    def points(self, name: str) -> MethodInput:
        rows, steps = self.set_aside(np.isnan(self.matrix.values))
        X = self.matrix.values[rows]
        scaler = preprocessing.TableScaler(one_unit=True)
        steps.append("The grand mean was subtracted from all values. No column was rescaled.")
        if missing := int(np.isnan(X).sum()):
            steps.append(f"Filled {counted(missing, 'missing value')} with the grand mean.")
        return MethodInput(scaler.fit_transform(X), rows, steps, self._all_columns)

    def _modelled_values(self, name: str) -> Floats:
        X = self.matrix.values
        return np.where(np.isnan(X), np.nanmean(X), X) if self._keeps_values(name) else X

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        fitted = self.points(name)
        units = Units(self.matrix.values[fitted.rows], self.features)
        return explain_features(fitted.X, labels[fitted.rows], k, units)


class Stream(Measurements):
    title = "a stream"
    default_method = "stream-kmeans"

    def candidates(self, k: int) -> tuple[str, ...]:
        return self.default_method, "kmeans", "mixture", "fuzzy-cmeans", "ikmeans"

    def points(self, name: str) -> MethodInput:
        fitted = self._as_they_are(
            name, "Each feature was divided by its range.", "Fill them first"
        )
        if name != self.default_method:
            return replace(fitted, X=preprocessing.TableScaler().fit_transform(fitted.X))
        step = "The rows were taken in batches, each feature divided by its range in the first."
        return replace(fitted, steps=[step], settings={"standardise": True})

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        X = self.matrix.values
        scaled = preprocessing.TableScaler().fit_transform(X)
        return explain_features(scaled, labels, k, Units(X, self.features))
