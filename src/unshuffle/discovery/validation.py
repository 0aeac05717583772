"""An outside cohort: placed as a whole in the groups of a result, which are then tested in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.options import command, option
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Context, Failures, Labels
from unshuffle.analyses.associations import associate
from unshuffle.analyses.hazards import hazard_tables
from unshuffle.analyses.survival import survival_tables
from unshuffle.analyses.symbols import symbols_of
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.layers import told_by_layer
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.discovery.discover import Question
from unshuffle.discovery.meaning import with_gene_symbols
from unshuffle.discovery.names import with_names
from unshuffle.discovery.result import Result, record
from unshuffle.discovery.validation_verdict import validation_verdict
from unshuffle.prediction.alignment import Alignment, align, level_weights, signature
from unshuffle.prediction.base import UNLIKE
from unshuffle.prediction.features import check_enough_shared, overlap_of_cohort
from unshuffle.prediction.layers import LayeredPredictor
from unshuffle.prediction.replication import (
    ABSENT,
    ALONE,
    DRAWS,
    FEWEST_MEMBERS,
    NOT_DISTINCT,
    OTHER_MARKERS,
    REPLICATES,
    replication_table,
)
from unshuffle.preprocessing import Prepared, Profiles, Rows, prepare, quality_table
from unshuffle.search.embedding import EMPTY, TOO_FEW_COUNTS
from unshuffle.search.layers import Scales

_MOST_FITTED = 5000  # samples
_MOST_TESTED = 1000
_BLOCK = 5000
_MOST_LEVELS = 5000  # features


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Result):
    """The groups of an earlier result in an outside cohort.

    Attributes
    ----------
    samples : DataFrame
        By new sample: group, confidence, the nearest group even if none fits, and flag.
    replication : DataFrame
        By group: its status, its size in each cohort, and the measures and tests behind the status.
    markers : DataFrame
        The features that the groups were recognised by, with their effect in each cohort.
    associations, survival, survival_pairs, hazards : DataFrame
        As after `discover`, for the new cohort's annotations.

    The others are those of a Result.
    """

    TABLES = (*Result.TABLES, "replication", "markers", "survival", "survival_pairs", "hazards")

    @property
    def replicated(self) -> list[int]:
        """The groups that replicate."""
        return self.replication.index[self.replication["status"] == REPLICATES].tolist()

    @property
    def verdict(self) -> str:
        return validation_verdict(self)

    def headline(self) -> dict[str, Any]:
        return {"replicated": self.replicated} | super().headline()

    def _why_no_predictor(self) -> str:
        return "A validation holds no model. Give the result in which the groups were found."

    def _why_no_validation(self) -> str:
        return self._why_no_predictor()


class _Cohort(NamedTuple):
    """The new samples, and the features that they share with the first ones."""

    prepared: Prepared
    columns: Ints  # of the prepared values
    features: pd.Index
    first: Profiles  # of the first cohort's groups

    def values(self, rows: Ints, features: Ints) -> Floats:
        values = self.prepared.values
        if isinstance(values, Rows):
            return values.some(rows).dense(self.columns[features]).astype(float)
        return values[np.ix_(rows, self.columns[features])].astype(float)

    def blocks(self) -> list[Ints]:
        n = len(self.prepared.order)
        return np.array_split(np.arange(n), 1 + n // _BLOCK)


def of_one_layer(found: Result, name: str, dataset: Dataset) -> Result:
    """A result of several layers as if it had only the one that is called `name`, or else fits."""
    predictor = found.checked_predictor()
    assert isinstance(predictor, LayeredPredictor)
    symbols = found.symbol_of, symbols_of(dataset)
    model = predictor.models_for({name: dataset}, symbols)[name]
    if lacking := [group + 1 for group in range(found.k) if group not in model.groups]:
        raise InputError(
            f"The groups cannot be validated by {model.name}, which no sample of group "
            f"{listed(lacking)} has. Give another layer."
        )
    centres = found.centres[found.centres.index.map(found.layer_of) == model.name]
    ids = centres.index.str.removesuffix(told_by_layer("", model.name))
    own = {"by_layer": model.name, "alleles": model.loci, "chosen_from": model.n_features}
    return replace(
        found,
        tables={**found.tables, "centres": centres.set_axis(ids)},
        preparation=model.preparation,
        settings=found.settings | own,
    )


def run_validate(
    found: Result, dataset: Dataset, question: Question, seed: int, context: Context
) -> Validation:
    if (n := len(dataset.samples)) < MIN_SAMPLES:
        raise InputError(
            f"A cohort of {counted(n, 'sample')} cannot be aligned: it takes {MIN_SAMPLES}. "
            f"{command('predict')} places single samples."
        )
    layer = found.settings.get("by_layer")
    scale = _checked_scale(question.scale, layer)
    matrix = found.with_our_features(dataset)
    symbols = symbols_of(matrix)
    shared = overlap_of_cohort(found.centres.index, matrix.features, (found.symbol_of, symbols))
    annotations = question.annotations_of(matrix)
    with one_blas_thread():
        with context.step("Preparing the data"):
            cohort = _cohort(found, matrix, shared.columns, scale)
        prepared = cohort.prepared
        marking, offsets = signature(cohort.first, one_unit=_scale_of(found) != "table")
        with context.step("Aligning the cohort"):
            values = cohort.values(prepared.order[:_MOST_FITTED], marking)
            one_unit = prepared.preparation.scale != "table"
            alignment = align(values, offsets, one_unit=one_unit)
        with context.step("Testing each group"):
            table = replication_table(values[:_MOST_TESTED], alignment, seed, context)
        placed, placed_by = _placed(cohort, marking, alignment, table["status"])
        samples = _sample_table(placed, prepared, matrix.samples)
        context.emit(Labels(samples))

        labels = samples["group"].dropna().astype(int)
        table = _with_sizes(table, found, labels, placed_by)
        tables = {"samples": samples, "replication": table}
        failures = Failures()
        with failures.surviving("The comparison of the markers"):
            fitted = samples.index[prepared.samples][prepared.order[:_MOST_FITTED]]
            tested = table.index[table["q_value"].notna()]
            tables |= _marker_tables(values, alignment, fitted, cohort.features[marking], tested)
        with failures.surviving("The comparison with the annotations"):
            quality = quality_table(prepared, prepared.library_sizes)
            quality.index = samples.index[prepared.samples]
            tables |= _annotation_tables(annotations, quality, labels, seed)
        with failures.surviving("The survival analysis"):
            tables |= survival_tables(labels, annotations) if labels.nunique() > 1 else {}
        with failures.surviving("The Cox model"):
            tables |= hazard_tables(labels, annotations)

    settings = {
        "first": {name: found.source[name] for name in ("name", "sha256", "n_samples")},
        "shared_features": len(cohort.features),
        "signature": len(marking),
        "placed_by": placed_by,
        "tested": min(len(values), _MOST_TESTED),
        "draws": DRAWS,
        "by_layer": layer,
        "scale": scale,
        "technical": annotations.technical,
        "survival": [[each.name, each.columns.status] for each in annotations.endpoints],
        "covariates": annotations.covariates,
        "seed": seed,
    }
    steps = [*annotations.notes, *shared.notes, *prepared.steps]
    steps.append(
        f"Of the {counted(len(cohort.features), 'shared feature')} that vary, the "
        f"{len(marking):,} that set the groups apart most in the first cohort were used."
    )
    validation = Validation(
        k=len(table),
        tables=tables,
        preparation=prepared.preparation,
        failures=list(failures),
        **record(matrix, steps, settings),
    )
    names, colours = (
        {group: text for group, text in found.settings.get(kind, {}).items() if group.isdecimal()}
        for kind in ("names", "colours")
    )
    symbols |= found.symbol_of
    known = {name: symbols[name] for name in map(str, cohort.features[marking]) if name in symbols}
    return with_names(with_gene_symbols(validation, known), names, colours)


def _checked_scale(scales: Scales, layer: str | None) -> str | None:
    if isinstance(scales, Mapping) and list(scales) != [layer]:
        raise InputError(f"{option('scale')} takes one scale here, that of the new cohort.")
    scale = next(iter(scales.values())) if isinstance(scales, Mapping) else scales
    if scale in PAIRWISE_SCALES:
        raise InputError(f"{option('scale', scale)} cannot be used: it takes features.")
    return scale


def _scale_of(found: Result) -> str | None:
    return found.preparation.scale if found.preparation else None


def _cohort(found: Result, matrix: Dataset, columns: Ints, scale: str | None) -> _Cohort:
    """It is prepared by its own kind and on all its features, as if it were to be searched."""
    if scale is None and _scale_of(found) == "table":
        scale = "table"
    prepared = prepare(matrix.values, scale, large=matrix.large, n_jobs=-1)
    ours = np.flatnonzero((columns >= 0) & prepared.features[columns])
    check_enough_shared(len(ours), len(columns), "The others are constant or mostly missing there.")
    centres = found.centres.iloc[ours]
    first = Profiles(centres.drop(columns="spread").to_numpy().T, centres["spread"].to_numpy())
    places = (np.cumsum(prepared.features) - 1)[columns[ours]]
    return _Cohort(prepared, places, centres.index, first)


def _placed(
    cohort: _Cohort, marking: Ints, alignment: Alignment, status: pd.Series
) -> tuple[pd.DataFrame, str | None]:
    """By prepared sample: group, confidence and nearest, from 0. And what the groups go by."""
    chances = np.vstack([alignment.chances(cohort.values(b, marking)) for b in cohort.blocks()])
    nearest = chances.argmax(axis=1)
    placed = pd.DataFrame({"group": nearest, "confidence": chances.max(axis=1), "nearest": nearest})
    if (status == REPLICATES).any():
        return placed, "markers"
    if (labels := _by_levels(cohort)) is not None:
        return placed.assign(group=labels, confidence=np.nan, nearest=labels), "levels"
    if (status == NOT_DISTINCT).any():
        return placed, "markers"
    return placed.assign(group=np.nan, confidence=0.0), None


def _by_levels(cohort: _Cohort) -> Ints | None:
    """The labels of a cohort that is nearly all one group. Once centred, it cannot show which."""
    features = np.arange(0, len(cohort.features), 1 + len(cohort.features) // _MOST_LEVELS)
    means = cohort.values(cohort.prepared.order[:_MOST_TESTED], features).mean(axis=0)
    weights = level_weights(means, cohort.first.centres[:, features])
    if weights is None:
        return None
    return np.vstack([cohort.values(b, features) @ weights for b in cohort.blocks()]).argmax(axis=1)


def _sample_table(placed: pd.DataFrame, prepared: Prepared, ids: pd.Index) -> pd.DataFrame:
    table = placed.set_axis(ids[prepared.samples]).reindex(ids).rename_axis("sample")
    reasons = {
        TOO_FEW_COUNTS: prepared.small_libraries,
        EMPTY: ~prepared.samples,
        UNLIKE: table["group"].isna().to_numpy(),
    }
    return table.assign(
        group=table["group"].astype("Int64") + 1,
        confidence=table["confidence"].where(prepared.samples, 0),
        nearest=table["nearest"].astype("Int64") + 1,
        flag=np.select(list(reasons.values()), list(reasons), ""),
    )


def _with_sizes(
    table: pd.DataFrame, found: Result, labels: pd.Series, placed_by: str | None
) -> pd.DataFrame:
    sizes = labels.value_counts().reindex(table.index, fill_value=0)
    status = table.pop("status")
    if placed_by == "levels":  # the tests were of a cut through one group
        table = table * np.nan
        status[:] = np.where(sizes < FEWEST_MEMBERS, ABSENT, NOT_DISTINCT)
        status[sizes.idxmax()] = ALONE
    elif placed_by is None:
        status[:] = OTHER_MARKERS
    first = {"status": status, "size": sizes, "first_size": found.sizes.to_numpy(int)[: len(table)]}
    return pd.DataFrame(first).join(table)


def _marker_tables(
    values: Floats, alignment: Alignment, samples: pd.Index, features: pd.Index, tested: pd.Index
) -> dict[str, pd.DataFrame]:
    """Each group against the rest in both cohorts, and the samples on the signature's two axes."""
    standardised = alignment.standardised(values)
    plane = np.zeros((len(values), 2))
    if standardised.any():
        scores = principal_scores(standardised, 2)
        plane[:, : scores.shape[1]] = scores
    tables = {"coordinates": pd.DataFrame(plane, samples, ["x", "y"])}
    labels = alignment.chances(values).argmax(axis=1)
    parts = []
    for group in tested:
        markers, first, new = alignment.effects(values, labels, group - 1)
        columns = {"group": group, "feature": features[markers], "first_effect": first}
        parts.append(pd.DataFrame(columns).assign(effect=new))
    return tables | ({"markers": pd.concat(parts, ignore_index=True)} if parts else {})


def _annotation_tables(
    known: Annotations, quality: pd.DataFrame, labels: pd.Series, seed: int
) -> dict[str, pd.DataFrame]:
    quality = quality.drop(columns=known.columns.columns, errors="ignore")
    columns = known.columns.join(quality).rename_axis("sample")
    technical = [*known.technical, *quality]
    tests = associate(columns, technical, known.endpoints, labels, seed, known.patients)
    return {"annotations": columns, "associations": tests}
