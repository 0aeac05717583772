"""Whether the samples hold groups, how many, and which rule said so."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MAX_K
from unshuffle._runtime.context import Context
from unshuffle.search import thresholds
from unshuffle.search.consensus import Consensus
from unshuffle.search.embedding import Embedding
from unshuffle.search.layout import layout
from unshuffle.search.levels import (
    Level,
    across_batches,
    consensus_within,
    of_parts,
    supported_level,
    with_inner_parts,
)
from unshuffle.search.spread import Spread, spread_labels
from unshuffle.search.subsets import Subset
from unshuffle.search.support import is_faint
from unshuffle.search.survey import Survey


@dataclass(frozen=True)
class Selection:
    """What the search found. Its arrays are by searched sample.

    Attributes
    ----------
    structure : {"groups", "faint", "continuum", "none"}
    best_k : int
        The number of groups, given that there are any.
    rule : {"user", "replicates", "isolation", "gaps", "cophenetic", "score"}
        What decided `best_k`.
    labels : array
        From 0, the largest group first. They are all 0 without groups, unless the user fixed k.
    supported : array
        The groups for which there is evidence. They differ from `labels` if the user ruled their
        number out, or if they are faint.
    parted : bool
        Whether gaps, and not the runs alone, decided between some groups at `best_k`.
    survey : Survey
        The consensus at each k.
    spread : Spread
        How labels reach the samples that were not searched.
    """

    structure: str
    best_k: int
    rule: str
    labels: Ints
    confidence: Floats
    supported: Ints
    parted: bool
    survey: Survey
    spread: Spread

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def shown(self) -> Ints:
        """The samples whose values are kept at hand, for ranks and for drawing."""
        return self.some(thresholds.MOST_SHOWN)

    def some(self, count: int) -> Ints:
        """For work that is slow on many samples: all, or a part in which small groups lead."""
        sizes = np.bincount(self.labels)
        if len(self.labels) <= count:
            return np.arange(len(self.labels))
        quotas = count * np.sqrt(sizes) / np.sqrt(sizes).sum()
        ranks = pd.Series(self.labels).groupby(self.labels).cumcount().to_numpy()
        return np.flatnonzero(ranks < quotas[self.labels])

    @property
    def non_convex(self) -> bool:
        """Neither NMF nor the tests for subgroups can follow a ring or a coil. They cut it up."""
        parts = self.survey.subset.parts
        return bool(parts and parts.non_convex)


def select(embedding: Embedding, context: Context) -> Selection:
    """Search all samples of the embedding, under the settings that it was made with."""
    whole = embedding.space.whole
    settings = embedding.space.settings
    n = len(whole)
    settings.check_ks(n)
    with context.step("Testing for groups"):
        has_groups = whole.has_groups
    survey = Survey(whole, settings, context)
    if settings.ks:
        survey.add(settings.ks)
    else:
        survey.explore()

    best_k = survey.best_k
    rule = "cophenetic" if settings.factorises else "score"
    supported = np.zeros(n, int)
    parted = False
    if has_groups:
        level, runs_k, level_rule = _chosen_level(whole, survey)
        supported = level.labels
        allowed = level.k in (settings.ks or range(2, MAX_K + 1))
        if allowed and not settings.factorises:
            survey.replace(level.k, consensus_within(level, survey.runs[runs_k]))
            best_k = level.k
            rule = level_rule
            parted = bool(level.parts.any())

    structure = structure_of(whole, supported)
    consensus = survey.partitions[best_k]
    labels = consensus.labels
    confidence = consensus.confidence
    if structure != "groups" and not settings.fixed:
        labels = np.zeros(n, int)
        confidence = np.ones(n)
    spread = spread_labels(embedding, labels, layout(survey.points, labels))
    return Selection(
        structure=structure,
        best_k=best_k,
        rule="user" if settings.fixed else rule,
        labels=spread.largest_first(labels),
        confidence=confidence,
        supported=supported,
        parted=parted,
        survey=survey,
        spread=spread,
    )


def structure_of(whole: Subset, supported: Ints) -> str:
    if supported.any():
        return "faint" if is_faint(whole, supported) else "groups"
    if not whole.testable:
        return "none"
    view = whole.tested
    first, second = np.append(np.sum(view.scores**2, axis=0), 0)[:2]
    one_axis_leads = first > thresholds.LEADING_AXIS * max(second, view.noise)
    return "continuum" if one_axis_leads or not whole.is_cloud else "none"


def _chosen_level(whole: Subset, survey: Survey) -> tuple[Level, int, str]:
    """Also the k of the consensus that it rests on, and the name of the rule that gave it."""
    parts = whole.parts
    best_k = survey.best_k
    if parts and parts.statistic == "isolation":
        return of_parts(parts.labels), best_k, "isolation"
    if parts and whole.space.replicated and _are_replicates(parts.labels):
        for k, consensus in sorted(survey.partitions.items()):
            if _runs_across(consensus, parts.labels):
                return Level(consensus.labels, np.zeros(k, int)), k, "score"
        return of_parts(parts.labels), best_k, "replicates"
    level = with_inner_parts(whole, supported_level(whole, survey.partitions[best_k]))
    rule = "gaps" if len(np.unique(level.parts)) == level.k else "score"
    if whole.space.batches is not None:
        level = across_batches(whole, level, whole.space.batches)
    return level, best_k, rule


def _runs_across(consensus: Consensus, sets: Ints) -> bool:
    """Whether stable groups divide most sets, as two tissues do the pairs of a patient."""
    divided = pd.Series(consensus.labels).groupby(sets).nunique() > 1
    return bool(
        divided.mean() >= thresholds.DESIGN_SHARE and consensus.stability.min() >= thresholds.STABLE
    )


def _are_replicates(parts: Ints) -> bool:
    sizes = np.bincount(parts)
    return bool(np.mean(sizes[parts] <= thresholds.HANDFUL) >= thresholds.DESIGN_SHARE)
