"""Looking at any subset of the samples afresh: its own features, components and test."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.seeds import stream
from unshuffle.preprocessing import most_variable
from unshuffle.search.evidence import ALPHA, Evidence, smallest_group, weigh_evidence
from unshuffle.search.isolation import Pieces, find_pieces
from unshuffle.search.settings import Settings, default_ks
from unshuffle.search.tested_values import without_ties
from unshuffle.search.views import FOCUS, Views, build_views

MOST_TESTED = 500
UNTESTED = -1  # in place of a family
_FEWEST_FOR_PIECES = 30
_PAST_A_RING = 2.5  # the two halves of a ring have a gap of 2.1


@dataclass(frozen=True)
class TestResult:
    evidence: Evidence
    tested: Ints  # the members that entered the test
    views: Callable[[], Views]  # of all members; most subsets fail the test, and never need them
    pieces: Pieces | None = None  # if they are what shows the groups
    points: Floats | None = None  # to be clustered, if not those of a view

    def sides(self, n: int) -> Floats:
        """As in Evidence, for all `n` members."""
        if len(self.tested) == n:
            return self.evidence.sides
        design = np.column_stack([np.ones(n), self.views().wide[:, : len(self.tested) // 3]])
        return design @ np.linalg.lstsq(design[self.tested], self.evidence.sides)[0]


class CleanSplits(NamedTuple):
    """The splits across a significant gap, followed down until none is left."""

    sides: list[Floats]  # per split and member; 0 outside the set that was split
    settled: bool  # the gaps are all the structure that the test supports; if not, none is given
    rule: str = "gaps"  # what made the first split: "replicates", "isolation" or "density" too


class SubsetTests:
    """The test for groups on prepared samples. Each subset is tested only once."""

    def __init__(
        self,
        values: Floats,
        tested: Floats,
        family: Ints,
        scale: str,
        settings: Settings,
        focus: Sequence[int] = FOCUS,
        conditions: Ints | None = None,
    ) -> None:
        """The test runs on `tested`, and on one sample of each `family`.

        If it passes, sets of replicates that are given as `conditions` are the groups.
        """
        self.values = values
        self.scale = scale
        self.settings = settings
        self._tested = tested
        self._family = family
        self._focus = focus
        self._conditions = conditions
        self._examined: dict[bytes, TestResult] = {}

    def narrowed(self, members: Ints, count: int, settings: Settings) -> tuple[str, "SubsetTests"]:
        """Some samples on `count` features that all have their full say; and which those are."""
        p = self.values.shape[1]
        features = most_variable(self.values, count)
        name = f"all {p:,}" if count == p else f"the {count:,} most variable"
        if self.scale == "table":  # where variances depend on units
            features = stream(settings.seed, "narrowed").permutation(p)[:count]
            name = f"{count:,} of the {p:,}, at random"
        values = self.values[np.ix_(members, features)]
        tested = values if self._tested is self.values else self._tested[np.ix_(members, features)]
        return name, SubsetTests(
            values, tested, self._family[members], self.scale, settings, [count]
        )

    def default_ks(self) -> tuple[int, ...]:
        usual = default_ks(len(self.values))
        if self._conditions is None:
            return usual
        return tuple(range(2, max(*usual, int(self._conditions.max()) + 1) + 1))

    def judged(self, evidence: Evidence) -> tuple[str, float]:
        """The verdict on all samples and its p-value, given the evidence on them."""
        return evidence.verdict, evidence.p_value

    def seed_for(self, members: Ints) -> int:
        key = zlib.crc32(members.astype("<i8").tobytes())
        return int(stream(self.settings.seed, key).integers(2**31 - 1))

    def can_split(self, members: Ints) -> bool:
        varied = all(
            np.ptp(matrix[members], axis=0).any() for matrix in (self.values, self._tested)
        )
        return varied and len(set(self._family[members]) - {UNTESTED}) >= MIN_SAMPLES

    def examine(self, members: Ints, also_ks: Sequence[int] = ()) -> TestResult:
        key = members.tobytes()
        if key not in self._examined:
            self._examined[key] = self._examine(members, also_ks)
        return self._examined[key]

    def clean_splits(self, members: Ints, most: int) -> CleanSplits:
        """The largest set goes first. A clonal population has hundreds, so stop at `most`."""
        whole = self.examine(members)
        evidence = whole.evidence
        pieces = whole.pieces
        labels = pieces.labels if pieces else np.zeros(len(members), int)
        parts = [np.flatnonzero(labels == piece) for piece in range(labels.max() + 1)]
        found: list[Floats] = [np.where(labels == one, 1.0, -1.0) for one in range(1, len(parts))]
        only_gaps_show = bool(pieces) or evidence.p_of("separation") > ALPHA
        while parts and len(found) < most:
            parts.sort(key=len)
            part = parts.pop()
            if len(part) < len(members) and not self.can_split(members[part]):
                continue
            result = self.examine(members[part])
            evidence = result.evidence
            has_gap = evidence.p_of("gap") <= ALPHA and (not pieces or evidence.gap > _PAST_A_RING)
            sides = result.sides(len(part)) if has_gap else np.zeros(len(part))
            if min((sides > 0).sum(), (sides <= 0).sum()) >= smallest_group(len(part)):
                found.append(np.zeros(len(members)))
                found[-1][part] = sides
                parts += [part[sides > 0], part[sides <= 0]]
            elif evidence.p_against_cloud <= ALPHA and not only_gaps_show:
                return CleanSplits([], settled=False)
        if not pieces:
            return CleanSplits(found, settled=True)
        by_design = self._conditions is not None and len(members) == len(self.values)
        return CleanSplits(found, settled=True, rule="replicates" if by_design else "isolation")

    def views(self) -> Views:
        """Of all samples, without the test."""
        return build_views(self.values, self.scale, None, self._focus)

    def _examine(self, members: Ints, also_ks: Sequence[int]) -> TestResult:
        seed = self.seed_for(members)
        n = len(members)
        rng = stream(seed, "views")
        views = cache(lambda: build_views(self.values[members], self.scale, None, self._focus))
        shuffled = stream(seed, "tested").permutation(n)
        shuffled = shuffled[self._family[members[shuffled]] != UNTESTED]
        unrelated = np.unique(self._family[members[shuffled]], return_index=True)[1]
        rows = np.sort(shuffled[np.sort(unrelated)[:MOST_TESTED]])
        tested = build_views(self._tested[members[rows]], self.scale, rng, self._focus)
        evidence = weigh_evidence(
            tested,
            sorted({*default_ks(len(rows)), *(k for k in also_ks if 2 * k <= len(rows))}),
            seed=seed,
            n_jobs=self.settings.n_jobs,
            thorough=n == len(self.values) and self._focus is FOCUS,
        )
        pieces = None
        if not tested.many_features and len(unrelated) == n >= _FEWEST_FOR_PIECES:
            evidence, pieces = self._with_pieces(evidence, members, stream(seed, "pieces"))
        if self._conditions is not None and n == len(self.values):
            pieces = Pieces(self._conditions, non_convex=False)
        as_they_are = self._tested is self.values and len(rows) == n
        return TestResult(evidence, rows, (lambda: tested) if as_they_are else views, pieces)

    def _with_pieces(
        self, evidence: Evidence, members: Ints, rng: np.random.Generator
    ) -> tuple[Evidence, Pieces | None]:
        """Compact groups are left to the other statistics, which also see those that touch."""
        blurred = without_ties(self._tested[members], rng)
        comparison, pieces = find_pieces(build_views(blurred, self.scale, None).wide, rng)
        needed = pieces and (pieces.non_convex or evidence.p_of_compact > ALPHA)
        evidence = evidence._replace(comparisons=[*evidence.comparisons, comparison])
        return evidence, pieces if needed else None
