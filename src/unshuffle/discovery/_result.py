"""What `discover` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from unshuffle._core.wording import counted, listed
from unshuffle.preprocessing import Preparation

DOUBTFUL_BELOW = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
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
    def verdict(self) -> str:
        """The answer in plain words."""
        samples = f"The {counted(self.labels.count(), 'sample')}"
        groups = f"{self.k} groups, of {listed([f'{size:,}' for size in self.sizes], self.k)}"
        p = f"(p = {self.p_value:.2f})"
        if self.chosen_by == "user":
            test = {
                "groups": f"The data do hold groups {p}, though not necessarily this many.",
                "continuum": f"The data look more like a continuum {p}, so the cut is arbitrary.",
                "none": f"The data show no groups {p}, so the cut is arbitrary.",
            }
            return f"{samples} were divided as you asked into {groups}. {test[self.structure]}"
        return {
            "groups": f"{samples} fall into {groups}. Data without groups rarely "
            f"separate this well {p}.",
            "continuum": f"No groups: {samples.lower()} look like a continuum. They differ by "
            f"degrees, with no clear gap between them {p}.",
            "none": f"No groups: {samples.lower()} separate no better than data without "
            f"groups {p}.",
        }[self.structure]

    def __repr__(self) -> str:
        return f"<Discovery: {self.verdict}>"
