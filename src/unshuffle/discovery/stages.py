"""The analyses of `discover` in stages, so that those which nobody asks for cost nothing."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from threading import RLock
from typing import Any, Generic, TypeVar

from unshuffle._runtime.blas import one_blas_thread
from unshuffle.analyses.groups import Groups
from unshuffle.analyses.partitions import consensus_tables
from unshuffle.analyses.registry import FIRST_ANALYSES, VERDICT_ANALYSES, all_analyses, analyse
from unshuffle.discovery.steps import MODEL, predictor_of

CONSENSUS = "The consensus matrix"

Found = TypeVar("Found")


class Stage(IntEnum):
    """Each includes those before it."""

    MARKERS = 1
    VERDICT = 2
    ALL = 3


class Stages(Generic[Found]):
    """`result_at` makes a result of the tables of `groups` and of what was made beside them."""

    def __init__(self, groups: Groups, result_at: Callable[[Stage, dict[str, Any]], Found]) -> None:
        self._groups = groups
        self._result_at = result_at
        self._done: set[object] = set()
        self._made: dict[str, Any] = {}
        self._results: dict[Stage, Found] = {}
        self._lock = RLock()

    def result(self, stage: Stage) -> Found:
        """That of this stage, or of a later one that has been reached."""
        with self._lock:
            if stage > max(self._results, default=0):
                self._analyse(stage)
                self._results[stage] = self._result_at(stage, self._made)
            return self._results[max(self._results)]

    def _analyse(self, stage: Stage) -> None:
        """All that is missing runs side by side. If that is interrupted, none of it counts."""
        wanted: set[object] = {predictor_of, *FIRST_ANALYSES.values()}
        if stage >= Stage.VERDICT:
            wanted.update(VERDICT_ANALYSES.values())
        if stage is Stage.ALL:
            wanted.update(all_analyses(), [consensus_tables])
        wanted -= self._done
        others = {MODEL: predictor_of, CONSENSUS: consensus_tables}
        beside = {title: work for title, work in others.items() if work in wanted}
        groups = self._groups
        tables = dict(groups.tables)
        failures = list(groups.failures)
        try:
            with quietly():
                self._made |= analyse(groups, beside, wanted)
        except BaseException:
            groups.tables.clear()
            groups.tables.update(tables)
            groups.failures[:] = failures
            raise
        self._done |= wanted


@contextmanager
def quietly() -> Iterator[None]:
    """What the search and the analyses run under."""
    with one_blas_thread(), warnings.catch_warnings():
        # A resample may hold fewer distinct points than k. The survey shows what came of it.
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        warnings.filterwarnings("ignore", ".* components lead in no sample")
        yield
