"""What one fit of one method gives."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.shown import Shown
from unshuffle._core.wording import counted, listed
from unshuffle.discovery._annotations import confounders
from unshuffle.discovery._prediction import Classifier, predict
from unshuffle.preprocessing import Preparation

_TESTABLE = (None, "table", "points", "one-unit", "counts", "similarity", "distance")
_WITHOUT_A_MODEL = ("mixed", "counts", "flows", "sequences", "text", "spatial", "series", "phases")


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Shown):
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

    The others are as in `Discovery`. A table that does not apply is empty.
    """

    k: int
    samples: pd.DataFrame
    steps: list[str]
    settings: dict[str, Any]
    source: dict[str, Any]
    failures: list[str]
    shown: pd.DataFrame = field(default_factory=pd.DataFrame)
    weights: pd.DataFrame = field(default_factory=pd.DataFrame)
    metagenes: pd.DataFrame = field(default_factory=pd.DataFrame)
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    biclusters: pd.DataFrame = field(default_factory=pd.DataFrame)
    markers: pd.DataFrame = field(default_factory=pd.DataFrame)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    associations: pd.DataFrame = field(default_factory=pd.DataFrame)
    centres: pd.DataFrame = field(default_factory=pd.DataFrame)
    coordinates: pd.DataFrame = field(default_factory=pd.DataFrame)
    affinity: pd.DataFrame = field(default_factory=pd.DataFrame)
    spectrum: pd.DataFrame = field(default_factory=pd.DataFrame)
    pictures: pd.DataFrame = field(default_factory=pd.DataFrame)
    cuts: pd.DataFrame = field(default_factory=pd.DataFrame)
    descriptions: pd.DataFrame = field(default_factory=pd.DataFrame)
    contributions: pd.DataFrame = field(default_factory=pd.DataFrame)
    scatter: pd.DataFrame = field(default_factory=pd.DataFrame)
    tree: pd.DataFrame = field(default_factory=pd.DataFrame)
    memberships: pd.DataFrame = field(default_factory=pd.DataFrame)
    units: pd.DataFrame = field(default_factory=pd.DataFrame)
    blocks: pd.DataFrame = field(default_factory=pd.DataFrame)
    levels: pd.DataFrame = field(default_factory=pd.DataFrame)
    feature_weights: pd.DataFrame = field(default_factory=pd.DataFrame)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    timeline: pd.DataFrame = field(default_factory=pd.DataFrame)
    boxed: pd.DataFrame = field(default_factory=pd.DataFrame)
    preparation: Preparation | None = None
    classifier: Classifier | None = None
    dictionary: Any = None  # a subspace method's model, in place of the classifier
    input_paths: tuple[str, ...] = ()

    @property
    def labels(self) -> pd.Series:
        return self.samples["group"]

    @property
    def overlap(self) -> bool:
        return overlaps(self.levels, self.labels)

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
        if self.overlap:
            return self.levels["size"]
        return self.labels.value_counts().reindex(range(1, self.k + 1), fill_value=0)

    @property
    def confounders(self) -> list[str]:
        return confounders(self.associations)

    @property
    def verdict(self) -> str:
        samples, groups = counted(self.labels.count(), "sample"), counted(self.k, "group")
        sizes = [f"{size:,}" for size in self.sizes]
        result = f"divided the {samples} into {groups}, of {listed(sizes, MAX_K)}."
        if len(self.levels):
            clusters = counted(self.k, "overlapping cluster" if self.overlap else "cluster")
            result = f"put {samples} into {clusters}, of {listed(sizes, MAX_K)}."
        if len(self.biclusters):
            kinds = [list(rows["kind"]) for _, rows in self.biclusters.groupby("bicluster")]
            shapes = [f"{kind.count('sample'):,} × {kind.count('feature'):,}" for kind in kinds]
            result = (
                f"gave {counted(len(kinds), 'bicluster')}, of {listed(shapes, MAX_K)} "
                "(samples × features)."
            )
        if proof := self.settings.get("proof"):
            result = _with_proof(result, proof, self.settings["parameters"])
            return f"{self.settings['method']} {result}"
        if not len(self.biclusters) and (left := int(self.labels.isna().sum())):
            result += (
                f" {left:,} more {'are in none' if len(self.levels) else 'could not be placed'}."
            )
        if names := [repr(name) for name in self.confounders]:
            result += f" They follow {listed(names, 3)}, so they may be technical."
        if self.settings["classes"]:
            result += " It was told the classes, so its groups, markers and tests are no evidence."
        testable = self.settings.get("kind") in _TESTABLE and not self.dictionary
        test = "; discover says whether there are groups" * testable
        noise = f" It would divide pure noise too{test}."
        if self.settings["method"] == "phases" and not self.settings["parameters"]["n_clusters"]:
            noise = ""  # its penalty leaves noise whole
        return f"{self.settings['method']} {result}{noise}"

    def check_model(self) -> None:
        """Raise InputError if such a fit never gives a model for new samples."""
        kind, method = self.settings.get("kind"), self.settings["method"]
        advice = "Cluster the old and the new samples together."
        if kind in _WITHOUT_A_MODEL:
            raise InputError(f"No model for new samples is made for the kind '{kind}'. {advice}")
        if catalog.lookup(method).takes == "values" and self.dictionary is None:
            raise InputError(f"{method} makes no model for new samples. {advice}")

    def predict(
        self, data: Any, *, layer: str | None = None, details: bool = False
    ) -> pd.DataFrame:
        """As `Discovery.predict`."""
        self.check_model()
        return predict(self, data, layer, details)

    def __repr__(self) -> str:
        return f"<Clustering: {self.verdict}>"


def overlaps(levels: pd.DataFrame, labels: pd.Series) -> bool:
    return len(levels) > 0 and levels["size"].sum() > labels.count()


def _with_proof(result: str, proof: dict[str, Any], parameters: dict[str, Any]) -> str:
    k = parameters.get("n_clusters")
    if proof.get("feasible", True) is None:
        return f"ran out of time before it could say whether {k} blocks are possible."
    if not proof.get("feasible", True):
        blocks = counted(k, "all-ones block") if k else "all-ones blocks"
        return f"proved that there is no partition into {blocks}."
    if "feasible" in proof and k:
        return result
    if proof["optimal"]:
        return f"{result} That is proven to be the best."
    least = f"; at least {proof['lower_bound']} are needed" if "lower_bound" in proof else ""
    return f"{result} That is not proven to be the best{least}."
