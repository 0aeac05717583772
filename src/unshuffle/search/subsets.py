"""Looking at any subset of the samples afresh: its own features, components and tests."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from scipy.spatial.distance import cdist

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.memo import memoised
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import active_cluster, spread_map
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing import Columns, columns_of, falling
from unshuffle.search import thresholds
from unshuffle.search.gaps import centres_of
from unshuffle.search.micro_clusters import closeness
from unshuffle.search.separation import Parts, separate_parts, widest_gaps
from unshuffle.search.settings import Settings
from unshuffle.search.shapes import isolated_parts
from unshuffle.search.tables import without_steps, without_ties
from unshuffle.search.tightness import Tightness
from unshuffle.search.views import View, focused_view, wide_view

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Space:
    """The searched samples, in a random order that depends on their values alone.

    Attributes
    ----------
    values : array
        Prepared, with the features that may have a say.
    family : array
        Close relatives share a number. Only the first of them enters a test.
    reliability : array
        From 0 to 1. A noisy sample's deviation from the mean is multiplied by it.
    replicated : bool
        Whether nearly all samples are in small, tight sets.
    batches : array or None
        Those whose effect was removed, if each has more than a handful of samples and one shift.
    design : array or None
        By sample, the terms whose effects were removed.
    """

    values: Floats
    family: Ints
    reliability: Floats
    scale: str
    settings: Settings
    replicated: bool = False
    batches: Ints | None = None
    design: Floats | None = None
    focus: Sequence[int] = thresholds.FOCUS
    _subsets: dict[bytes, "Subset"] = field(default_factory=dict, init=False)

    def subset(self, members: Ints) -> "Subset":
        """The same members give the same object, so that nothing is worked out twice."""
        return self._subsets.setdefault(members.tobytes(), Subset(self, members))

    @property
    def whole(self) -> "Subset":
        return self.subset(np.arange(len(self.values)))


@dataclass(frozen=True, eq=False)
class Subset:
    """Some samples of a space. All that is known of them is worked out when it is asked for."""

    space: Space
    members: Ints

    def __len__(self) -> int:
        return len(self.members)

    def some(self, places: Ints) -> "Subset":
        return self.space.subset(self.members[places])

    @property
    def is_whole(self) -> bool:
        return len(self) == len(self.space.values)

    @property
    def values(self) -> Floats:
        return self.space.values if self.is_whole else self.space.values[self.members]

    @property
    def _columns(self) -> Columns:
        return columns_of(self.space.values, self.members)

    @memoised
    def seed(self) -> int:
        key = zlib.crc32(self.members.astype("<i8").tobytes())
        return int(stream(self.space.settings.seed, key).integers(2**31 - 1))

    @memoised
    def testable(self) -> bool:
        if len(self._tested_places) < MIN_SAMPLES:
            return False
        first, *others = self.members[self._tested_places]
        values = self.space.values
        return any(not np.array_equal(values[first], values[other]) for other in others)

    @memoised
    def wide(self) -> View:
        return self._wide_of(self._columns, self.members)

    @memoised
    def focused(self) -> View:
        space = self.space
        if space.scale not in thresholds.FOCUSED_SCALES:
            return self.wide
        return focused_view(self._columns, space.focus)

    @memoised
    def tested(self) -> View:
        """Without what would fool a test: relatives, mere noise, and the steps between codes."""
        rows = self.members[self._tested_places]
        if len(rows) == len(self) and not self._is_small_table:
            return self.wide
        return self._wide_of(self._tested_columns, rows)

    @memoised
    def parts(self) -> Parts | None:
        """The sets of members that lie clearly apart, if there are any."""
        if not self.testable:
            return None
        shaped = None
        if self._is_small_table and len(self._tested_places) >= thresholds.FEWEST_FOR_SHAPES:
            rows = self.members[self._tested_places]
            values = without_ties(self.space.values[rows], self._rng("ties"))
            untied = self._wide_of(columns_of(values), rows)
            shaped = isolated_parts(untied.scores, self._rng("shapes"))
        found = shaped
        if not (shaped and shaped.non_convex):
            found = self._separate(self.tested) or shaped or self._loud_parts()
        return found and found._replace(labels=self._with_relatives(found.labels))

    def _separate(self, view: View) -> Parts | None:
        return separate_parts(view, self._freedom, stream(0, "parts"))

    @memoised
    def _freedom(self) -> int:
        """Degrees of freedom of the tested samples. An effect fitted to them alone takes one."""
        rows = self.members[self._tested_places]
        if self.space.design is None:
            return len(rows) - 1
        design = np.column_stack([np.ones(len(self.space.design)), self.space.design])
        others = np.delete(design, rows, axis=0)
        fitted = np.linalg.matrix_rank(design) - (
            np.linalg.matrix_rank(others) if len(others) else 0
        )
        return len(rows) - max(int(fitted), 1)

    def _loud_parts(self) -> Parts | None:
        """A dozen genes that are on or off, as those of sex are, get lost in the wide view.

        The focused one is less even, so only plain gaps between sizeable sets count there.
        """
        space = self.space
        if not self.is_whole or space.scale not in thresholds.FOCUSED_SCALES:
            return None
        samples = self._tested_columns
        reliability = space.reliability[self._tested_places]
        values = samples.taken(falling(samples.moments(reliability)[1])[: 2 * space.focus[-1]])
        values -= values.mean(axis=0)
        values *= reliability[:, None].astype(values.dtype)
        view = focused_view(columns_of(values), space.focus)
        found = self._separate(view)
        if not found or np.bincount(found.labels).min() < thresholds.FEW_SHARE * len(reliability):
            return None
        return found if widest_gaps(view, found.labels).min() >= thresholds.PLAIN_GAP else None

    @memoised
    def tightness(self) -> Tightness:
        return Tightness(self.tested, self.seed, self.space.settings.n_jobs)

    @property
    def p_value(self) -> float:
        """Of there being any groups: the better of the two tests, doubled."""
        return self._doubled(lambda: self.tightness.p_value)

    def quick_p_value(self, level: float, most_k: int) -> float:
        """Likewise of up to `most_k` groups, with only the draws that tell it from `level`."""
        n_jobs = self.space.settings.n_jobs
        return self._doubled(
            lambda: Tightness(self.tested, self.seed, n_jobs, most_k).quick_p_value(level / 2)
        )

    def _doubled(self, of_tightness: Callable[[], float]) -> float:
        if not self.testable:
            return 1.0
        return min(1.0, 2 * (self.parts.p_value if self.parts else of_tightness()))

    @property
    def has_groups(self) -> bool:
        return self.p_value <= thresholds.ALPHA

    @property
    def is_cloud(self) -> bool:
        """Whether the samples could be one cloud, as far as the tests can tell."""
        if not self.testable:
            return True
        return not self.parts and not self.tightness.beats_cloud

    def squared_distances(
        self, labels: Ints, places: Ints | slice = slice(None), doubt: float = 1
    ) -> Floats:
        """Between the means of groups of the members at `places`, in the wide features.

        What noise adds to them is taken off `doubt` times.
        """
        sizes = np.bincount(labels)
        centres = centres_of(self._wide_values[places], labels)
        within = np.bincount(labels, self._squares[places]) - sizes * np.sum(centres**2, axis=1)
        noise = doubt * within / np.maximum(sizes - 1, 1) / sizes
        distances = cdist(centres, centres, "sqeuclidean") - noise[:, None] - noise
        np.fill_diagonal(distances, np.inf)
        return distances

    @memoised
    def _squares(self) -> Floats:
        return np.einsum("ij,ij->i", self._wide_values, self._wide_values).astype(np.float64)

    @memoised
    def _wide_values(self) -> Floats:
        return self._centred(self.wide.weights)

    def _centred(self, weights: Floats) -> Floats:
        """The features that have a weight, times that."""
        points = self._columns.taken(np.flatnonzero(weights))
        points -= points.mean(axis=0)
        points *= weights[weights > 0].astype(points.dtype)
        return points

    @property
    def _is_small_table(self) -> bool:
        return self.space.values.shape[1] < MANY_FEATURES

    @memoised
    def _tested_places(self) -> Ints:
        """The places of those that are tested: one of each family, and none that is mere noise."""
        firsts = np.sort(np.unique(self.space.family[self.members], return_index=True)[1])
        reliability = self.space.reliability[self.members[firsts]]
        least = thresholds.LEAST_RELIABILITY
        if self.is_whole:  # a small experiment cannot spare its poor samples
            least = min(least, np.sort(reliability)[-MIN_SAMPLES:][0])
        return firsts[reliability >= least]

    def _rng(self, purpose: str) -> np.random.Generator:
        """These draws only break ties, so the user's seed has no say in them.

        They go by the data, or one unlucky draw would recur in all data of that size.
        """
        order = self.space.values[self.members, 0].argsort(kind="stable")
        return stream(zlib.crc32(order.astype("<i8").tobytes()), purpose)

    @property
    def _tested_columns(self) -> Columns:
        rows = self.members[self._tested_places]
        if self._is_small_table:
            return columns_of(without_steps(self.space.values[rows], self._rng("steps")))
        return columns_of(self.space.values, rows)

    def _wide_of(self, samples: Columns, rows: Ints) -> View:
        return wide_view(samples, self.space.scale, self.space.reliability[rows])

    def _with_relatives(self, labels: Ints) -> Ints:
        """Extend the labels of the tested members. Each other one takes its nearest centre's."""
        if len(labels) == len(self):
            return labels
        points = self._centred(self.tested.weights)
        centres = centres_of(points[self._tested_places], labels)
        extended = closeness(points, centres.astype(points.dtype)).argmax(axis=1)
        extended[self._tested_places] = labels
        return extended


def map_subsets(function: Callable[[Subset, int], Result], subsets: list[Subset]) -> list[Result]:
    """Call `function` on each subset of one space and its place, on the cluster if there is one."""
    if not subsets:
        return []
    space = subsets[0].space
    if active_cluster():
        space = replace(space)  # what it remembers would make a far larger parcel

    def work(task: tuple[int, Ints]) -> Result:
        place, members = task
        return function(space.subset(members), place)

    tasks = list(enumerate(subset.members for subset in subsets))
    return list(spread_map(work, tasks, space.settings.n_jobs))


def find_parts(subsets: list[Subset]) -> None:
    """Side by side, the largest first. Each subset then remembers its own."""
    new = sorted((each for each in subsets if "parts" not in vars(each)), key=len, reverse=True)
    for subset, known in zip(new, map_subsets(_parts_and_views, new), strict=True):
        vars(subset).update(known)


def _parts_and_views(subset: Subset, _: int) -> dict[str, Any]:
    parts = subset.parts
    views = {name: known for name, known in vars(subset).items() if isinstance(known, View)}
    return views | {"parts": parts}
