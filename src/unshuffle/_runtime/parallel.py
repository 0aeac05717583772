"""The one place that decides where work runs.

`parallel_map` is for fine work, on this machine's threads. `spread_map` is for work that is worth
a journey to Dask's workers, and `resumable_map` for such work that is also worth a checkpoint.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar, cast

from joblib import cpu_count, effective_n_jobs
from joblib.parallel import get_active_backend

from unshuffle._runtime import checkpoints
from unshuffle._runtime.context import current_context

if TYPE_CHECKING:
    from unshuffle._runtime.dask_cluster import Cluster

Task = TypeVar("Task")
Result = TypeVar("Result")
Piece = TypeVar("Piece", bound=checkpoints.Piece)

# The number of tasks that run at once. A map inside one of them gets its share of the threads.
_sharing = ContextVar("sharing", default=1)


def active_cluster() -> "Cluster | None":
    """That of joblib's Dask backend. A worker keeps to itself, or all might wait for each other."""
    if (backend := _dask_backend()) is None:
        return None
    from unshuffle._runtime.dask_cluster import cluster_of, on_a_worker

    return None if on_a_worker() else cluster_of(backend)


def is_assisted() -> bool:
    """Whether a cluster or checkpoints serve the work that is done now. Neither may last."""
    return active_cluster() is not None or checkpoints.active.get() is not None


def thread_count(n_jobs: int | None) -> int:
    """On this machine. Under Dask, joblib would count the threads of the whole cluster."""
    if _dask_backend() is None:
        return effective_n_jobs(n_jobs)
    from unshuffle._runtime.dask_cluster import on_a_worker

    if n_jobs is None or on_a_worker():
        return 1
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def _dask_backend() -> Any:
    backend = get_active_backend()[0]
    return backend if type(backend).__name__ == "DaskDistributedBackend" else None


def runs_of(n: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, n)) for first in range(0, n, size)]


def in_blocks(
    function: Callable[[slice], Result], n: int, size: int, n_jobs: int | None
) -> list[Result]:
    """Call `function` on each run of `size` rows out of `n`."""
    return list(parallel_map(function, runs_of(n, size), n_jobs))


def side_by_side(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> list[Result]:
    """For tasks that have parallel parts of their own. A cluster takes those of one at a time."""
    return list(parallel_map(function, tasks, 1 if active_cluster() else n_jobs))


def spread_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> Iterator[Result]:
    """Like `parallel_map`, but on the cluster if there is one. `function` must change nothing."""
    if cluster := active_cluster():
        return _in_order(cluster.results(function, tasks))
    return parallel_map(function, tasks, n_jobs)


def resumable_map(
    function: Callable[[Task], Piece],
    tasks: Sequence[Task],
    n_jobs: int | None,
    *,
    sound: Callable[[Piece], bool] = lambda _: True,
    spread: bool = True,
) -> Iterator[Piece]:
    """Like `spread_map`, and under `checkpointing` each `sound` result is worked out only once.

    A result is a plain tuple of arrays, numbers and strings.
    """
    store = checkpoints.active.get()
    keys = store.keys(function, tasks) if store else None
    if not store or not keys:
        return (spread_map if spread else parallel_map)(function, tasks, n_jobs)
    places = range(len(tasks))

    def kept(place: int, piece: Piece) -> Piece:
        if sound(piece):
            store.save(keys[place], piece)
        return piece

    def here(place: int) -> Piece:
        if piece := store.load(keys[place]):
            return cast(Piece, piece)
        with checkpoints.suspended():  # its parts need none of their own
            return kept(place, function(tasks[place]))

    def there(cluster: "Cluster") -> Iterator[tuple[int, Piece]]:
        missing = []
        for place in places:
            if piece := store.load(keys[place]):
                yield place, cast(Piece, piece)
            else:
                missing.append(place)
        for index, result in cluster.results(function, [tasks[place] for place in missing]):
            yield missing[index], kept(missing[index], result)

    if spread and (cluster := active_cluster()):
        return _in_order(there(cluster))
    return parallel_map(here, places, n_jobs)


def _in_order(finished: Iterator[tuple[int, Result]]) -> Iterator[Result]:
    early: dict[int, Result] = {}
    due = 0
    for place, result in finished:
        current_context().check()
        early[place] = result
        while due in early:
            yield early.pop(due)
            due += 1


def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(task)` in the order of `tasks`; `n_jobs` counts as in joblib."""
    sharing = _sharing.get()
    workers = min(thread_count(n_jobs) // sharing, len(tasks)) if len(tasks) > 1 else 1
    context = current_context()

    def run(task: Task) -> Result:
        context.check()
        token = _sharing.set(sharing * max(workers, 1))
        try:
            return function(task)
        finally:
            _sharing.reset(token)

    if workers <= 1:
        yield from map(run, tasks)
        return
    # joblib.Parallel polls for results every 10 ms, which is longer than most tasks here.
    pool = ThreadPoolExecutor(workers - 1)
    try:
        futures = [pool.submit(copy_context().run, run, task) for task in tasks]
        unclaimed = iter(range(len(tasks)))
        own: dict[int, Result] = {}
        for index, future in enumerate(futures):
            # This thread is a worker too: rather than wait, it takes over a task not yet begun.
            while not future.done() and (spare := next(unclaimed, None)) is not None:
                if futures[spare].cancel():
                    own[spare] = run(tasks[spare])
            yield own.pop(index) if index in own else future.result()
    finally:
        pool.shutdown(cancel_futures=True)
