"""What every command returns, and what `save` and `load` take."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.manifest import fingerprint
from unshuffle._core.options import command
from unshuffle._core.paths import name_text
from unshuffle.analyses.associations import confounders
from unshuffle.analyses.symbols import symbols_of
from unshuffle.data.containers import of_any_kind, without_words
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import is_anndata
from unshuffle.data.layers import are_several, by_name, joined_layers, naming_layer
from unshuffle.data.matrix import as_matrix
from unshuffle.data.scales import PAIRWISE_SCALES, SCALES
from unshuffle.discovery.figure_choices import Names, with_choices
from unshuffle.discovery.names import feature_names, with_name_columns, with_names
from unshuffle.prediction.background import notes_on_background, on_background
from unshuffle.prediction.base import Predictor, Reference
from unshuffle.prediction.features import overlap_of_cohort
from unshuffle.prediction.layers import LayeredPredictor
from unshuffle.prediction.predict import check_unnamed_features, numbered_like, predictions
from unshuffle.prediction.snps import counted_like
from unshuffle.preprocessing import Preparation, with_alleles

ONE_MATRIX = "This result was made from one matrix, so give one, and not layers."
_PACKAGES = ("unshuffle", "numpy", "scipy", "scikit-learn", "pandas", "numba")
_OFTEN_UNASSIGNED = 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The answer of a command, and a record of how it came about.

    Attributes
    ----------
    k : int
        The number of groups.
    tables : dict of DataFrame
        Each is also an attribute under its name, and is empty where it does not apply.
    steps : list of str
        What was done to the data.
    settings : dict
        Every setting, the seed included.
    source : dict
        The input's name, size and SHA-256, and the versions of the software.
    failures : list of str
        The parts of the work that failed and were left out.
    preparation : Preparation or None
        How samples are brought to the scale of the table `centres`.
    predictor : Predictor or None
        What `predict` uses.
    input_paths : tuple of Path
        The files that were read, which `save` will not replace. They are not stored.
    """

    # The tables that the report knows. `save` writes these and any others as CSV files,
    TABLES: ClassVar[tuple[str, ...]] = (
        "samples",
        "associations",
        "enrichment",
        "metagene_enrichment",
    )
    # but not these, which serve the verdict, the figures and the predictor.
    INNER_TABLES: ClassVar[tuple[str, ...]] = (
        *("annotations", "centres", "coordinates", "colouring"),
        *("sex_splits", "removed_with", "background"),
        *("gene_symbols", "gene_sets"),
    )

    k: int
    tables: Mapping[str, pd.DataFrame]
    steps: list[str]
    settings: dict[str, Any]
    source: dict[str, Any]
    failures: list[str] = field(default_factory=list)
    preparation: Preparation | None = None
    predictor: Predictor | None = None
    input_paths: tuple[Path, ...] = field(default_factory=tuple)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name in (tables := vars(self).get("tables", ())):
            return tables[name]
        if name in (*self.TABLES, *self.INNER_TABLES):
            return pd.DataFrame()
        raise AttributeError(f"{type(self).__name__} has no attribute or table '{name}'")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.TABLES, *self.INNER_TABLES, *self.tables})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"

    @property
    def labels(self) -> Any:
        """A Series of groups from 1, by sample id; missing for a sample without a group."""
        return self.samples["group"]

    @property
    def confidence(self) -> pd.Series:
        """How firmly each sample belongs to its group, from 0 to 1. Not a probability."""
        return self.samples["confidence"]

    @property
    def sizes(self) -> pd.Series:
        return self.labels.value_counts().reindex(range(1, self.k + 1), fill_value=0)

    @property
    def names(self) -> dict[str, str]:
        """The names that `renamed` gave, by group as text: "1", "2a" or "B"."""
        return self.settings.get("names", {})

    @property
    def confounders(self) -> list[str]:
        """The technical annotations that the groups follow."""
        return confounders(self.associations)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        raise NotImplementedError

    @cached_property
    def symbol_of(self) -> dict[str, str]:
        """By feature id as text, the gene symbol, where one is known and is not the id."""
        table = self.tables.get("gene_symbols")
        return {} if table is None else dict(zip(table.index, table["symbol"], strict=True))

    @cached_property
    def layer_of(self) -> dict[str, str]:
        """By feature id, its layer, if there are several."""
        if (layers := self.tables.get("layers")) is None or self.centres.empty:
            return {}
        names = layers["layer"].repeat(layers["features"])
        return dict(zip(self.centres.index, names, strict=True))

    def feature_names(self, ids: Iterable[object]) -> list[str]:
        """What these features are shown as: the gene symbol or else the id, and any layer."""
        return feature_names(self, ids)

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the result folder."""
        tables = self.tables.items()
        return {name: t for name, t in tables if len(t) and name not in self.INNER_TABLES}

    def headline(self) -> dict[str, Any]:
        """What `summary.json` says beside k, the verdict and the record."""
        return {
            "confounders": self.confounders,
            "group_sizes": self.sizes.tolist(),
            "scale": self.preparation and self.preparation.scale,
            "seed": self.settings["seed"],
        }

    def predict(
        self, data: Any, *, layer: str | None = None, details: bool = False
    ) -> pd.DataFrame:
        """Place new samples, given in the same form as the first ones.

        Parameters
        ----------
        data : DataFrame, Series, array, sparse matrix or AnnData
            For a result of several layers, one of them or a dict with any of them.
        layer : str, optional
            An AnnData's layer. By default, the one that the groups were found in.
        details : bool, default=False
            Add the `nearest` group, the `distance` from it (1 at the limit) and a `flag`.

        Returns
        -------
        DataFrame
            By sample, `group` (missing where none fits) and `confidence`. `attrs["notes"]` says
            how many features were matched.
        """
        predictor = self.checked_predictor()
        matrix = self.as_new_samples(data, layer)
        if not isinstance(predictor, LayeredPredictor):  # which does this for each layer
            matrix = self.with_our_features(matrix)
        reference = Reference(self.centres, self.preparation)
        if self.preparation and len(self.background):
            predictor, reference = on_background(predictor, self.preparation, self.background)
            notes = notes_on_background(self.background, matrix.features)
            matrix = replace(matrix, notes=(*matrix.notes, *notes))
        try:
            table = predictions(predictor, matrix, reference)
        except InputError as error:
            raise InputError(" ".join([str(error), *self._advice_to_validate(matrix)])) from None
        if table["group"].isna().mean() > _OFTEN_UNASSIGNED:
            advice = self._advice_to_validate(matrix)
            notes = table.attrs["notes"]
            notes[-1:] = [" ".join([*notes[-1:], *advice])] if advice else notes[-1:]
        if self.k == 1:
            note = "The model has no groups, so group 1 only says that a sample is like its cohort."
            table.attrs["notes"].append(note)
        return with_name_columns(self, table if details else table[["group", "confidence"]])

    def validate(self, data: Any, **options: Any) -> Any:
        """Place a whole outside cohort, and say which groups replicate in it.

        Parameters
        ----------
        data : path, DataFrame, array, sparse matrix or AnnData
            It may come from another platform, and have only some of the features.
        **options
            Those of `unshuffle.validate`, such as `annotations`.

        Returns
        -------
        Validation
        """
        # Reading files belongs to a higher layer.
        return import_module("unshuffle.jobs.commands").validate(self, data, **options)

    def check_validation(self) -> None:
        """Raise InputError, with the reason, if the groups cannot be looked for in a cohort."""
        if reason := self._why_no_validation():
            raise InputError(reason)

    def _why_no_validation(self) -> str:
        if self.k == 1:
            return "This result has no groups, so there are none to validate."
        if not len(self.tables.get("centres", ())) or "spread" not in self.centres:
            return (
                "This result does not describe its groups by their means on a set of features, so "
                "they cannot be looked for in another cohort."
            )
        if self.settings.get("non_convex"):
            return (
                "These groups are not compact, so their means do not describe them. "
                f"{command('predict')} can place new samples in them."
            )
        return ""

    def _advice_to_validate(self, matrix: Dataset) -> list[str]:
        if self._why_no_validation() or len(matrix.samples) < MIN_SAMPLES or len(matrix.layers) > 1:
            return []
        try:
            symbols = self.symbol_of, symbols_of(matrix)
            overlap_of_cohort(self.centres.index, matrix.features, symbols)
        except InputError:
            return []
        return [
            f"For a cohort from another study or platform, use {command('validate')}, which aligns "
            "it as a whole."
        ]

    def with_our_features(self, dataset: Dataset) -> Dataset:
        """New samples as checked numbers, with alleles counted and columns named as ours were."""
        ids = self.centres.index
        if loci := self.settings.get("alleles"):
            matrix = with_alleles(as_matrix(dataset), loci, ids)
        else:
            matrix = counted_like(as_matrix(dataset, in_blocks=True), ids)
        n_features = self.settings.get("chosen_from", self.source["n_features"])
        matrix = numbered_like(matrix, ids, n_features)
        check_unnamed_features(matrix, ids, n_features)
        return matrix

    def as_new_samples(self, data: Any, layer: str | None) -> Dataset:
        """Data in memory. A Series is one sample, and columns of words are left out."""
        if isinstance(data, Dataset):
            return data
        if isinstance(self.predictor, LayeredPredictor) and are_several(data):
            return self._as_new_layers(by_name(data), layer)
        if isinstance(data, Mapping):
            raise InputError(ONE_MATRIX)
        if layer is None and is_anndata(data):
            layer = self.settings.get("layer")
        if isinstance(data, pd.Series):
            data = data.to_frame().T
        if isinstance(data, pd.DataFrame) and not self.settings.get("alleles"):
            data = without_words(data)
        return of_any_kind(data, layer, None)

    def _as_new_layers(self, named: Mapping[str, Any], layer: str | None) -> Dataset:
        parts = {}
        for name, data in named.items():
            with naming_layer(name):
                parts[name] = as_matrix(self.as_new_samples(data, layer))
        return joined_layers(parts)

    def checked_predictor(self) -> Predictor:
        """Raise InputError, with the reason, if new samples cannot be placed."""
        if self.predictor is None:
            raise InputError(self._why_no_predictor())
        return self.predictor

    def _why_no_predictor(self) -> str:
        if self.preparation and self.preparation.scale in PAIRWISE_SCALES:
            return (
                f"These groups came from {SCALES[self.preparation.scale]}, so there are no "
                "features to place new samples by."
            )
        return (
            "This result holds no model for new samples. Making one takes a matrix of six samples, "
            "and members in every group; a result of version 0.1 without groups must be made again."
        )

    @property
    def figures(self) -> list[str]:
        """The names of its figures."""
        return _report().figure_names(self)

    def figure(self, name: str = "paper", **choices: Any) -> Any:
        """Return a Matplotlib figure, to show, change or save.

        Parameters
        ----------
        name : str, default="paper"
            One of `figures`, or "paper" for the composed figure of `discover`.
        **choices
            `genes`, `tracks`, `level`, `colour_by` and `view`, as in `with_figures`.
        """
        if name == "paper" and "marker_values" in self.INNER_TABLES:
            choices["paper"] = True
        return _report().figure(self.with_figures(**choices), name)

    def with_figures(
        self,
        *,
        genes: Names = None,
        tracks: Names = None,
        level: str | int | None = None,
        colour_by: str | None = None,
        view: str | None = None,
        paper: bool | None = None,
    ) -> Self:
        """Return the same result with other figures, which `save` then writes.

        Parameters
        ----------
        genes : list of str, optional
            The rows of the heatmap, by id or symbol. An empty list brings back the markers.
        tracks : list of str, optional
            The annotations above the heatmaps. By default, those that go with the groups.
        level : {"above", "chosen", "below"} or int, optional
            The groups to draw: those of a level, or those at a k that was tried.
        colour_by : str, optional
            What colours the samples: "group", "confidence", an annotation or a feature.
        view : {"axes", "umap", "tsne"}, optional
            How the samples are laid out. "umap" needs the extra of that name.
        paper : bool, optional
            Whether `save` writes the composed figure, as PDF and SVG.
        """
        given = dict(locals())
        return with_choices(given.pop("self"), **given)

    def renamed(
        self,
        names: Mapping[Any, str] | None = None,
        *,
        colours: Mapping[Any, str] | None = None,
        level: str | None = None,
    ) -> Self:
        """Return the same result with names, colours or another level.

        Parameters
        ----------
        names : dict, optional
            By group of any level, as in `{1: "B cell", "1a": "BCR-ABL"}`. The groups keep their
            numbers, and the tables gain the column `group_name`.
        colours : dict, optional
            By group, a name such as "teal" or a code such as "#1b9e77".
        level : {"above", "below"}, optional
            Make the groups of that level the result's own, with their markers, tests and model
            for new samples. The keys of `names` and `colours` are the groups before this change.
        """
        if "markers" not in self.TABLES:
            raise InputError("Only the groups of discover, cluster and compare can be renamed.")
        found = with_names(self, {} if names is None else names, {} if colours is None else colours)
        return found if level is None else found._at_level(level)

    def _at_level(self, level: str) -> Self:
        raise InputError("Only the result of discover has other levels.")

    def _repr_html_(self) -> str:
        return _report().notebook_view(self)


def _report() -> Any:
    """Drawing belongs to a higher layer, and loads Matplotlib, so it is looked up when needed."""
    return import_module("unshuffle.report")


def record(dataset: Dataset, steps: list[str], settings: dict[str, Any]) -> dict[str, Any]:
    """The fields of a Result that say how it came about."""
    files = dataset.source.files
    is_one_file = len(files) == 1 and files[0].is_file() and not dataset.layers
    source = {
        "name": ", ".join(name_text(file.name) for file in files),
        "sha256": fingerprint(files[0]) if is_one_file else _digest(dataset),
        "n_samples": len(dataset.samples),
        "n_features": len(dataset.features),
        "versions": {package: version(package) for package in _PACKAGES},
    }
    if dataset.graph is not None:
        source["n_edges"] = dataset.graph.nnz // 2
    if dataset.loci:
        settings = settings | {"alleles": dict(dataset.loci)}
    return {
        "steps": [*dataset.notes, *steps],
        "settings": settings | dict(dataset.source.options),
        "source": source,
        "input_paths": (*files, *dataset.source.other_files),
    }


def _digest(dataset: Dataset) -> str:
    """Of data that are no single file."""
    values = dataset.values if dataset.graph is None else dataset.graph
    if dataset.strings is not None:
        values = pd.Series(dataset.strings, dtype=object)
    if isinstance(values, pd.DataFrame | pd.Series):
        values = pd.util.hash_pandas_object(values).to_numpy()
    if sparse.issparse(values):
        values = sparse.csr_array(values)
    digest = hashlib.sha256()
    for part in (
        (values.data, values.indices, values.indptr) if sparse.issparse(values) else [values]
    ):
        step = 1 + 2**22 * len(part) // max(part.size, 1)
        for first in range(0, len(part), step):
            digest.update(np.ascontiguousarray(part[first : first + step]).data)
    return digest.hexdigest()
