"""The result of one fit."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from unshuffle import catalog
from unshuffle.data.scales import PAIRWISE_SCALES
from unshuffle.discovery.fit_verdict import fit_verdict
from unshuffle.discovery.result import Result

_WITHOUT_A_MODEL = ("mixed", "counts", "flows", "sequences", "text", "spatial", "series", "phases")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(Result):
    """Groups or biclusters, as asked for. Nothing here says that they are real.

    Attributes
    ----------
    samples : DataFrame
        By sample: group, and confidence, which for NMF is the share of that group's metagene.
    weights, metagenes : DataFrame
        The factors: samples × metagenes, and features × metagenes.
    features : DataFrame
        By feature: its Kim-Park score, its metagene, and whether it is selected or shared.
    biclusters : DataFrame
        One row per member.
    shown : DataFrame
        The fitted matrix at the features that are drawn.
    coordinates, affinity, spectrum, pictures : DataFrame
        The other things that are drawn: the samples in a plane, their affinities in order, the
        eigenvalues that suggested k, and some of the images.
    cuts : DataFrame
        The cut criteria of the groups, on the method's graph.
    descriptions, contributions, scatter : DataFrame
        By group, its share of the data's scatter and what it is like; the features that set each
        group apart; and by feature, its share of the scatter and how much of that is explained.
    tree, memberships, units, blocks, levels, feature_weights : DataFrame
        The method's own structure: SciPy's linkage, each sample's share in each group, the units
        of a map, the links between groups, the intensity of each additive cluster, and iMWK's
        weights.
    curves, timeline, boxed : DataFrame
        For drawing: some series of each group, one series, and the cells of additive boxes.

    The others are those of a Result.
    """

    TABLES = (
        *Result.TABLES,
        *("markers", "weights", "metagenes", "features", "biclusters", "cuts", "tree", "units"),
        *("descriptions", "contributions", "scatter", "memberships", "blocks", "levels"),
        "feature_weights",
    )
    INNER_TABLES = (
        *Result.INNER_TABLES,
        *("shown", "affinity", "spectrum", "pictures", "curves", "timeline", "boxed"),
    )

    @property
    def overlap(self) -> bool:
        return do_overlap(self.levels, self.labels)

    def members(self, group: int, kind: str = "sample") -> pd.Index:
        """The ids of its samples, the most confident first; or a bicluster's "feature"s."""
        if len(self.biclusters):
            inside = self.biclusters.query("bicluster == @group and kind == @kind")
            return pd.Index(inside["id"])
        if self.overlap:
            return self.memberships.index[self.memberships[f"group_{group}"] > 0]
        confidence = self.samples["confidence"][self.labels.eq(group).fillna(False)]
        return confidence.sort_values(ascending=False, kind="stable").index

    @property
    def sizes(self) -> pd.Series:
        return self.levels["size"] if self.overlap else super().sizes

    @property
    def verdict(self) -> str:
        return fit_verdict(self)

    def headline(self) -> dict[str, Any]:
        return self.settings.get("proof", {}) | super().headline()

    def _why_no_predictor(self) -> str:
        kind = self.settings.get("kind")
        method = self.settings["method"]
        advice = "Cluster the old and the new samples together."
        if kind in _WITHOUT_A_MODEL:
            return f"No model for new samples is made for the kind '{kind}'. {advice}"
        if catalog.lookup(method).takes == "values":
            return f"{method} makes no model for new samples. {advice}"
        if kind in ("edges", *PAIRWISE_SCALES):
            return (
                "These groups came from ties between the samples, so there are no features to "
                "place new samples by."
            )
        return super()._why_no_predictor()


def do_overlap(levels: pd.DataFrame, labels: pd.Series) -> bool:
    return len(levels) > 0 and levels["size"].sum() > labels.count()
