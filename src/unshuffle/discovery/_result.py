"""What `discover` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from unshuffle._core.shown import Shown
from unshuffle.discovery._anndata import write_to_anndata
from unshuffle.discovery._annotations import confounders
from unshuffle.discovery._explain import Explanation, explain_centres
from unshuffle.discovery._factor_tables import feature_table
from unshuffle.discovery._large import Atlas
from unshuffle.discovery._prediction import Classifier, predict
from unshuffle.discovery._verdict import verdict
from unshuffle.preprocessing import Preparation

DOUBTFUL_BELOW = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Shown):
    """The groups in a matrix, and the evidence for them.

    Attributes
    ----------
    k : int
        The number of groups; 1 means that there are none.
    structure : {"groups", "continuum", "none"}
        What the test found, whether or not k was fixed.
    p_value : float
        Of the test for groups.
    best_k : int
        The k that would be chosen given that there are groups.
    chosen_by : {"user", "gaps", "score", "cophenetic"}
        What gave `best_k`.
    samples : DataFrame
        By sample: group, confidence, the group at each k, subgroup, nmf_group and flag.
    survey : DataFrame
        One row per k tried.
    markers : DataFrame
        For each group, its features in order of rank.
    evidence : DataFrame
        Each statistic beside each null, at each k or number of components.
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
    preparation : Preparation
        How samples are brought to the scale of `centres`.
    steps : list of str
        What was done to the data.
    settings : dict
        Every setting, the seed included.
    source : dict
        The input's name, size and SHA-256, and the versions of the software.
    annotations : DataFrame
        By sample, the annotations that were tested, and depth and the like from the matrix.
    associations : DataFrame
        Each annotation tested against the groups.
    survival : DataFrame
        The Kaplan-Meier curve of each endpoint and group.
    robustness : DataFrame
        How well the groups come back with other features and other methods.
    failures : list of str
        The parts of the work that failed and were left out.
    classifier : Classifier or None
        What `predict` uses.
    atlas : Atlas or None
        What it uses in place of that, after a search of a large matrix.
    input_paths : tuple of str
        The files that the data and annotations were read from, which `save` will not replace.
        They are not stored.
    """

    k: int
    structure: str
    p_value: float
    best_k: int
    chosen_by: str
    samples: pd.DataFrame
    survey: pd.DataFrame
    markers: pd.DataFrame
    evidence: pd.DataFrame
    splits: pd.DataFrame
    consensus: dict[int, pd.DataFrame]
    coordinates: pd.DataFrame
    marker_values: pd.DataFrame
    metagenes: pd.DataFrame
    metagene_shares: pd.DataFrame
    centres: pd.DataFrame
    preparation: Preparation
    steps: list[str]
    settings: dict[str, Any]
    source: dict[str, Any]
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    associations: pd.DataFrame = field(default_factory=pd.DataFrame)
    survival: pd.DataFrame = field(default_factory=pd.DataFrame)
    robustness: pd.DataFrame = field(default_factory=pd.DataFrame)
    failures: list[str] = field(default_factory=list)
    classifier: Classifier | None = None
    atlas: Atlas | None = None
    input_paths: tuple[str, ...] = ()

    @property
    def labels(self) -> pd.Series:
        """Groups from 1, the largest first; missing for empty samples and outliers."""
        return self.samples["group"]

    @property
    def confidence(self) -> pd.Series:
        """How steadily each sample stays with its group, from 0 to 1. Not a probability."""
        return self.samples["confidence"]

    @property
    def sizes(self) -> pd.Series:
        return self.labels.value_counts().sort_index()

    @property
    def disagreements(self) -> pd.DataFrame:
        """The samples that NMF puts in another group."""
        return self.samples[(self.samples["nmf_group"] != self.labels).fillna(False)]

    @property
    def doubtful(self) -> pd.DataFrame:
        """The samples with a low confidence, another group by NMF, or a flag; worst first."""
        doubted = (self.confidence < DOUBTFUL_BELOW) | (self.samples["flag"] != "")
        doubted |= self.samples.index.isin(self.disagreements.index)
        return self.samples[doubted].sort_values("confidence", kind="stable")

    @property
    def features(self) -> pd.DataFrame:
        """By feature of `metagenes`: its Kim-Park score, and whether it is selected or shared."""
        return feature_table(self.metagenes) if len(self.metagenes) else pd.DataFrame()

    @cached_property
    def _explanation(self) -> Explanation:
        if self.k == 1 or self.centres.empty:
            return Explanation(pd.DataFrame())
        stand_alone = ~self.samples["flag"].str.startswith("repeat")
        sizes = self.labels[stand_alone].value_counts().sort_index().to_numpy(int)
        return explain_centres(self.centres, sizes, self.preparation)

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
    def confounders(self) -> list[str]:
        """The technical annotations that the groups follow."""
        return confounders(self.associations)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        return verdict(self)

    def predict(
        self, data: Any, *, layer: str | None = None, details: bool = False
    ) -> pd.DataFrame:
        """Place new samples, given in the same form as the first ones.

        Returns, by sample, `group` (missing where none fits) and `confidence`; with `details`
        also the `nearest` group, the `distance` from it (1 at the limit) and a `flag`.
        `attrs["notes"]` says how many features were matched.
        """
        return predict(self, data, layer, details)

    def write_to(self, adata: Any, key: str = "unshuffle") -> None:
        """Add the result to an AnnData's `obs[key]`, `obsm["X_" + key]` and `uns[key]`, by id."""
        write_to_anndata(self, adata, key)

    def __repr__(self) -> str:
        return f"<Discovery: {self.verdict}>"
