"""Work on a Dask cluster, whose workers may come and go. Only `parallel` decides to use one."""

import time
from asyncio import run_coroutine_threadsafe
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from weakref import WeakKeyDictionary

import cloudpickle
from distributed import KilledWorker, get_worker

from unshuffle._core.build import build
from unshuffle._core.errors import SchedulerError
from unshuffle._runtime.dask_tasks import Array, hold, packed, work

_FIRST_WAIT = 5  # seconds for a worker to be there
_LATER_WAIT = 30  # and for one to come back
_MOST_TRIES = 10
_SPARE_BYTES = 2**29  # of earlier arrays, which each worker keeps in case they are used again
_LOSSES = (CancelledError, OSError, KeyError)  # the last for data sent to a worker just gone

Future = Any
_clusters: WeakKeyDictionary[Any, "Cluster"] = WeakKeyDictionary()


def on_a_worker() -> bool:
    try:
        get_worker()
    except ValueError:
        return False
    return True


def cluster_of(backend: Any) -> "Cluster":
    """It ends with joblib's backend, and the workers then drop what they hold for it."""
    if backend not in _clusters:
        _clusters[backend] = Cluster(backend.client)
    return _clusters[backend]


def _check_build(process: str, theirs: object) -> None:
    if theirs != build():
        has = theirs if isinstance(theirs, str) else "another or no unshuffle"
        raise SchedulerError(
            f"This is {build()}, but {process} has {has}. Install the same there, and restart it."
        )


def _no_workers(scheduler: str) -> str:
    """Without these options, a worker and its dashboard would listen on every interface."""
    is_local = urlsplit(scheduler).hostname in ("127.0.0.1", "localhost")
    host = "127.0.0.1" if is_local else "ADDRESS_OF_THAT_MACHINE"
    return (
        f"The scheduler has no workers. Start one with: dask worker {scheduler} --host {host} "
        "--dashboard-address 127.0.0.1:0"
    )


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._checked: set[str] = set()
        self._copies: dict[str, dict[str, Future]] = {}  # by name, the latest last; then by worker
        self._sizes: dict[str, int] = {}
        with self.reporting_losses():
            self.workers(_FIRST_WAIT)
            try:
                theirs = client.run_on_scheduler(build)
            except ImportError:
                theirs = None
            _check_build("the scheduler", theirs)

    def workers(self, patience: float = _LATER_WAIT) -> dict[str, int]:
        """The threads of each worker, once there is one. All of them have our build."""
        end = time.monotonic() + patience
        while not (threads := self.client.nthreads()):
            if time.monotonic() > end:
                raise SchedulerError(_no_workers(self.client.scheduler.address))
            time.sleep(0.1)
        if new := sorted(threads.keys() - self._checked):
            for worker, theirs in self.client.run(build, workers=new, on_error="return").items():
                if not isinstance(theirs, OSError):  # or else it has just died
                    _check_build(f"the worker at {worker}", theirs)
            self._checked.update(new)
        return threads

    def results(
        self, function: Callable[[Any], Any], tasks: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield the place and the result of each task, as they finish."""
        pickled, arrays = packed(function)
        waiting = list(range(len(tasks)))
        tries = Counter[tuple[int, int]]()
        running: dict[Future, int] = {}
        ended: SimpleQueue[Future] = SimpleQueue()
        try:
            while waiting or running:
                with self.reporting_losses():
                    if waiting:
                        self._deliver(arrays)
                        # Each newcomer may hand a task back, so the count starts again with it.
                        tries.update((place, len(self._checked)) for place in waiting)
                        if max(tries.values()) > _MOST_TRIES:
                            raise SchedulerError(
                                "The workers keep losing their tasks or their data."
                            )
                        futures = self._submit(pickled, [tasks[place] for place in waiting], ended)
                        running.update(zip(futures, waiting, strict=True))
                    batch = self._next_of(ended)
                    outcomes = self._gathered(batch)
                waiting = []
                for future in batch:
                    place = running.pop(future)
                    outcome = outcomes.get(future)
                    future.release()
                    if outcome and outcome.error is not None:
                        raise outcome.error
                    if outcome and outcome.done:
                        yield place, outcome.result
                    else:
                        waiting.append(place)
        finally:
            for future in running:
                future.release()

    def completes(self, futures: Iterable[Future]) -> bool:
        """Wait for all. False as soon as one is lost with its worker."""
        ended: SimpleQueue[Future] = SimpleQueue()
        left = set(futures)
        for future in left:
            future.add_done_callback(ended.put)
        while left:
            batch = self._next_of(ended)
            if any(future.status != "finished" for future in batch):
                return False
            left.difference_update(batch)
        return True

    def fetched(self, futures: list[Future]) -> list[Any]:
        """Should their last worker die just now, a plain `gather` would wait for ever."""
        gathering = self.client.gather(futures, asynchronous=True)
        results = run_coroutine_threadsafe(gathering, self.client.loop.asyncio_loop)
        try:
            while wait([results], timeout=1).not_done:
                self.workers()
            return results.result()
        finally:
            results.cancel()

    def repeated(self, attempt: Callable[[], Any]) -> Any:
        """Call `attempt` until it returns something, and no worker's death gets in its way."""
        with self.reporting_losses():
            for _ in range(_MOST_TRIES):
                self.workers()
                with suppress(*_LOSSES):
                    if result := attempt():
                        return result
            raise SchedulerError("The workers keep losing their data. They may be short of memory.")

    @contextmanager
    def reporting_losses(self) -> Iterator[None]:
        try:
            yield
        except SchedulerError:
            raise
        except KilledWorker:
            raise SchedulerError(
                "One task has ended several workers, which are probably short of memory."
            ) from None
        except Exception as error:
            if self.client.status != "running":
                raise SchedulerError("The connection to the scheduler was lost.") from error
            raise SchedulerError(
                f"The cluster failed ({type(error).__name__}: {error})."
            ) from error

    def _submit(self, pickled: bytes, tasks: list[Any], ended: SimpleQueue[Future]) -> list[Future]:
        run = partial(work, build(), pickled)
        batch = uuid4().hex
        futures = self.client.map(
            run,
            [cloudpickle.dumps(task) for task in tasks],  # or Dask would look inside for keys
            key=[("unshuffle-" + batch, place) for place in range(len(tasks))],
        )
        for future in futures:
            future.add_done_callback(ended.put)
        return futures

    def _next_of(self, ended: SimpleQueue[Future]) -> list[Future]:
        while True:
            try:
                return [ended.get(timeout=1), *(ended.get() for _ in range(ended.qsize()))]
            except Empty:
                self.workers()

    def _gathered(self, batch: list[Future]) -> dict[Future, Any]:
        """Without those that were lost."""
        there = [future for future in batch if future.status in ("finished", "error")]
        if any(future.status == "error" for future in there):
            self.workers()  # a newcomer without unshuffle is the likeliest cause
        return dict(zip(there, self.fetched(there), strict=True))

    def _deliver(self, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            self._copies[name] = self._copies.pop(name, {})
            self._sizes[name] = array.nbytes
        earlier = [name for name in self._copies if name not in arrays]
        while sum(self._sizes[name] for name in earlier) > _SPARE_BYTES:
            del self._copies[earlier[0]], self._sizes[earlier.pop(0)]
        self.repeated(partial(self._send_missing, arrays))

    def _send_missing(self, arrays: dict[str, Array]) -> bool:
        """One upload of each array; the workers then pass it on among themselves."""
        if not arrays:
            return True
        workers = self._checked & self.client.nthreads().keys()
        known = [copy for name in arrays for copy in self._copies[name].values()]
        alive = [copy for copy in known if copy.status == "finished"]
        holders = self.client.who_has(alive) if alive else {}  # Dask may have moved some
        sources = []
        sent = []
        for name, array in arrays.items():
            self._copies[name] = copies = {
                worker: copy
                for worker, copy in self._copies[name].items()
                if worker in holders.get(copy.key, ())
            }
            if not (lacking := sorted(workers - copies.keys())):
                continue
            sources.append(self.client.scatter(array, workers=lacking[:1], hash=False))
            for worker in lacking:
                key = f"array-{uuid4().hex}"
                copies[worker] = self.client.submit(
                    partial(hold, name, key), sources[-1], key=key, workers=[worker], priority=10
                )
                sent.append((worker, copies[worker]))
        return self._arrive(sent)

    def _arrive(self, sent: list[tuple[str, Future]]) -> bool:
        """A copy that is meant for a dead worker would wait for ever."""
        while sent := [(worker, copy) for worker, copy in sent if copy.status != "finished"]:
            present = self.client.nthreads()
            if any(worker not in present or copy.status != "pending" for worker, copy in sent):
                return False
            time.sleep(0.02)
        return True
