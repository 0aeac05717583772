"""The data behind a result, for what its tables cannot give. A result folder does not hold them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.options import method_call
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Failures, current_context
from unshuffle.analyses.follow_up import endpoints_of
from unshuffle.analyses.groups import Groups
from unshuffle.catalog import CATALOG
from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.steps import embedded
from unshuffle.preprocessing import MEASURED, Rows
from unshuffle.search.embed import matrix_to_search
from unshuffle.search.embedding import Embedding
from unshuffle.search.layers import JoinedEmbedding, Scales, quality_names
from unshuffle.search.selection import Selection
from unshuffle.search.settings import Settings, check_settings
from unshuffle.search.spread import Spread
from unshuffle.search.survey import Survey

_TOLERANCE = 0.02  # of a feature's spread. A file may have been saved again with fewer digits


@dataclass(frozen=True)
class Cohort:
    """What `discover` searched. The values are prepared again only when they are needed."""

    matrix: Dataset
    scale: Scales
    annotations: Annotations
    settings: Settings

    @cached_property
    def embedding(self) -> Embedding:
        with one_blas_thread(), current_context().step("Preparing the data"):
            return embedded(self.matrix, self.scale, self.annotations, self.settings)


def with_cohort(found: Any, dataset: Dataset) -> Any:
    """The result with the data of its samples and features, once those are seen to fit it."""
    recorded = found.settings
    matrix = matrix_to_search(dataset, recorded.get("scale"))
    columns = found.annotations.reindex(found.samples.index).set_axis(matrix.samples)
    adjusted = columns.filter(recorded.get("adjust", []))
    measured = [*MEASURED, *quality_names(recorded.get("layers", ()))]
    patients = found.patients.reindex(found.samples.index).set_axis(matrix.samples)
    annotations = replace(
        checked_annotations([adjusted], matrix.samples, adjust=list(adjusted)),
        columns=columns.drop(columns=measured, errors="ignore"),
        technical=recorded.get("technical", []),
        endpoints=endpoints_of(found.follow_up),
        covariates=recorded.get("covariates", []),
        protected=recorded.get("protect", []),
        patients=None if patients.empty else patients.iloc[:, 0],
    )
    method = recorded.get("method")
    settings = check_settings(
        method=method if method in CATALOG else None,
        runs=recorded["runs"],
        random_state=recorded["seed"],
    )
    found = replace(
        found,
        cohort=Cohort(matrix, recorded.get("scale"), annotations, settings),
        input_paths=(*found.input_paths, *dataset.source.files, *dataset.source.other_files),
    )
    checked_groups(found, "")
    return found


def checked_groups(found: Any, need: str) -> Groups:
    """The result's groups with their data. `need` starts the message if there are no data."""
    if found.cohort is None:
        name = found.source["name"] or "the data"
        raise InputError(
            f"{need} takes the values, which a result folder does not hold. Give {name} again, "
            f"with {method_call('with_data', 'data')}."
        )
    searched = found.cohort.embedding.searched
    if found.labels[searched].notna().all():
        groups = groups_of(found, found.labels)
        if _has_centres(groups, found.centres):
            return groups
    raise InputError(
        "These are not the data that the result was made from: their prepared values differ. If "
        "the result is of an earlier version, run discover again."
    )


def _has_centres(groups: Groups, stored: pd.DataFrame) -> bool:
    if not groups.features.astype(str).equals(stored.index.astype(str)):
        return False
    centres = stored.drop(columns="spread").to_numpy().T
    allowed = _TOLERANCE * stored["spread"].to_numpy() + 1e-4 * np.abs(centres) + 1e-6
    return bool(np.all(np.abs(groups.statistics.profiles.centres - centres) <= allowed))


def groups_of(found: Any, labels: pd.Series) -> Groups:
    """What the analyses take, had the search given these `labels`, which count from 1."""
    cohort = found.cohort
    embedding = cohort.embedding
    everyone = labels.fillna(0).to_numpy(int) - 1
    searched = everyone[embedding.usable[embedding.searched_rows]]
    firsts = np.unique(searched, return_index=True)[1]
    likenesses = np.where(everyone >= 0, firsts[everyone], -1)
    stand_ins = np.where(embedding.originals >= 0, embedding.originals, likenesses)
    context = current_context()
    selection = Selection(
        structure=found.structure,
        best_k=found.best_k,
        rule=found.chosen_by,
        labels=searched,
        confidence=found.confidence[embedding.searched].to_numpy(),
        supported=searched,
        parted=False,
        survey=Survey(embedding.space.whole, cohort.settings, context),
        spread=Spread(
            embedding.samples, stand_ins, np.ones(len(everyone)), np.zeros((len(everyone), 2))
        ),
    )
    return Groups(cohort.matrix, cohort.annotations, embedding, selection, context, Failures())


def prepared_values(groups: Groups, columns: Ints) -> pd.DataFrame:
    """All samples that could be prepared, at some of `groups.features`, without any batches."""
    embedding = groups.embedding
    if isinstance(embedding.prepared, Rows):
        values = embedding.prepared.dense(columns)
        if embedding.design.shape[1]:
            # Batches are removed from a large matrix only for the samples that its statistics keep.
            statistics = groups.statistics
            rows = embedding.searched_rows[statistics.places]
            removed = values[rows] - statistics.searched(columns)
            effects = np.linalg.lstsq(embedding.design[rows], removed)[0]
            values -= (embedding.design @ effects).astype(values.dtype)
    else:
        values = embedding.prepared[:, columns]
    if isinstance(embedding, JoinedEmbedding):
        values = np.where(embedding.are_measured(columns), values, np.nan)
    return pd.DataFrame(values, embedding.samples[embedding.usable], groups.features[columns])
