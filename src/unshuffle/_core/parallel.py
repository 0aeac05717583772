"""The one parallel map."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs

Task = TypeVar("Task")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(task)` in the order of `tasks`; `n_jobs` counts as in joblib."""
    workers = min(effective_n_jobs(n_jobs), len(tasks))
    if workers <= 1:
        yield from map(function, tasks)
        return
    # joblib.Parallel polls for results every 10 ms, which is longer than most tasks here.
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(function, tasks)
