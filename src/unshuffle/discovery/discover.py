"""The main job: whether there are groups, how many, and what marks them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import InitVar, dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.labels import largest_first
from unshuffle._core.limits import MAX_PREVIEWED_CELLS
from unshuffle._core.wording import listed
from unshuffle._runtime.context import Context, Failures, Labels
from unshuffle.analyses.factors import feature_table
from unshuffle.analyses.groups import Groups
from unshuffle.analyses.partitions import partition_tables
from unshuffle.analyses.scatter import Explanation, explain_centres
from unshuffle.analyses.symbols import reworded, symbols_of
from unshuffle.data.annotations.checked import Annotations, checked_annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.gene_sets import MatchedSets
from unshuffle.data.layers import split_layers
from unshuffle.data.scales import PAIRWISE_SCALES, SCALES
from unshuffle.discovery.anndata import write_to_anndata
from unshuffle.discovery.cohort import Cohort
from unshuffle.discovery.exports import exported
from unshuffle.discovery.meaning import with_enrichment, with_gene_symbols
from unshuffle.discovery.other_level import at_level
from unshuffle.discovery.result import Result, record
from unshuffle.discovery.stages import CONSENSUS, Stage, Stages, quietly
from unshuffle.discovery.steps import MODEL, embedded
from unshuffle.discovery.verdicts import search_verdict
from unshuffle.preprocessing import Preparation, prepare, prepare_dataset
from unshuffle.search.embed import matrix_to_search
from unshuffle.search.embedding import REPEAT
from unshuffle.search.layers import Scales, scale_of
from unshuffle.search.selection import select
from unshuffle.search.settings import Settings
from unshuffle.search.thresholds import ALPHA, RESAMPLED_SHARE

DOUBTFUL_BELOW = 0.8
_PREVIEWED_SAMPLES = 100
_DERIVED = ("features", "descriptions", "contributions", "scatter")
# The fields that the last analyses still add to, and the tables that are whole before those.
_LAST_FIELDS = ("tables", "consensus", "failures", "steps", "settings", "input_paths")
_EARLY_TABLES = {
    **dict.fromkeys(("markers", "marker_values", "centres", "coordinates"), Stage.MARKERS),
    **dict.fromkeys(("groups", "splits", "associations"), Stage.VERDICT),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Discovery(Result):
    """The groups in a matrix, and the evidence for them. The attributes of a Result are here too.

    The labels, the markers and the model for new samples are there at once. The verdict and the
    other tables are worked out when they are first asked for.

    Attributes
    ----------
    k : int
        The number of groups; 1 means that there are none.
    structure : {"groups", "faint", "continuum", "none"}
        What the tests found, whether or not k was fixed. A faint split is not reported as groups.
    p_value : float
        Of there being any groups. It does not say how many.
    best_k : int
        The k that would be chosen given that there are groups.
    chosen_by : {"user", "replicates", "isolation", "gaps", "cophenetic", "score"}
        The rule that gave `best_k`.
    groups : DataFrame
        One row per group of the chosen level and of those above and below, with its support.
    samples : DataFrame
        By sample: group, confidence, the group at each k, supergroup, subgroup, nmf_group and flag.
    survey : DataFrame
        One row per k tried.
    markers : DataFrame
        For each group, its features in order of rank.
    enrichment, metagene_enrichment : DataFrame
        For each group and each metagene, the gene sets that are high in it.
    subgroup_markers, subgroup_associations : DataFrame
        The markers and annotations of each subgroup, against the rest of its group.
    evidence : DataFrame
        The tightness at each k, beside each null.
    splits : DataFrame
        The groups that split again: parent, k, p_value.
    consensus : dict of DataFrame
        By k, the share of runs that put two samples together (of at most 1,000 samples).
    coordinates : DataFrame
        The samples in two dimensions.
    marker_values : DataFrame
        The prepared values of the leading markers, samples × features.
    metagenes, metagene_shares : DataFrame
        The NMF factors at k: features × metagenes, and samples × metagenes.
    centres : DataFrame
        The mean prepared value of each feature in each group, and the `spread` within groups.
    annotations : DataFrame
        By sample, the annotations that were tested, and depth and the like from the matrix.
    associations : DataFrame
        Each annotation tested against the groups.
    survival : DataFrame
        The Kaplan-Meier curve of each endpoint and group, with its confidence band.
    survival_pairs : DataFrame
        The log-rank test of each pair of groups.
    hazards : DataFrame
        The hazard ratios of the groups and the covariates, from a Cox model.
    robustness : DataFrame
        How well the groups come back with other features and other methods.
    layers : DataFrame
        If there were several: each one's role and weight, and what it contributes.
    """

    TABLES = (
        *Result.TABLES,
        *_DERIVED,
        "groups",
        "survey",
        "markers",
        "metagenes",
        "survival",
        "survival_pairs",
        "hazards",
        "robustness",
        "layers",
        "subgroup_markers",
        "subgroup_associations",
    )
    INNER_TABLES = (*Result.INNER_TABLES, "evidence", "splits", "marker_values", "metagene_shares")
    INNER_TABLES += ("axes", "follow_up", "patients", "chosen_values", "umap", "tsne")
    INNER_TABLES += ("shades", "shade_ranges")

    structure: str
    p_value: float
    best_k: int
    chosen_by: str
    consensus: dict[int, pd.DataFrame]
    preparation: Preparation
    cohort: InitVar[Cohort | None] = None  # the data. It is no field, because it is not stored

    def __post_init__(self, cohort: Cohort | None) -> None:
        object.__setattr__(self, "cohort", cohort)

    def __getattr__(self, name: str) -> Any:
        """Python calls this for a table, and for a field that `_awaiting` has taken away."""
        if "_stages" not in vars(self) or name.startswith("_"):
            return vars(self)[name] if name in vars(self) else super().__getattr__(name)
        return getattr(self._at(_EARLY_TABLES.get(name, Stage.ALL)), name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._at(Stage.ALL))

    def _awaiting(self, stages: Stages[Self]) -> Self:
        """A copy that leaves to `stages` whatever is not yet final."""
        found = copy(self)
        for name in _LAST_FIELDS:
            del vars(found)[name]
        vars(found)["_stages"] = stages
        return found

    def _at(self, stage: Stage) -> Self:
        """The result with the analyses up to that stage."""
        if (stages := vars(self).get("_stages")) is None:
            return self
        found = stages.result(stage)
        if stage is Stage.ALL:
            vars(self).update(vars(found))
            vars(self).pop("_stages", None)  # with it goes the memory of the search
        return found

    @property
    def labels(self) -> pd.Series:
        """The groups from 1, by sample id; missing for a sample without a group."""
        return self._at(Stage.MARKERS).samples["group"].copy()  # later analyses read the original

    @property
    def confidence(self) -> pd.Series:
        """How firmly each sample belongs to its group, from 0 to 1. Not a probability."""
        return self._at(Stage.MARKERS).samples["confidence"].copy()

    @property
    def disagreements(self) -> pd.DataFrame:
        """The samples that NMF puts in another group."""
        return self.samples[(self.samples["nmf_group"] != self.labels).fillna(False)]

    @property
    def doubtful(self) -> pd.DataFrame:
        """The samples with a low confidence or a flag, the worst first."""
        doubted = (self.confidence < DOUBTFUL_BELOW) | (self.samples["flag"] != "")
        return self.samples[doubted].sort_values("confidence", kind="stable")

    @property
    def features(self) -> pd.DataFrame:
        """By feature of `metagenes`: its Kim-Park score, and whether it is selected or shared."""
        return feature_table(self.metagenes) if len(self.metagenes) else pd.DataFrame()

    @cached_property
    def _explanation(self) -> Explanation:
        if self.k == 1 or self.centres.empty:
            return Explanation(pd.DataFrame())
        sizes = self.labels[~self.repeats].value_counts().sort_index().to_numpy(int)
        return reworded(explain_centres(self.centres, sizes, self.preparation), self.symbol_of)

    @property
    def descriptions(self) -> pd.DataFrame:
        """By group: its share of the prepared values' scatter, and what it is like."""
        return self._explanation.descriptions

    @property
    def contributions(self) -> pd.DataFrame:
        """The features that set each group apart, with their means."""
        return self._explanation.contributions

    @property
    def scatter(self) -> pd.DataFrame:
        """By feature: its share of the scatter, and how much of that the groups explain."""
        return self._explanation.scatter

    @property
    def repeats(self) -> pd.Series:
        """By sample, whether it repeats another and so did not count."""
        return self.samples["flag"].str.startswith(REPEAT)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        return search_verdict(self._at(Stage.VERDICT))

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        derived = {name: table for name in _DERIVED if len(table := getattr(self, name))}
        return super().csv_tables() | derived | {"markers": self.markers}

    def headline(self) -> dict[str, Any]:
        test = {
            name: getattr(self, name) for name in ("structure", "p_value", "best_k", "chosen_by")
        }
        return test | super().headline()

    def write_to(self, adata: Any, key: str = "unshuffle") -> None:
        """Add the result to an AnnData's `obs[key]`, `obsm["X_" + key]` and `uns[key]`, by id."""
        write_to_anndata(self, adata, key)

    def with_data(self, data: Any, **reading: Any) -> Self:
        """Return the result with the data that it was made from, which a folder does not hold.

        Parameters
        ----------
        data : path, DataFrame, array, sparse matrix or AnnData
            For layers, a dict or list of those. They are refused unless they give the same
            prepared values.
        **reading
            `samples_in`, `layer`, `sheet`, `values` and `encoding`, as in `discover`.
        """
        # Reading a file belongs to a higher layer.
        return import_module("unshuffle.jobs.reporting").with_data(self, data, **reading)

    def export(self, name: str) -> pd.DataFrame:
        """Return a table that is too large to be written by default.

        Parameters
        ----------
        name : {"matrix", "coordinates", "consensus", "statistics"}
            The prepared values; the samples' places in the figures; the consensus matrix of the
            chosen k; or each group against the rest in every feature.
        """
        return exported(self, name)

    def _at_level(self, level: str) -> Self:
        return at_level(self, level)


class Question(NamedTuple):
    """What `discover` is told about the data, beside the settings of its search."""

    scale: Scales = None
    adjust: Sequence[str] = ()
    technical: Sequence[str] = ()
    survival: tuple[str, str] | None = None
    covariates: Sequence[str] = ()
    protect: Sequence[str] = ()

    def annotations_of(self, matrix: Dataset) -> Annotations:
        asked = {name: each for name, each in self._asdict().items() if name != "scale"}
        return checked_annotations(matrix.annotations, matrix.samples, **asked)


def run_discover(
    dataset: Dataset,
    question: Question,
    settings: Settings,
    context: Context,
    sets: MatchedSets | None,
    *,
    at_once: bool,
) -> Discovery:
    """Unless all is wanted `at_once`, most analyses wait until the result is asked for them."""
    matrix = matrix_to_search(dataset, question.scale)
    settings.check_ks(len(matrix.samples))
    annotations = question.annotations_of(matrix)
    with quietly():
        with context.step("Preparing the data"):
            embedding = embedded(matrix, question.scale, annotations, settings)
        selection = select(embedding, context)
        context.emit(Labels(selection.spread.label_table(selection.labels, selection.confidence)))

        failures = Failures(selection.survey.failures)
        groups = Groups(matrix, annotations, embedding, selection, context, failures)
        groups.tables.update(partition_tables(groups))
        recorded = record(
            matrix, [*annotations.notes, *embedding.steps], _recorded(groups, question)
        )
    if embedding.background is not None:
        groups.tables["background"] = embedding.background
    symbols = symbols_of(dataset)
    copies: dict[str, pd.DataFrame] = {}  # for the caller, as later analyses read the originals

    def result_at(stage: Stage, made: dict[str, Any]) -> Discovery:
        for name, table in groups.tables.items():
            if _EARLY_TABLES.get(name, Stage.ALL) <= stage < Stage.ALL and name not in copies:
                copies[name] = table.copy()
        found = Discovery(
            k=selection.k,
            structure=selection.structure,
            p_value=embedding.space.whole.p_value,
            best_k=selection.best_k,
            chosen_by=selection.rule,
            tables=groups.tables | copies,
            consensus=made.get(CONSENSUS, {}),
            preparation=embedding.preparation,
            predictor=made.get(MODEL),
            cohort=Cohort(matrix, question.scale, annotations, settings),
            failures=list(failures),
            **recorded,
        )
        found = with_gene_symbols(found, symbols)
        return with_enrichment(found, sets) if stage is Stage.ALL else found

    stages = Stages(groups, result_at)
    if at_once:
        return stages.result(Stage.ALL)
    # Samples that were not searched get their subgroups from the caller's matrix, which may change.
    first = Stage.VERDICT if len(embedding.unsearched_rows) else Stage.MARKERS
    return stages.result(first)._awaiting(stages)


def _recorded(groups: Groups, question: Question) -> dict[str, Any]:
    settings = groups.settings
    recorded = {
        "k": sorted(groups.selection.survey.runs),
        "method": settings.method,
        "consensus_over": "starts" if settings.factorises else "resamples",
        "scale": question.scale,
        "adjust": list(groups.annotations.adjusted),
        "technical": groups.annotations.technical,
        "survival": [[each.name, each.columns.status] for each in groups.annotations.endpoints],
        "covariates": groups.annotations.covariates,
        "protect": groups.annotations.protected,
        "runs": settings.runs,
        "resampled_share": RESAMPLED_SHARE,
        "test": _test(groups),
        "useful_depth": groups.embedding.useful_depth,
        "searched": len(groups.embedding.searched),
        "features": {
            name: int(np.count_nonzero(getattr(groups.embedding.space.whole, name).weights))
            for name in ("focused", "wide")
        },
        "alpha": ALPHA,
        "seed": settings.seed,
    }
    if len(groups.selection.shown) < len(groups.embedding.searched):
        recorded["sketch"] = len(groups.selection.shown)
    supported_k = int(groups.selection.supported.max()) + 1
    if settings.ks and not settings.fixed and supported_k not in (1, *settings.ks):
        recorded["supported_k"] = supported_k
    if groups.matrix.layers:
        recorded["layers"] = [layer.name for layer in groups.matrix.layers]
    if groups.selection.non_convex:
        recorded["non_convex"] = True
    if groups.selection.parted:
        recorded["parted"] = True
    if groups.embedding.space.batches is not None:
        recorded["across_batches"] = True
    if groups.embedding.aligned:
        recorded["aligned"] = True
    return recorded


def _test(groups: Groups) -> dict[str, Any]:
    """The claim that the p-value is about."""
    whole = groups.embedding.space.whole
    parts = whole.parts
    if parts is None:
        return {"of": "curve" if whole.tightness.one_curve else "tightness"}
    labels = groups.selection.labels
    sets = int(parts.labels.max()) + 1
    same = np.array_equal(largest_first(parts.labels), largest_first(labels))
    return {"of": parts.statistic, "sets": sets, "chosen": same}


def preview(dataset: Dataset, question: Question) -> list[str]:
    """What `run_discover` would make of the data and the annotations, without the search."""
    annotations = question.annotations_of(dataset)
    layers = split_layers(dataset).items()
    lines = [
        f"{name}: {line}"
        for name, layer in layers
        for line in _previewed(layer, scale_of(name, question.scale))
    ]
    lines = lines or _previewed(dataset, scale_of("", question.scale))
    kinds = []
    for name, cells in annotations.columns.items():
        kind = "numbers" if cells.dtype.kind == "f" else f"{cells.nunique()} categories"
        kinds.append(f"{name} ({kind}{', technical' if name in annotations.technical else ''})")
    if kinds:
        lines.append(f"Annotations to be tested: {listed(kinds, 20)}.")
    return lines + annotations.notes


def _previewed(dataset: Dataset, scale: str | None) -> list[str]:
    try:
        matrix = matrix_to_search(dataset, scale)
        return [*matrix.notes[len(dataset.notes) :], *_previewed_steps(matrix, scale)]
    except InputError as error:
        return [f"It cannot be grouped. {error}"]


def _previewed_steps(matrix: Dataset, scale: str | None) -> list[str]:
    """Preparing takes as much memory again as the matrix, so some samples stand for a huge one."""
    if scale in PAIRWISE_SCALES:
        return [f"The values are taken for {SCALES[scale]}."]
    n, p = matrix.values.shape
    if matrix.large or n == p or n * p <= MAX_PREVIEWED_CELLS or n < 2 * _PREVIEWED_SAMPLES:
        return prepare_dataset(matrix, scale, -1).steps
    some = matrix.values[:: n // _PREVIEWED_SAMPLES]
    return [f"What follows goes by {len(some):,} of the samples.", *prepare(some, scale).steps]
