"""What every kind of data offers: an input for each method that suits it, and an explanation."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_slow
from unshuffle._core.wording import check_choice, counted, listed
from unshuffle.analyses.figure_data import coordinate_table
from unshuffle.analyses.scatter import Explanation
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.task import Task
from unshuffle.prediction.base import Predictor
from unshuffle.preprocessing import Preparation

ON_POINTS = (
    *("kmeans", "ward", "spectral", "mixture", "kmedoids", "average-linkage"),
    *("fuzzy-cmeans", "ikmeans", "divisive", "som"),
)
ON_PAIRS = ("kmedoids", "average-linkage", "spectral", "ward", "kmeans", "block-model")


@dataclass(frozen=True)
class MethodInput:
    """What one method is given."""

    X: Any
    rows: Ints  # the samples that it holds
    steps: list[str]
    columns: Ints = field(default_factory=lambda: np.arange(0))  # if they are features
    settings: dict[str, Any] = field(default_factory=dict)  # for a method that has them
    pairwise: bool = False
    weights: Floats | None = None
    places: Floats | None = None  # clusters must be connected among these
    geographic: bool = False

    def subset(self, some: Ints) -> Self:
        return replace(
            self,
            X=self.X[some][:, some] if self.pairwise else self.X[some],
            rows=self.rows[some],
            weights=None if self.weights is None else self.weights[some],
            places=None if self.places is None else self.places[some],
        )


class GroupModel(NamedTuple):
    tables: dict[str, pd.DataFrame]
    preparation: Preparation | None = None
    predictor: Predictor | None = None


def more_starts(name: str) -> dict[str, Any]:
    """For a kind that k-means serves by default, where the catalog's three starts are too few."""
    return {"n_init": 10} if name == "kmeans" else {}


def aside_steps(ids: pd.Index, noun: str) -> list[str]:
    return [f"Set aside {counted(len(ids), noun)}: {listed(list(ids))}."] if len(ids) else []


def measured(fitted: MethodInput, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Up to `most` of the samples, and their distances."""
    part = fitted.subset(np.sort(rng.permutation(len(fitted.rows))[:most]))
    if part.pairwise:
        return part.rows, part.X
    centred = part.X - part.X.mean(axis=0)
    return part.rows, import_slow("sklearn.metrics").euclidean_distances(centred)


class Data:
    """Samples of one kind. A method asks for what its catalog row says that it takes."""

    title: str
    defaults: ClassVar[dict[str, Any]] = {}  # the settings of the kind, not of the method
    default_method: str
    alternatives: tuple[str, ...] = ON_POINTS  # for `compare`, beside the default
    transforms: tuple[str, ...] = ("none", "gaussian", "lapin")  # if it has that setting
    kind: str
    image_shape: tuple[int, ...] | None = None
    draws_matrix = False  # whether a heatmap of its features says anything

    def __init__(self, dataset: Dataset, task: Task) -> None:
        self.dataset = dataset
        self.task = task
        self.samples = dataset.samples
        self.features = dataset.features
        self.everyone = np.arange(len(self.samples))
        self.options = {
            name: task.parameters.get(name, usual) for name, usual in self.defaults.items()
        }
        if "transform" in self.options:  # the command reads the word "none" as None
            self.options["transform"] = self.options["transform"] or "none"
            check_choice("transform", self.options["transform"], self.transforms)

    def set_aside(self, missing: Mask) -> tuple[Ints, list[str]]:
        """The samples with a cell that is not missing, and the step that names the others."""
        empty = np.asarray(missing.all(axis=1))
        if empty.all():
            raise InputError("There is nothing to group by: every sample is empty.")
        return np.flatnonzero(~empty), aside_steps(self.samples[empty], "empty sample")

    def candidates(self, k: int) -> tuple[str, ...]:
        """The methods that `compare` tries, the usual best first."""
        return self.default_method, *self.alternatives

    def for_method(self, name: str) -> MethodInput:
        makers = {
            "points": self.points,
            "distances": self.distances,
            "similarities": self.similarities,
            "amounts": self.amounts,
            "ratios": self.ratios,
            "values": self.values,
            "measurements": self.measurements,
        }
        return makers[catalog.lookup(name).takes](name)

    def features_of(self, fitted: MethodInput) -> pd.Index:
        return self.features[fitted.columns]

    def points(self, name: str) -> MethodInput:
        self.refuse(name)

    def distances(self, name: str) -> MethodInput:
        return self.points(name)

    def similarities(self, name: str) -> MethodInput:
        return self.points(name)

    def amounts(self, name: str) -> MethodInput:
        self.refuse(name)

    def ratios(self, name: str) -> MethodInput:
        self.refuse(name)

    def values(self, name: str) -> MethodInput:
        self.refuse(name)

    def measurements(self, name: str) -> MethodInput:
        self.refuse(name)

    def refuse(self, name: str) -> NoReturn:
        choices = listed(list(dict.fromkeys(self.candidates(2)))[:3]).replace(" and ", " or ")
        raise InputError(f"{name} does not suit {self.title}. Use {choices}.")

    def suggested_k(self) -> tuple[int, str]:
        """A number of groups, and the step that says where it came from."""
        return self.k_by_eigenvalues(self.for_method("spectral"))

    def suggested_rank(self) -> tuple[int, str]:
        """The same for a factorisation."""
        return self.suggested_k()

    def k_by_eigenvalues(self, fitted: MethodInput) -> tuple[int, str]:
        model = catalog.method("spectral", random_state=self.task.seed, n_jobs=self.task.n_jobs)
        k = model.set_params(**fitted.settings).fit(fitted.X).n_clusters_
        return k, f"No k was given, so {k} was used, as a neighbour graph's eigenvalues suggest."

    def yardstick(self, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Up to `most` samples and their distances, by which all methods are measured."""
        return measured(self.for_method("kmedoids"), most, rng)

    def explain(self, name: str, labels: Ints, k: int) -> Explanation:
        """`labels` has one for every sample, here and below."""
        raise NotImplementedError

    def drawn(
        self, name: str, fitted: MethodInput, labels: Ints, confidence: Floats
    ) -> dict[str, Any]:
        """The tables behind the figures of the samples."""
        if fitted.pairwise:
            return {}
        names = self.features_of(fitted)
        return {"coordinates": coordinate_table(fitted.X, self.samples[fitted.rows], names)}

    def prepared_values(self, name: str) -> pd.DataFrame | None:
        """Samples × all features that were kept, if the values are prepared for this method."""
        return None

    def modelled(self, name: str, labels: Ints) -> GroupModel:
        """Markers and a model for new samples, if the kind has them."""
        return GroupModel({})
