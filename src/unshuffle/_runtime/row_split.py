"""A matrix whose rows stay divided among the workers, while vectors pass between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._runtime.dask_cluster import Cluster, Future

# Some rows of the next term, from all rows of the last term and the same rows of the one before,
# which at first is None.
Step = Callable[[Floats, Floats | None, Any], Floats]


@dataclass
class _Part:
    step: Step


class RowSplit:
    """`divide(count)` gives that many runs of rows, each with a `Step` that holds its share."""

    def __init__(self, cluster: Cluster, divide: Callable[[int], list[tuple[slice, Step]]]) -> None:
        self._cluster = cluster
        self._divide = divide
        self._parts: list[tuple[slice, str, Future]] = []

    def recur(self, start: Floats, rounds: Sequence[Any]) -> tuple[Floats, Floats]:
        """The last two terms of the recurrence from `start`, with a new term for each round."""
        return self._cluster.repeated(partial(self._attempt, start, rounds))

    def _attempt(self, start: Floats, rounds: Sequence[Any]) -> tuple[Floats, Floats] | None:
        client = self._cluster.client
        if not self._parts or any(part.status != "finished" for _, _, part in self._parts):
            self._parts = self._placed()
        older: list[Future] = [None] * len(self._parts)
        newer = [
            client.scatter(start[rows], workers=[worker], hash=False)
            for rows, worker, _ in self._parts
        ]
        for setting in rounds:
            advance = partial(_advance, setting)
            terms = [
                client.submit(advance, part, before, *newer, workers=[worker], pure=False)
                for (_, worker, part), before in zip(self._parts, older, strict=True)
            ]
            older, newer = newer, terms
        if not self._cluster.completes([*older, *newer]):
            return None
        return np.vstack(self._cluster.fetched(older)), np.vstack(self._cluster.fetched(newer))

    def _placed(self) -> list[tuple[slice, str, Future]]:
        scatter = self._cluster.client.scatter
        workers = sorted(self._cluster.workers())
        return [
            (rows, worker, scatter(_Part(step), workers=[worker], hash=False))
            for (rows, step), worker in zip(self._divide(len(workers)), workers, strict=False)
        ]


def _advance(setting: Any, part: _Part, before: Floats | None, *last: Floats) -> Floats:
    return part.step(np.vstack(last), before, setting)
